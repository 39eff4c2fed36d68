"""The slot schedule that all nodes agree on. One pass through it is an exchange."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, count
from typing import NamedTuple

from wplnc_sim.planner.hops import Hop
from wplnc_sim.planner.rules import Flow, Listening, Sending
from wplnc_sim.planner.training import Turn

Paths = Mapping[Flow, Sequence[Hop]]
Parts = Sequence[tuple[int, Hop]]
"""The hops in which a node sends or listens, each with its offset in the exchange."""


class Layout(NamedTuple):
    """Each flow's hops, and the place of each hop among the data slots or the short ones."""

    paths: Paths
    slots: Mapping[Hop, int]
    ack_paths: Paths
    ack_slots: Mapping[Hop, int]
    destinations: Mapping[tuple[str, str], tuple[str, ...]] = {}
    """Of the frames that go to several. They go on the air as those of the first one's flow."""


class Lengths(NamedTuple):
    """In symbols."""

    frame: int
    message: int
    ack: int
    sensing: int


class Schedule:
    """Times are in symbols. An exchange is its data slots, then any short acknowledgement slots.

    Under random access it has one data slot, after any time for sensing.
    """

    def __init__(self, layout: Layout, lengths: Lengths, training: Sequence[Turn], origin: int):
        self.paths = layout.paths
        self.ack_paths = layout.ack_paths
        self.destinations = layout.destinations
        self.on_air_as = {
            (first[0], end): first for first, ends in layout.destinations.items() for end in ends
        }
        """By each flow to one of those, the flow that headers name."""
        self.slot = lengths.frame
        """The length of a data slot."""
        self.ack_slot = lengths.ack
        self.sensing = lengths.sensing
        self.data_slots = len(set(layout.slots.values()))
        self.ack_slots = len(set(layout.ack_slots.values()))
        spans = [lengths.message] * self.data_slots + [lengths.ack] * self.ack_slots
        for hop, index in layout.slots.items():
            if any(rule.makes != "control" for rule in hop.sends.values()):
                spans[index] = max(spans[index], lengths.frame)
        starts = list(accumulate(spans, initial=lengths.sensing))
        self.exchange = starts.pop()
        """The length of an exchange."""
        acks = {hop: self.data_slots + index for hop, index in layout.ack_slots.items()}
        data_offsets = {hop: starts[index] for hop, index in layout.slots.items()}
        ack_offsets = {hop: starts[index] for hop, index in acks.items()}
        self.offsets = data_offsets | ack_offsets
        """Where each hop starts within an exchange."""
        self.lengths = {hop: spans[index] for hop, index in {**layout.slots, **acks}.items()}
        """Of each hop's slot."""
        self.slot_starts = (0, *starts[1:])
        self.hops = tuple(self.offsets)
        self.data_hops = tuple(data_offsets)
        self.ack_hops = tuple(ack_offsets)
        self.training = training
        self.origin = origin
        """When the first exchange starts: the end of the training symbols."""
        self._data_parts = _by_node(data_offsets)
        self._ack_parts = _by_node(ack_offsets)

    def data_parts(self, node: str) -> Parts:
        return self._data_parts.get(node, [])

    def ack_parts(self, node: str) -> Parts:
        return self._ack_parts.get(node, [])

    def listenings(self) -> Iterator[tuple[str, Listening]]:
        """Yields every node's rules for listening."""
        for hop in self.hops:
            yield from hop.listens.items()

    def sendings(self) -> Iterator[tuple[str, Sending]]:
        for hop in self.hops:
            yield from hop.sends.items()

    @property
    def has_late_detection(self) -> bool:
        """Whether any node keeps a reception, to detect it later in the exchange."""
        return any(rule.takes in ("gaps", "choice") for _, rule in self.listenings())

    def end_of_related(self, node: str, rule: Listening) -> int:
        """Returns when in an exchange a node has heard all that bears on that rule's flows."""
        flows = {*rule.flows, *rule.solves_for}
        return max(
            offset + self.lengths[hop]
            for offset, hop in self.data_parts(node)
            if node in hop.listens and not flows.isdisjoint(hop.listens[node].flows)
        )

    def destinations_beyond(self, node: str, flow: Flow) -> list[str]:
        """Returns those destinations of a flow's frames that get them by way of this node."""
        if flow not in self.destinations:
            return [flow.destination]
        paths = {end: self.paths[Flow(flow.source, end)] for end in self.destinations[flow]}
        return [end for end, path in paths.items() if any(node in hop.sends for hop in path)]

    def recurring(self, parts: Parts) -> Iterator[tuple[int, Hop]]:
        """The start of each of these in every exchange, for ever."""
        for exchange_start in count(self.origin, self.exchange) if parts else ():
            for offset, hop in parts:
                yield exchange_start + offset, hop

    def travel_time(self, hops: Sequence[Hop]) -> int:
        """From the start of the first data hop to the end of the last, with no queueing."""
        start = self.origin + self.offsets[hops[0]]
        return self._end_of(hops, start) - start

    def acknowledged_by(self, flow: Flow, arrival: int) -> int:
        """When the source has the acknowledgement of a frame that arrives at that time."""
        return self._end_of(self.ack_paths[flow], arrival)

    def _end_of(self, hops: Sequence[Hop], time: int) -> int:
        for hop in hops:
            time += (self.origin + self.offsets[hop] - time) % self.exchange + self.lengths[hop]
        return time

    def exchange_at(self, time: int) -> int:
        return (time - self.origin) // self.exchange if time > self.origin else 0


def _by_node(offsets: Mapping[Hop, int]) -> dict[str, list[tuple[int, Hop]]]:
    parts = defaultdict(list)
    for hop, offset in offsets.items():
        for node in (*hop.senders, *hop.hears):
            parts[node].append((offset, hop))
    return parts
