"""A forwarder's way out: the queues for one slot, and the next packet that they give."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wplnc_sim.link.base import Bid, Outlet
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.nodes.forwarding.store import Store
from wplnc_sim.nodes.node import Node
from wplnc_sim.planner.rules import Sending


class Queued(NamedTuple):
    packet: Packet
    since: int
    strength: float
    """The power at which it came in, where a rival relay may have it too."""


class Backlog:
    """Counts the packets in all of one node's queues, for the results."""

    def __init__(self, node: Node) -> None:
        self._length = 0
        self._gaps: Counter[int] = Counter()
        """For each row of a train, how many of those packets lack it."""
        self._node = node
        # So that the results show an empty queue, and not an unknown one.
        node.record_wait(node.now, 0)

    def join(self, packet: Packet) -> None:
        self._length += 1
        if packet.gaps:
            self._gaps.update(packet.gaps)

    def leave(self, entries: Sequence[Queued]) -> None:
        node = self._node
        for packet, since, _ in entries:
            if since < node.now:
                frames = len(packet.symbols) - len(packet.gaps)
                node.record_wait(since, self._longest_queue(packet), frames)
            if packet.gaps:
                self._gaps.subtract(packet.gaps)
        self._length -= len(entries)

    def _longest_queue(self, packet: Packet) -> int:
        """Returns the most packets that wait in any row of the train that `packet` has."""
        if not self._gaps:
            return self._length
        rows = (row for row in range(len(packet.symbols)) if row not in packet.gaps)
        return self._length - min(self._gaps[row] for row in rows)


class QueueOutlet(Outlet):
    """Sends a frame of each of its flows, combined; or fewer, once one has waited long enough.

    It has a queue for each set of flows that arrive together.
    """

    def __init__(
        self,
        node: Node,
        rule: Sending,
        backlog: Backlog,
        store: Store,
        share: Callable[[Packet], None],
        wake: Callable[[], None],
    ) -> None:
        self.is_rival = rule.is_rival
        self._node = node
        self._rule = rule
        self._backlog = backlog
        self._store = store
        self._share = share
        self._wake = wake
        self._own = [node.schedule.destinations.get(flow, flow[1:]) for flow in rule.starts]
        """The destinations of each flow that starts here."""
        self._masks: dict[object, int] = defaultdict(lambda: 1 << len(self._masks))
        """A bit for each of its flows, and for each other in each combination, which cancels."""
        self._whole = sum(self._masks[flow] for flow in rule.flows)
        self._queues: dict[int, deque[Queued]] = {}
        """By the mask of their flows. None is empty."""
        self._capacity = node.settings.queue_frames
        wait_s = getattr(node.settings, "wait_s", 0) if rule.waits else 0
        self._patience = round(wait_s * node.symbol_rate)

    def add(self, packet: Packet, combination: object, strength: float) -> bool:
        """Queues a packet of one of the combinations that it draws on, unless the queue is full."""
        mask = 0
        for frame in packet.frames:
            mask |= self._masks.get(frame[:2]) or self._masks[frame[:2], combination]
        if mask not in self._queues:
            self._queues[mask] = deque()
        elif len(self._queues[mask]) >= self._capacity:
            return False
        self._queues[mask].append(Queued(packet, self._node.now, strength))
        self._backlog.join(packet)
        self._wake()
        return True

    def release(self, train: int) -> Packet | None:
        packets = []
        for destinations in self._own:
            if (packet := self._node.next_packet(destinations, train)) is not None:
                self._share(packet)
                self._store.remember(packet)
                packets.append(packet)
        if self._queues:
            entries = [self._remove(mask, 0) for mask in self._due()]
            self._backlog.leave(entries)
            for packet, _, _ in entries:
                if packet.is_plain:
                    self._store.remember(packet)
                packets.append(packet)
        if len(packets) < 2:
            return packets[0] if packets else None
        combined = self._node.combine(packets, self._rule.flows)
        return combined if combined.frames else None

    def ready_at(self) -> int | None:
        earliest = None
        if self._queues:
            if not self._patience or self._due():
                return 0
            earliest = min(queue[0].since for queue in self._queues.values()) + self._patience
        for destinations in self._own:
            ready = self._node.next_frame_at(destinations[0])
            if earliest is None or (ready is not None and ready < earliest):
                earliest = ready
        return earliest

    def queue_length(self) -> int:
        own = sum(self._node.queue_length(destinations[0]) for destinations in self._own)
        return own + sum(map(len, self._queues.values()))

    def bid(self) -> Bid:
        heads = [self._queues[mask][0] for mask in self._due()]
        frames = tuple(frame for head in heads for frame in head.packet.frames)
        return Bid(frames, min((head.strength for head in heads), default=0))

    def discard(self, frames: Sequence[FrameId]) -> None:
        for mask in sorted(self._queues, key=lambda mask: (-mask.bit_count(), mask)):
            for place, queued in enumerate(self._queues[mask]):
                if all(frame in frames for frame in queued.packet.frames):
                    self._backlog.leave([self._remove(mask, place)])
                    break

    def _remove(self, mask: int, place: int) -> Queued:
        queue = self._queues[mask]
        entry = queue[place]
        del queue[place]
        if not queue:
            del self._queues[mask]
        return entry

    def _due(self) -> list[int]:
        """Returns the queues whose first packets go now: the oldest, and those that fit with it."""
        queues = self._queues
        if len(queues) == 1 and not self._patience:
            return list(queues)
        by_age = sorted(queues, key=lambda mask: (queues[mask][0].since, -mask.bit_count(), mask))
        for first in by_age:
            group = [first]
            covered = first & self._whole
            for other in by_age if self._rule.makes == "combination" else ():
                if other != first and not other & covered:
                    group.append(other)
                    covered |= other & self._whole
            if covered == self._whole or self._node.now - queues[first][0].since >= self._patience:
                return sorted(group)
        return []
