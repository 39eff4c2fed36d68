"""The slot schedule that all nodes agree on. One pass through it is an exchange."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.mac.planner.slots import assign_slots
from wplnc_sim.topology import Topology

Paths = Mapping[Flow, Sequence[Hop]]


class Schedule:
    """Times are in symbols. An exchange is its data slots, then any short acknowledgement slots."""

    def __init__(
        self,
        topology: Topology,
        paths: Paths,
        ack_paths: Paths,
        slot: int,
        ack_slot: int,
        training_symbols: int,
    ) -> None:
        self.paths, self.ack_paths = paths, ack_paths
        self.slot, self.ack_slot, self.training_symbols = slot, ack_slot, training_symbols
        slots, ack_slots = (assign_slots(topology, each.values()) for each in (paths, ack_paths))
        self.data_slots, self.ack_slots = len(set(slots.values())), len(set(ack_slots.values()))
        self.exchange = self.data_slots * slot + self.ack_slots * ack_slot
        self.offsets = {hop: index * slot for hop, index in slots.items()}
        """Where each hop starts within an exchange."""
        self.offsets |= {hop: self.data_slots * slot + k * ack_slot for hop, k in ack_slots.items()}
        self.hops = tuple(self.offsets)
        self.trained = self._training(topology, slots) if training_symbols else {}
        """When each hop that leads into a relay gets the training symbols."""
        self.origin = max(self.trained.values(), default=-training_symbols) + training_symbols
        """When the first exchange starts."""
        self._parts: dict[str, list[tuple[int, Hop]]] = defaultdict(list)
        for hop, offset in self.offsets.items():
            for node in (*hop.senders, *hop.hears):
                self._parts[node].append((offset, hop))

    def _training(self, topology: Topology, slots: dict[Hop, int]) -> dict[Hop, int]:
        """Hops that share a slot cannot disturb each other, so they are trained together."""
        hops: list[Hop] = []
        covered: set[tuple[str, tuple[str, ...]]] = set()
        for hop in slots:
            inputs = {(node, hop.hears[node]) for node in hop.hears if node in topology.relays}
            if inputs - covered and hop.is_detected:
                hops.append(hop)
                covered |= inputs
        hops = hops if topology.relays else list(slots)[:1]
        turns = {slot: k for k, slot in enumerate(dict.fromkeys(slots[hop] for hop in hops))}
        return {hop: turns[slots[hop]] * self.training_symbols for hop in hops}

    def parts(self, node: str) -> list[tuple[int, Hop]]:
        """The hops in which a node sends or listens, each with its offset in the exchange."""
        return self._parts.get(node, [])

    def inputs(self, node: str) -> list[tuple[str, ...]]:
        """The senders whose frames a relay detects with the detector that it was given."""
        return [
            hop.hears[node] for _, hop in self.parts(node) if node in hop.hears and hop.is_detected
        ]

    def length(self, hop: Hop) -> int:
        return self.ack_slot if hop.kind == "ack" else self.slot

    def travel_time(self, hops: Sequence[Hop]) -> int:
        """From the start of the first hop to the end of the last, with no queueing."""
        time = start = self.offsets[hops[0]]
        for hop in hops:
            time += (self.offsets[hop] - time) % self.exchange + self.length(hop)
        return time - start

    def exchange_at(self, time: int) -> int:
        return (time - self.origin) // self.exchange if time > self.origin else 0
