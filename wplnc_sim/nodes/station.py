"""What a node that follows the schedule holds between slots, and what it does with a frame."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.nodes.arq import Acknowledger, Retransmitter
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.specs import RelaySpec
from wplnc_sim.tools.arrays import Symbols
from wplnc_sim.tools.records import maker

Screen = Callable[[Receiver, Reception, Symbols], Symbols | None]
"""Sees a relay's decisions before they are queued; returns what to forward, or None to drop."""


class Held(NamedTuple):
    symbols: Symbols
    frames: tuple[FrameId, ...]
    since: int
    map_index: int | None


_held = maker(Held)


class Station:
    def __init__(self, node: Node, screen: Screen | None) -> None:
        self.node, self.screen = node, screen
        self.queues: dict[tuple[Flow, ...], deque[Held]] = defaultdict(deque)
        """By one flow, or by two for frames that arrived combined."""
        self._leaving: list[tuple[deque[Held], Held]] = []
        self.known: dict[FrameId, Symbols] = {}
        """Frames that it sent or overheard, and will have to take out of a combination."""
        self.echoes: dict[tuple[Flow, ...], Reception] = {}
        self.strength: dict[tuple[str, str], float] = defaultdict(float)
        """At a rival relay: how well each flow last came in."""
        self.needed: set[tuple[str, str]] = {
            hop.flows[hop.receivers.index(node.name)]
            for _, hop in node.schedule.parts(node.name)
            if hop.kind in ("coded", "echo") and node.name in hop.receivers
        }
        self._most_known = node.horizon * len(self.needed)
        relay = node.settings if isinstance(node.settings, RelaySpec) else None
        self.patience = round(relay.wait_s * node.symbol_rate) if relay else 0
        self._checks = relay is not None and relay.check_crc and node.frame_format.has_crc
        self._capacity = node.settings.queue_frames
        self.retransmitters = {
            to: Retransmitter(node, to) for to in node.destinations if node.arq_retries is not None
        }
        self.acknowledger = Acknowledger(node) if node.arq_retries is not None else None

    def own_frame(self, destination: str) -> tuple[FrameId, Symbols] | None:
        if self.retransmitters:
            return self.retransmitters[destination].next_frame()
        return self.node.next_frame(destination)

    def remember(self, frame: FrameId, symbols: Symbols) -> None:
        self.known[frame] = symbols
        if len(self.known) > self._most_known:
            del self.known[next(iter(self.known))]

    def deliver(self, frame: FrameId, symbols: Symbols) -> None:
        if self.acknowledger is not None:
            self.acknowledger.receive(frame, symbols)
        elif not self.node.deliver(frame, symbols):
            self.node.drop(frame, "crc")

    def hold(
        self,
        hop: Hop,
        key: tuple[Flow, ...],
        frames: tuple[FrameId, ...],
        symbols: Symbols | None,
        map_index: int | None = None,
    ) -> None:
        """Queues what a relay received. `symbols` is None if its screen refused it."""
        queue, node = self.queues[key], self.node
        if symbols is None:
            cause = "screened"
        elif self._checks and self._is_damaged(symbols, len(frames), map_index):
            cause = "relay_crc"
        elif len(queue) >= self._capacity:
            cause = "relay_queue"
        else:
            queue.append(_held((symbols, frames, node.now, map_index)))
            return
        # Under ARQ, or with a rival relay, another copy may still get through.
        if self.acknowledger is None and not (hop.kind != "coded" and len(hop.receivers) > 1):
            for frame in frames:
                node.drop(frame, cause)

    def release(self, queue: deque[Held]) -> Held:
        held = queue.popleft()
        self._leaving.append((queue, held))
        return held

    def note_departures(self) -> None:
        """What was released does go on the air."""
        for _, held in self._leaving:
            if held.since < self.node.now:
                length = len(self._leaving) + sum(map(len, self.queues.values()))
                self.node.note_wait(held.since, length)
        self._leaving.clear()

    def concede(self, forwarded: Sequence[FrameId]) -> None:
        """A rival relay sends these frames. This one forgets its copies, and keeps the rest."""
        for queue, held in self._leaving:
            queue.appendleft(held)
        self._leaving.clear()
        for queue in self.queues.values():
            for place, held in enumerate(queue):
                if set(held.frames) <= set(forwarded):
                    del queue[place]
                    self._leaving.append((queue, held))
                    break
        self.note_departures()

    def _is_damaged(self, symbols: Symbols, frames: int, map_index: int | None) -> bool:
        can_check = frames == 1 or (map_index is None and self.node.hnc_map(self.node.name).is_xor)
        return can_check and not self.node.frame_format.passes_crc(symbols, frames)
