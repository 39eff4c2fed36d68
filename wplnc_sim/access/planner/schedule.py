"""The slot schedule that all nodes agree on. One pass through it is an exchange."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import count

from wplnc_sim.access.planner.hops import Flow, Hop
from wplnc_sim.access.planner.slots import assign_slots
from wplnc_sim.access.planner.training import plan_training
from wplnc_sim.topology import Topology

Paths = Mapping[Flow, Sequence[Hop]]
Parts = Sequence[tuple[int, Hop]]
"""The hops in which a node sends or listens, each with its offset in the exchange."""


class Schedule:
    """Times are in symbols. An exchange is its data slots, then any short acknowledgement slots."""

    def __init__(
        self,
        topology: Topology,
        paths: Paths,
        ack_paths: Paths,
        *,
        slot: int,
        ack_slot: int,
        training_symbols: int,
        guard: int,
        learners: Set[str],
        unscheduled: Mapping[str, int],
    ) -> None:
        self.paths = paths
        self.ack_paths = ack_paths
        self.slot = slot
        """The length of a data slot."""
        self.ack_slot = ack_slot
        slots = assign_slots(topology, paths.values())
        ack_slots = assign_slots(topology, ack_paths.values())
        self.data_slots = len(set(slots.values()))
        self.ack_slots = len(set(ack_slots.values()))
        self.exchange = self.data_slots * slot + self.ack_slots * ack_slot
        """The length of an exchange."""
        data_offsets = {hop: index * slot for hop, index in slots.items()}
        ack_offsets = {hop: self.data_slots * slot + k * ack_slot for hop, k in ack_slots.items()}
        self.offsets = data_offsets | ack_offsets
        """Where each hop starts within an exchange."""
        self.slot_starts = tuple(sorted(set(self.offsets.values())))
        self.hops = tuple(self.offsets)
        self.training = plan_training(slots, training_symbols, guard, learners, unscheduled)
        self.origin = len(self.training) * (training_symbols + guard)
        """When the first exchange starts: the end of the training symbols."""
        self._data_parts = _by_node(data_offsets)
        self._ack_parts = _by_node(ack_offsets)

    def data_parts(self, node: str) -> Parts:
        return self._data_parts.get(node, [])

    def ack_parts(self, node: str) -> Parts:
        return self._ack_parts.get(node, [])

    def recurring(self, parts: Parts) -> Iterator[tuple[int, Hop]]:
        """The start of each of these in every exchange, for ever."""
        for exchange_start in count(self.origin, self.exchange) if parts else ():
            for offset, hop in parts:
                yield exchange_start + offset, hop

    def travel_time(self, hops: Sequence[Hop]) -> int:
        """From the start of the first data hop to the end of the last, with no queueing."""
        start = self.origin + self.offsets[hops[0]]
        return self._end_of(hops, start, self.slot) - start

    def acknowledged_by(self, flow: Flow, arrival: int) -> int:
        """When the source has the acknowledgement of a frame that arrives at that time."""
        return self._end_of(self.ack_paths[flow], arrival, self.ack_slot)

    def _end_of(self, hops: Sequence[Hop], time: int, length: int) -> int:
        for hop in hops:
            time += (self.origin + self.offsets[hop] - time) % self.exchange + length
        return time

    def exchange_at(self, time: int) -> int:
        return (time - self.origin) // self.exchange if time > self.origin else 0


def _by_node(offsets: Mapping[Hop, int]) -> dict[str, list[tuple[int, Hop]]]:
    parts = defaultdict(list)
    for hop, offset in offsets.items():
        for node in (*hop.senders, *hop.hears):
            parts[node].append((offset, hop))
    return parts
