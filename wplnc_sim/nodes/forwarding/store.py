"""What a node knows of frames, and which of them it has taken."""

from functools import cached_property

from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.netcode.recent import Recent
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.planner.rules import Listening

_EXCHANGES_POOLED = 8


class Store:
    """Solves a node's packets.

    Frames that it has sent or overheard are kept apart from the pool of equations, so that nothing
    else that it hears can push them out. A node *takes* a frame by delivering it or queueing it.
    """

    def __init__(self, horizon: int, pooled_packets: int | None) -> None:
        """By default the pool holds one flow's backlog, or some exchanges of all its flows."""
        self._horizon = horizon
        self._pooled_packets = pooled_packets
        self._pooled_flows: set[tuple[str, str]] = set()
        self._needed: set[tuple[str, str]] = set()
        self._known: Recent[Packet] = Recent(horizon)
        self._taken: Recent[None] = Recent(horizon)
        self._named_under: Recent[set[tuple[Listening, str]]] = Recent(horizon)

    def prepare_for(self, rule: Listening) -> None:
        """Takes note of a rule. All of a node's rules come before its first packet."""
        self._needed.update(rule.knows)
        if rule.is_pooled:
            self._pooled_flows.update(rule.flows)

    @cached_property
    def pool(self) -> Solver:
        usual = max(self._horizon, _EXCHANGES_POOLED * len(self._pooled_flows))
        return Solver(self._pooled_packets or usual)

    def remember(self, plain: Packet) -> None:
        """Keeps a frame that may come back as part of a combination."""
        frame = plain.frames[0]
        if frame[:2] in self._needed:
            self._known.put(frame, plain)

    def solve(self, rule: Listening, packet: Packet) -> list[Packet]:
        """Returns the plain packets that this one leads to."""
        for frame in packet.frames if rule.knows else ():
            if frame in self._known and frame[:2] in rule.knows and frame in packet.frames:
                packet = packet.minus(self._known[frame])
        if not rule.is_pooled:
            return [packet] if packet.is_plain else []
        if not packet.frames or (packet.is_plain and self.has_taken(packet.frames[0])):
            return []
        return self.pool.add(packet)

    def notice_repeats(self, rule: Listening, sender: str, frames: tuple[FrameId, ...]) -> None:
        """Forgets the frames that a sender has named in this slot before, to take them again.

        Their source has had no acknowledgement. A frame that only comes a second way is no repeat.
        """
        for frame in frames:
            ways = self._named_under.get(frame)
            if ways is not None and (rule, sender) not in ways:
                ways.add((rule, sender))
                continue
            self._named_under.put(frame, {(rule, sender)})
            if ways is not None:
                self.pool.forget(frame)
                self._taken.discard(frame)

    def has_taken(self, frame: FrameId) -> bool:
        return frame in self._taken

    def note_taken(self, frame: FrameId) -> None:
        self._taken.put(frame, None)
