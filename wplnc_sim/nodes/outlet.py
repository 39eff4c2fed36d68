"""A forwarder's way out: the next packet for one hop."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from wplnc_sim.access.base import Bid, Outlet
from wplnc_sim.access.planner.hops import Flow, Hop
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.queues import Queued, RelayQueues


class HopOutlet(Outlet):
    """A node's part as a sender in one hop.

    Of two flows it sends a frame each, combined; or one alone, once that has waited long enough.
    """

    def __init__(
        self,
        node: Node,
        hop: Hop,
        queues: RelayQueues,
        solvers_needing: Mapping[Flow, list[Solver]],
        wake: Callable[[], None],
    ) -> None:
        flows = hop.sent_by(node.name)
        self._node = node
        self._queues = queues
        self._own = flows[0] if len(flows) == 1 and flows[0].source == node.name else None
        self._singles = [queues.of((flow,), wake) for flow in flows]
        self._combined = queues.of(flows, wake) if len(flows) > 1 else deque()
        self._solvers_needing: Mapping[tuple[str, str], list[Solver]] = {
            flow: solvers_needing[flow] for flow in flows
        }
        self._may_combine = hop.waits_for_partner
        wait_s = getattr(node.settings, "wait_s", 0) if self._may_combine else 0
        self._patience = round(wait_s * node.symbol_rate)
        self._map = node.hnc_map(node.name)

    def release(self, train: int) -> Packet | None:
        if self._own is not None:
            packet = self._node.next_packet(self._own.destination, train)
            if packet is not None:
                self._remember(packet)
            return packet
        due = self._due_queues()
        if not due:
            return None
        packets = self._queues.remove(due)
        for packet in packets:
            if len(packet.frames) == 1:
                self._remember(packet)
        if len(packets) == 1:
            return packets[0]
        first, second = packets
        symbols = self._map.combine(first.symbols, second.symbols)
        return Packet(first.frames + second.frames, symbols, self._map)

    def ready_at(self) -> int | None:
        if self._own is not None:
            return self._node.next_frame_at(self._own.destination)
        if self._combined:
            return 0
        waiting = [queue for queue in self._singles if queue]
        if len(waiting) == 1:
            return waiting[0][0].since + self._patience
        return 0 if waiting else None

    def bid(self) -> Bid:
        heads = [queue[0] for queue in self._due_queues()]
        frames = tuple(frame for head in heads for frame in head.packet.frames)
        return Bid(frames, min((head.strength for head in heads), default=0))

    def discard(self, frames: Sequence[FrameId]) -> None:
        for queue in (self._combined, *self._singles):
            for place, queued in enumerate(queue):
                if all(frame in frames for frame in queued.packet.frames):
                    self._queues.remove([queue], place)
                    break

    def _due_queues(self) -> list[deque[Queued]]:
        """Those whose first packets are to go now. The oldest goes first."""
        combined = self._combined
        waiting = [queue for queue in self._singles if queue]
        if waiting:
            oldest = min(waiting, key=lambda queue: queue[0].since)
            since = oldest[0].since
            is_due = len(waiting) == 2 or self._node.now - since >= self._patience
            if is_due and not (combined and combined[0].since <= since):
                return waiting if self._may_combine else [oldest]
        return [combined] if combined else []

    def _remember(self, plain: Packet) -> None:
        """It may come back as part of a combination."""
        for solver in self._solvers_needing[plain.frames[0][:2]]:
            solver.add(plain)
