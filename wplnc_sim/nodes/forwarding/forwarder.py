"""One loop for every scheme: a node receives, solves, and then delivers or queues.

It knows nothing of time, which is the MAC's business. How a reception becomes packets is left to a
small strategy, which the slot's rule names.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from wplnc_sim.channel.signals import Reception
from wplnc_sim.link.base import Inlet, Outlet
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.nodes.forwarding.agreement import Chooser, Coordinator
from wplnc_sim.nodes.forwarding.collisions import Collisions
from wplnc_sim.nodes.forwarding.outlet import Backlog, QueueOutlet
from wplnc_sim.nodes.forwarding.readers import READERS
from wplnc_sim.nodes.forwarding.recurrence import Recurrence
from wplnc_sim.nodes.forwarding.screening import Screen, screened
from wplnc_sim.nodes.forwarding.store import Store
from wplnc_sim.nodes.node import Node
from wplnc_sim.planner.joint import JointFlow
from wplnc_sim.planner.rules import Flow, Flows, Listening, Sending
from wplnc_sim.receiver.receiver import Receiver


class Forwarder:
    """Follows one node's rules."""

    def __init__(self, node: Node, screen: Screen | None) -> None:
        self.store = Store(node.horizon, node.mac.pooled_packets)
        self._node = node
        self._screen = screen
        self._checks_crc = node.frame_format.has_crc and getattr(node.settings, "check_crc", False)
        self._backlog = Backlog(node)
        self._outlets: dict[tuple[tuple[str, str], ...], list[QueueOutlet]] = defaultdict(list)
        """By the frames or combination that they draw on."""
        self._recurrences: dict[Flows, Recurrence] = {}
        self._agreements: dict[JointFlow, Chooser | Coordinator] = {}

    def inlet(self, rule: Listening) -> Inlet:
        self.store.prepare_for(rule)
        # Now, so that they are trained as the training symbols arrive.
        for senders in rule.groups:
            self._node.receiver(*senders)
        if rule.choice is not None:
            # A relay hears the sum before any choice, and a coordinator hears only reports.
            if rule.choice not in self._agreements:
                is_sum = rule.takes == "choice"
                role = (
                    Chooser(self._node, rule, self)
                    if is_sum
                    else Coordinator(self._node, rule.choice)
                )
                self._agreements[rule.choice] = role
            return self._agreements[rule.choice].inlet(rule)
        if rule.takes == "recurrence":
            return self._recurrence(rule.flows).inlet(rule)
        if rule.takes == "collision":
            return Collisions(self._node, rule, self).take
        return READERS[rule.takes](self._node, rule, self).take

    def outlet(self, rule: Sending, wake: Callable[[], None]) -> Outlet:
        if rule.choice is not None:
            return self._agreements[rule.choice].outlet(wake)
        if rule.makes == "recurrence":
            return self._recurrence(rule.flows)
        outlet = QueueOutlet(self._node, rule, self._backlog, self.store, self._share, wake)
        for flows in rule.draws_on:
            self._outlets[flows].append(outlet)
        return outlet

    def _recurrence(self, flows: Flows) -> Recurrence:
        if flows not in self._recurrences:
            self._recurrences[flows] = Recurrence(self._node, self._screen)
        return self._recurrences[flows]

    def accept(
        self, rule: Listening, packet: Packet, flows: Flows, receiver: Receiver, heard: Reception
    ) -> None:
        """Does as the rule says with a packet, which stands for some of these flows."""
        if flows in rule.passes_on:
            self.forward(rule, packet, flows, receiver, heard)
        if not rule.solves_for:
            if rule.overhears and packet.is_plain:
                self.store.remember(packet)
            return
        if rule.is_pooled:
            # One damaged equation would spoil all that is solved with it.
            if (intact := self._node.intact_part(packet)) is None:
                return
            packet = intact
        for plain in self.store.solve(rule, packet):
            self.place(rule, plain, receiver, heard)

    def place(self, rule: Listening, plain: Packet, receiver: Receiver, heard: Reception) -> None:
        """Delivers a frame that has been solved, or queues it, or both."""
        (frame,) = plain.frames
        flow = frame[:2]
        if flow not in rule.solves_for or (rule.is_pooled and self.store.has_taken(frame)):
            return
        node = self._node
        if frame.destination == node.name:
            node.deliver_packet(plain)
        elif node.name in node.schedule.destinations.get(flow, ()):
            node.deliver_packet(plain._replace(frames=(frame._replace(destination=node.name),)))
        is_taken = (flow,) not in self._outlets or self.forward(
            rule, plain, (flow,), receiver, heard
        )
        if rule.is_pooled and is_taken:
            self.store.note_taken(frame)

    def forward(
        self,
        rule: Listening,
        packet: Packet,
        flows: tuple[tuple[str, str], ...],
        receiver: Receiver | None,
        heard: Reception,
    ) -> bool:
        """Queues a packet for the slots that draw on these flows, or else drops it.

        It returns False if it does neither, since the sender will repeat. Samples have no receiver.
        """
        kept: Packet | None = packet
        if receiver is not None and self._screen is not None:
            kept = screened(self._screen, receiver, heard, packet)
        if kept is None:
            return self._refuse(rule, packet, "screened")
        if self._checks_crc:
            intact = self._node.intact_part(kept)
            if intact is not None and intact.gaps != kept.gaps:
                self._refuse(rule, packet, "relay_crc", intact.gaps)
            # Some of the rows are of use only where other relays may bring the rest.
            elif intact is None or not (intact is kept or rule.is_spare):
                return self._refuse(rule, packet, "relay_crc")
            kept = intact
        is_queued = True
        for outlet in self._outlets[flows]:
            strength = receiver.strength(heard) if receiver and outlet.is_rival else 0
            is_queued &= outlet.add(kept, flows, strength)
        return is_queued or self._refuse(rule, packet, "relay_queue")

    def _refuse(
        self, rule: Listening, packet: Packet, cause: str, rows: Iterable[int] | None = None
    ) -> bool:
        """Gives up those rows of a train, by default all."""
        node = self._node
        rows = sorted(set(rows or range(len(packet.symbols))) - packet.gaps)
        frames = [frame.later(row) for row in rows for frame in packet.frames]
        new = [frame for frame in frames if not self.store.has_taken(frame)]
        if node.mac.repeats_frames:
            # They go unacknowledged, and must be solved anew when they come again.
            for frame in new:
                self.store.pool.forget(frame)
            return False
        for frame in () if rule.is_spare else new:
            for end in node.schedule.destinations_beyond(node.name, Flow(*frame[:2])):
                node.drop(FrameId(frame.source, end, frame.number), cause)
        return True

    def _share(self, own: Packet) -> None:
        """Queues one of its own frames for any further slots that are to send it."""
        if self._outlets:
            flows = (own.frames[0][:2],)
            for outlet in self._outlets.get(flows, ()):
                outlet.add(own, flows, 0)
