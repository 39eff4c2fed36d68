"""A source of a joint flow."""

from wplnc_sim.access.base import Outlet
from wplnc_sim.access.planner.joint import JointFlow
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.nodes.node import Node


class JointSource(Outlet):
    """Its flows to all the destinations have the same frames, so it sends those of the first."""

    def __init__(self, node: Node, joint: JointFlow) -> None:
        self._node = node
        self._destinations = joint.destinations

    def release(self, train: int) -> Packet | None:
        copies = [self._node.next_packet(destination) for destination in self._destinations]
        return copies[0]

    def ready_at(self) -> int | None:
        return self._node.next_frame_at(self._destinations[0])
