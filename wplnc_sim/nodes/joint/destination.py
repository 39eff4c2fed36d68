"""A destination of a joint flow."""

from collections.abc import Callable
from functools import partial

from wplnc_sim.access.base import Inlet, NodeError, Outlet
from wplnc_sim.access.planner.hops import Hop
from wplnc_sim.access.planner.joint import JointFlow
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.equations import Risks
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.netcode.spans import NOTHING, holds, widened
from wplnc_sim.nodes.joint.agreement import choice_of, risks_in
from wplnc_sim.nodes.joint.heard_sum import HeardSum
from wplnc_sim.nodes.joint.ports import Listening, OnDemand
from wplnc_sim.nodes.node import Node


class JointDestination:
    """It solves each exchange by itself. What it hears of the sources only fills the gaps."""

    def __init__(self, node: Node, joint: JointFlow) -> None:
        self._node = node
        self._joint = joint
        self._exchange = -1
        self._solver = Solver(len(joint.sources))
        self._known = NOTHING
        """The span of what the solver has been given."""
        self._reports: dict[str, Risks] = {}
        self._wake_coordinator: Callable[[], None] = lambda: None
        self._last_slot_ends = 0
        """From the start of an exchange."""

    def inlet(self, hop: Hop) -> Inlet:
        node = self._node
        if hop.is_message:
            return Listening(partial(self._take_report, hop.senders[0]))
        end = node.schedule.offsets[hop] + node.schedule.lengths[hop]
        self._last_slot_ends = max(self._last_slot_ends, end)
        # Now, so that it is trained as the training symbols arrive.
        node.receiver(*hop.hears[node.name])
        if hop.senders == self._joint.sources:
            return Listening(self._take_sum)
        return Listening(partial(self._take_xor, hop.senders[0]))

    def outlet(self, hop: Hop, wake: Callable[[], None]) -> Outlet:
        self._wake_coordinator = wake
        return OnDemand(self._choose)

    def _take_report(self, relay: str, heard: Reception) -> None:
        report = self._node.read_message(heard, relay)
        if report is not None:
            self._reports[relay] = risks_in(report, self._joint)
            self._wake_coordinator()

    def _choose(self) -> Packet | None:
        reports = self._reports
        self._reports = {}
        if not reports:
            return None
        return self._node.message(choice_of(self._joint.choose(reports), self._joint))

    def _take_xor(self, relay: str, heard: Reception) -> None:
        if relay in heard.headers and heard.headers[relay].frames:
            self._turn_to_the_exchange_of(heard)
            self._solve(self._node.receiver(relay).packet(heard))

    def _take_sum(self, heard: Reception) -> None:
        node = self._node
        if (heard_sum := HeardSum.of(node, self._joint, heard)) is None:
            return
        self._turn_to_the_exchange_of(heard)
        began = node.schedule.origin + self._exchange * node.schedule.exchange
        all_is_heard = node.wait_until(began + self._last_slot_ends)
        all_is_heard.callbacks.append(lambda _: self._fill_the_gaps(heard_sum))

    def _fill_the_gaps(self, heard_sum: HeardSum) -> None:
        """With the safest XORs first."""
        self._node.mac.catch_up()
        try:
            risks = heard_sum.risks()
            for mask in sorted(risks, key=risks.__getitem__):
                if not holds(self._known, mask) and (packet := heard_sum.packet(mask)):
                    self._solve(packet)
        except Exception as error:
            raise NodeError(self._node.name) from error

    def _turn_to_the_exchange_of(self, heard: Reception) -> None:
        exchange = self._node.schedule.exchange_at(heard.start)
        if exchange != self._exchange:
            self._exchange = exchange
            self._solver = Solver(len(self._joint.sources))
            self._known = NOTHING

    def _solve(self, packet: Packet) -> None:
        node = self._node
        layout = node.frame_format
        if layout.has_crc and not layout.passes_crc(packet.symbols, len(packet.frames)):
            return
        mask = self._joint.mask_of(frame.source for frame in packet.frames)
        if holds(self._known, mask):
            return
        self._known = widened(self._known, mask)
        for plain in self._solver.add(packet):
            own = plain.frames[0]._replace(destination=node.name)
            node.deliver_packet(Packet((own,), plain.symbols))
