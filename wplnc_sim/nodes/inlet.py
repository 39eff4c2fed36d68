"""A forwarder's way in: from a reception to a delivery, a queue or a solver."""

from collections.abc import Callable, Mapping
from typing import Any

from wplnc_sim.access.planner.hops import Flow, Hop
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.queues import RelayQueues
from wplnc_sim.phy.frame import checked_symbols
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.tools.arrays import Symbols

Screen = Callable[[Receiver, Reception, Symbols], Symbols | None]
"""Sees a relay's decisions before they are queued; returns what to forward, or None to drop."""


class HopInlet:
    """A node's part as a listener in one hop."""

    def __init__(
        self,
        node: Node,
        hop: Hop,
        solver: Solver,
        queues: RelayQueues,
        solvers_needing: Mapping[Flow, list[Solver]],
        screen: Screen | None,
    ) -> None:
        self._node = node
        self._senders = hop.hears[node.name]
        self._wanted = hop.wanted_by(node.name)
        self._overhears = node.name not in hop.receivers
        self._must_solve = bool(hop.known_by(node.name))
        self._amplifies = hop.is_amplified_on_arrival
        self._has_rivals = hop.has_rival_receivers
        self._solver = solver
        self._queues = queues
        self._solvers_needing = solvers_needing
        self._screen = screen
        self._checks_crc = node.frame_format.has_crc and getattr(node.settings, "check_crc", False)
        self._receivers: dict[tuple[str, ...], Receiver] = {}
        if not self._amplifies:
            # Now, so that they are trained as the training symbols arrive.
            self._receivers = {group: node.receiver(*group) for group in hop.groups(node.name)}

    def take(self, heard: Reception) -> None:
        senders = self._senders_of_wanted_frames(heard)
        if not senders:
            return
        if self._amplifies:
            self._queue(self._node.amplify(heard, senders), strength=0)
            return
        if senders not in self._receivers:
            self._receivers[senders] = self._node.receiver(*senders)
        receiver = self._receivers[senders]
        packet = receiver.packet(heard)
        if len(packet.frames) > 1 and len(self._wanted) == 1:
            solved = self._solver.add(packet) if self._must_solve else []
            for frame in packet.frames:
                self._solver.forget(frame)
            if not solved:
                return
            (packet,) = solved
        if self._overhears:
            for solver in self._solvers_needing[self._wanted[0]]:
                solver.add(packet)
        elif len(packet.frames) == 1 and packet.frames[0].destination == self._node.name:
            self._node.deliver_packet(packet)
        else:
            self._forward(packet, receiver, heard)

    def _senders_of_wanted_frames(self, heard: Reception) -> tuple[str, ...]:
        found: tuple[str, ...] = ()
        for sender in self._senders:
            if sender in heard.headers:
                for frame in heard.headers[sender].frames:
                    if frame[:2] in self._wanted:
                        found += (sender,)
                        break
        return found

    def _forward(self, packet: Packet, receiver: Receiver, heard: Reception) -> None:
        kept = packet if self._screen is None else screened(self._screen, receiver, heard, packet)
        if kept is None:
            self._drop(packet, "screened")
        elif self._checks_crc and self._is_damaged(kept):
            self._drop(packet, "relay_crc")
        else:
            self._queue(kept, receiver.strength(heard) if self._has_rivals else 0)

    def _is_damaged(self, packet: Packet) -> bool:
        """Only an XOR of frames has a CRC that follows from theirs."""
        frames = len(packet.frames)
        can_check = frames == 1 or packet.function.is_xor
        return can_check and not self._node.frame_format.passes_crc(packet.symbols, frames)

    def _queue(self, packet: Packet, strength: float) -> None:
        flows: Any = self._wanted if len(packet.frames) > 1 else (packet.frames[0][:2],)
        if not self._queues.add(flows, packet, strength):
            self._drop(packet, "relay_queue")

    def _drop(self, packet: Packet, cause: str) -> None:
        # A rival's copy may still get through.
        for frame in () if self._has_rivals else packet.frames:
            self._node.drop(frame, cause)


def screened(screen: Screen, receiver: Receiver, heard: Reception, packet: Packet) -> Packet | None:
    """The packet with the symbols that `screen` lets through, or None."""
    (symbols,) = packet.symbols
    kept = screen(receiver, heard, symbols.copy())
    if kept is None:
        return None
    checked = checked_symbols(
        kept, len(symbols), receiver.alphabet.label_count, "a frame's symbols"
    )
    return packet._replace(symbols=checked[None])
