"""Selective repeat from end to end. It sits between a flow's ends and their behaviours."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from wplnc_sim.access.planner.hops import Flow
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.nodes.reporter import Reporter
from wplnc_sim.nodes.source import Source


@dataclass(slots=True)
class _Unacknowledged:
    packet: Packet
    due: int
    retries: int = 0


class Arq:
    """One node's share: it repeats its own frames, and tells new ones from duplicates.

    `deadline(flow, time)` is when a frame that is sent at that time should be acknowledged.
    A destination tells duplicates only `horizon` frames back, so a source keeps within that.
    """

    def __init__(
        self, retries: int, horizon: int, deadline: Callable[[Flow, int], int], reporter: Reporter
    ) -> None:
        self._retries = retries
        self._horizon = horizon
        self._deadline = deadline
        self._reporter = reporter
        self._unacknowledged: dict[str, dict[FrameId, _Unacknowledged]] = defaultdict(dict)
        self._newest: dict[str, int] = {}
        self._delivered: dict[str, dict[int, None]] = defaultdict(dict)

    def take(self, source: Source, now: int) -> Packet | None:
        """A frame whose acknowledgement is overdue, or else a new one."""
        destination = source.flow.destination
        waiting = self._unacknowledged[destination]
        for frame, entry in list(waiting.items()):
            if entry.due > now:
                continue
            if entry.retries == self._retries:
                del waiting[frame]
                self._reporter.dropped(frame.source, frame, "retry_limit", now)
                continue
            entry.retries += 1
            entry.due = self._deadline(source.flow, now)
            self._reporter.sent_again(frame, now)
            return entry.packet
        if (
            waiting
            and self._newest[destination] - next(iter(waiting)).number >= self._horizon // 2 - 1
        ):
            return None
        packet = source.take(now)
        if packet is not None:
            (frame,) = packet.frames
            waiting[frame] = _Unacknowledged(packet, self._deadline(source.flow, now))
            self._newest[destination] = frame.number
        return packet

    def note_sent(self, frame: FrameId, now: int) -> None:
        """A behaviour may send a frame long after taking it."""
        if (entry := self._unacknowledged[frame.destination].get(frame)) is not None:
            entry.due = self._deadline(Flow(frame.source, frame.destination), now)

    def ready_at(self, source: Source) -> int | None:
        """The earliest time at which `take` may give a frame."""
        earliest = source.ready_at()
        for entry in self._unacknowledged[source.flow.destination].values():
            if earliest is None or entry.due < earliest:
                earliest = entry.due
        return earliest

    def settle(self, frame: FrameId) -> None:
        """One of this node's own frames was acknowledged, or given up."""
        self._unacknowledged[frame.destination].pop(frame, None)

    def has_delivered(self, frame: FrameId) -> bool:
        return frame.number in self._delivered[frame.source]

    def note_delivered(self, frame: FrameId) -> None:
        delivered = self._delivered[frame.source]
        delivered[frame.number] = None
        if len(delivered) > 2 * self._horizon:
            del delivered[next(iter(delivered))]
