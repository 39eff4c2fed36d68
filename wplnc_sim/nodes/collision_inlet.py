"""A forwarder's way in under random access: from a slot to deliveries, queues and the solver."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from wplnc_sim.access.planner.hops import Flow, Hop
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.nodes.inlet import Screen, screened
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.queues import RelayQueues
from wplnc_sim.receiver.receiver import Receiver


class SolvingInlet:
    """A node's part as a listener in all its hops at once.

    It *takes* a frame by delivering it or queueing it, and never takes one twice. A relay also
    takes the XOR of two frames that it would combine anyway. `own_frames` has those that this node
    sent, by flow.
    """

    def __init__(
        self,
        node: Node,
        hops: Sequence[Hop],
        queues: RelayQueues,
        own_frames: Mapping[Flow, Solver],
        screen: Screen | None,
        *,
        stored_packets: int,
        has_arq: bool,
    ) -> None:
        self._node = node
        self._upstream: Mapping[tuple[str, str], str] = {
            flow: hop.senders[0] for hop in hops for flow in hop.wanted_by(node.name)
        }
        """By each flow that it is to take, the neighbour that is to send it."""
        self._pairs = {
            frozenset(hop.flows): hop.flows
            for _, hop in node.schedule.data_parts(node.name)
            if hop.waits_for_partner and node.name in hop.senders
        }
        self._queues = queues
        self._own_frames: Mapping[tuple[str, str], Solver] = dict(own_frames.items())
        self._screen = screen
        self._has_arq = has_arq
        self._solver = Solver(stored_packets)
        self._taken: dict[tuple[str, str], dict[int, None]] = defaultdict(dict)
        """By flow, the latest numbers."""
        self._latest: dict[tuple[str, str], FrameId] = {}
        """By flow, the frame that it last heard from that neighbour."""

    def take(self, heard: Reception) -> list[FrameId]:
        """Returns the frames to acknowledge, at most one of each flow."""
        _, packets, frames, receiver = self._node.resolve(heard)
        if receiver is None:
            return []
        # A frame may also be overheard, before or after its hop to this node.
        named = [frame for sender, frame in frames if self._upstream.get(frame[:2]) == sender]
        self._latest |= {frame[:2]: frame for frame in named}
        solved = [plain for packet in packets for plain in self._solve(packet)]
        pairs = [packet for packet in packets if self._flows_of_pair(packet)]
        for packet in (*solved, *pairs):
            if any(map(self._is_new, packet.frames)):
                self._take(packet, receiver, heard)
        # One that was taken before is acknowledged again: the first acknowledgement was lost.
        concerned = dict.fromkeys([*named, *(packet.frames[0] for packet in solved)])
        return [frame for frame in concerned if self._is_awaited(frame) and self._is_taken(frame)]

    def _is_awaited(self, frame: FrameId) -> bool:
        """Its sender no longer waits for a frame once it has sent another."""
        return self._latest.get(frame[:2]) == frame

    def _solve(self, packet: Packet) -> list[Packet]:
        for frame in packet.frames:
            if frame[:2] in self._own_frames:
                packet = self._own_frames[frame[:2]].reduced(packet)
        return self._solver.add(packet) if packet.frames else []

    def _flows_of_pair(self, packet: Packet) -> tuple[Flow, ...]:
        if len(packet.frames) != 2:
            return ()
        return self._pairs.get(frozenset(Flow(*frame[:2]) for frame in packet.frames), ())

    def _is_taken(self, frame: FrameId) -> bool:
        return frame.number in self._taken[frame[:2]]

    def _is_new(self, frame: FrameId) -> bool:
        return frame[:2] in self._upstream and not self._is_taken(frame)

    def _take(self, packet: Packet, receiver: Receiver, heard: Reception) -> None:
        new = list(filter(self._is_new, packet.frames))
        if packet.frames[0].destination == self._node.name:
            self._node.deliver_packet(packet)
        elif cause := self._why_not_queued(packet, receiver, heard):
            if self._has_arq:
                # It goes unacknowledged, and must be solved anew when it comes again.
                for frame in new:
                    self._solver.forget(frame)
                return
            for frame in new:
                self._node.drop(frame, cause)
        for frame in new:
            taken = self._taken[frame[:2]]
            taken[frame.number] = None
            if len(taken) > self._node.horizon:
                del taken[next(iter(taken))]

    def _why_not_queued(self, packet: Packet, receiver: Receiver, heard: Reception) -> str | None:
        kept = packet if self._screen is None else screened(self._screen, receiver, heard, packet)
        if kept is None:
            return "screened"
        flows = self._flows_of_pair(packet) or (Flow(*packet.frames[0][:2]),)
        return None if self._queues.add(flows, kept, strength=0) else "relay_queue"
