"""The slot schedule that all nodes agree on. One pass through it is an exchange."""

from collections.abc import Sequence
from typing import NamedTuple


class Flow(NamedTuple):
    source: str
    destination: str


class Hop(NamedTuple):
    """One slot: `senders` transmit at once, and `receivers` listen."""

    senders: tuple[str, ...]
    receivers: tuple[str, ...]
    flows: tuple[Flow, ...]


class Schedule:
    """Times are in symbols. Each hop in `trained` gets the training symbols, one after another."""

    def __init__(
        self, hops: Sequence[Hop], slot: int, trained: Sequence[Hop], training_symbols: int
    ) -> None:
        self.hops = tuple(hops)
        self.slot = slot
        self.exchange = slot * len(hops)
        self.training_symbols = training_symbols
        groups = dict.fromkeys(hop.senders for hop in trained if training_symbols)
        self.training_starts = {senders: k * training_symbols for k, senders in enumerate(groups)}
        self.origin = len(groups) * training_symbols
        """When the first exchange starts."""
        self._parts: dict[str, list[tuple[int, Hop]]] = {}
        for index, hop in enumerate(hops):
            for node in hop.senders + hop.receivers:
                self._parts.setdefault(node, []).append((index * slot, hop))

    def parts(self, node: str) -> list[tuple[int, Hop]]:
        """The hops in which a node sends or listens, each with its offset in the exchange."""
        return self._parts.get(node, [])

    def exchange_at(self, time: int) -> int:
        return (time - self.origin) // self.exchange if time > self.origin else 0
