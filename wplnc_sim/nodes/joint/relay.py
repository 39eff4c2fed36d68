"""A relay of a joint flow."""

from collections.abc import Callable

from wplnc_sim.access.base import Inlet, Outlet
from wplnc_sim.access.planner.hops import Hop
from wplnc_sim.access.planner.joint import JointFlow
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.nodes.inlet import Screen, screened
from wplnc_sim.nodes.joint.agreement import mask_in, report_of
from wplnc_sim.nodes.joint.heard_sum import HeardSum
from wplnc_sim.nodes.joint.ports import Listening, OnDemand
from wplnc_sim.nodes.node import Node


class JointRelay:
    """It keeps the sum until its own slot. If no choice has come by then, it does as usual."""

    def __init__(self, node: Node, joint: JointFlow, screen: Screen | None) -> None:
        self._node = node
        self._joint = joint
        self._screen = screen
        self._checks_crc = node.frame_format.has_crc and getattr(node.settings, "check_crc", False)
        self._wakes: list[Callable[[], None]] = []
        self._sum: HeardSum | None = None
        self._mask = 0
        # Now, so that it is trained as the training symbols arrive.
        node.receiver(*joint.hears[node.name])

    def inlet(self, hop: Hop) -> Inlet:
        return Listening(self._take_choice if hop.is_message else self._take_sum)

    def outlet(self, hop: Hop, wake: Callable[[], None]) -> Outlet:
        self._wakes.append(wake)
        return OnDemand(self._report if hop.is_message else self._forward)

    def _take_sum(self, heard: Reception) -> None:
        name = self._node.name
        self._sum = HeardSum.of(self._node, self._joint, heard)
        if self._sum is None:
            return
        self._mask = self._joint.usual[name]
        if self._joint.choosers == (name,):
            self._mask = self._joint.choose({name: self._sum.risks()})[name]
        for wake in self._wakes:
            wake()

    def _report(self) -> Packet | None:
        return None if self._sum is None else self._node.message(report_of(self._sum.risks()))

    def _take_choice(self, heard: Reception) -> None:
        assert self._joint.coordinator is not None
        choice = self._node.read_message(heard, self._joint.coordinator)
        if choice is not None:
            self._mask = mask_in(choice, self._joint, self._node.name)

    def _forward(self) -> Packet | None:
        """It gives no frame up, since a destination may still solve for it from others."""
        heard_sum = self._sum
        self._sum = None
        packet = None if heard_sum is None else heard_sum.packet(self._mask)
        if heard_sum is not None and packet is not None and self._screen is not None:
            packet = screened(self._screen, heard_sum.receiver, heard_sum.heard, packet)
        if packet is None or not self._checks_crc:
            return packet
        is_intact = self._node.frame_format.passes_crc(packet.symbols, len(packet.frames))
        return packet if is_intact else None
