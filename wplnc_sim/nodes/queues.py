"""What a relay holds between the slot in which it hears a packet and the one in which it sends."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.nodes.node import Node


class Queued(NamedTuple):
    packet: Packet
    since: int
    strength: float
    """The power at which it came in, where a rival relay may have it too."""


class RelayQueues:
    """A queue for each flow, and one for each two flows whose frames arrive combined."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._queues: dict[tuple[Flow, ...], deque[Queued]] = defaultdict(deque)

    def of(self, flows: tuple[Flow, ...]) -> deque[Queued]:
        return self._queues[flows]

    def remove(self, queues: Sequence[deque[Queued]], place: int = 0) -> list[Packet]:
        """Takes the packet at that place out of each of these."""
        now = self._node.now
        packets = []
        for queue in queues:
            queued = queue[place]
            packets.append(queued.packet)
            if queued.since < now:
                self._node.record_wait(queued.since, sum(map(len, self._queues.values())))
        for queue in queues:
            del queue[place]
        return packets
