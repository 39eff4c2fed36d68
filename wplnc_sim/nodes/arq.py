"""Selective repeat from end to end."""

from collections import defaultdict
from typing import NamedTuple

from wplnc_sim.engine.signals import FrameId
from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.nodes.node import Node
from wplnc_sim.tools.arrays import Symbols


class _Outstanding(NamedTuple):
    symbols: Symbols
    due: int
    retries: int


class Retransmitter:
    """At a flow's source."""

    def __init__(self, node: Node, destination: str) -> None:
        self._node, self._destination = node, destination
        self._timeout = node.round_trip(destination)
        self._outstanding: dict[FrameId, _Outstanding] = {}
        self._next_number = 0

    def next_frame(self) -> tuple[FrameId, Symbols] | None:
        node = self._node
        for frame, (symbols, due, retries) in list(self._outstanding.items()):
            if due > node.now:
                continue
            if retries == node.arq_retries:
                del self._outstanding[frame]
                node.drop(frame, "retry_limit")
            else:
                self._outstanding[frame] = _Outstanding(
                    symbols, node.now + self._timeout, retries + 1
                )
                node.note_retransmission(frame)
                return frame, symbols
        # The destination tells duplicates only so far back.
        oldest = next(iter(self._outstanding), None)
        if oldest is not None and self._next_number - oldest.number >= node.horizon // 2:
            return None
        if (new := node.next_frame(self._destination)) is not None:
            self._outstanding[new.id] = _Outstanding(new.symbols, node.now + self._timeout, 0)
            self._next_number = new.id.number + 1
        return new

    def acknowledge(self, frame: FrameId) -> None:
        self._outstanding.pop(frame, None)


class Acknowledger:
    """At every node: the acknowledgements that wait to go back, and what was delivered here."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.waiting: dict[Flow, list[FrameId]] = defaultdict(list)
        self._delivered: dict[str, dict[int, None]] = defaultdict(dict)

    def receive(self, frame: FrameId, symbols: Symbols) -> None:
        delivered = self._delivered[frame.source]
        if frame.number in delivered:
            # Its acknowledgement was lost. A damaged copy could not be told for what it is.
            if not self._node.frame_format.passes_crc(symbols):
                return
        elif self._node.deliver(frame, symbols):
            delivered[frame.number] = None
            if len(delivered) > 2 * self._node.horizon:
                del delivered[next(iter(delivered))]
        else:
            return
        self.waiting[Flow(*frame[:2])].append(frame)
