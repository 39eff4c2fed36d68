"""Automatic repeat request: a packet is sent again until its frames are acknowledged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from wplnc_sim.netcode.packet import FrameId, Packet

Deadline = Callable[[FrameId, int], int]
"""Gives the time by which a frame that is sent at some time should be acknowledged."""


class RepeatReporter(Protocol):
    """The measuring side. Nothing comes back."""

    def sent_again(self, frame: FrameId, now: int) -> None: ...

    def dropped(self, node: str, frame: FrameId, cause: str, now: int) -> None: ...


@dataclass(slots=True, eq=False)
class Unacknowledged:
    packet: Packet
    awaited: list[FrameId]
    """Its frames, once for each destination, less those that have been acknowledged."""
    place: int
    """Among all the packets that were taken."""
    due: int = 0
    tries: int = 0
    """How often it has been sent."""
    is_handed_out: bool = False
    """Whether it has been taken since it was last sent."""
    timed_from: int | None = None
    """When its timer was started, unless that has been cut short."""


class Arq:
    """Selective repeat. It takes no packet that lies `window` or more beyond its oldest.

    `deadline` sets its scope. From end to end that is a round trip. From hop to hop it is the end
    of the slot, and with a window of one this is stop-and-wait.
    """

    def __init__(
        self,
        node: str,
        reporter: RepeatReporter,
        *,
        retries: float = math.inf,
        window: int = 1,
        deadline: Deadline = lambda frame, now: now,
    ) -> None:
        self.waiting: list[Unacknowledged] = []
        """Oldest first."""
        self._node = node
        self._reporter = reporter
        self._retries = retries
        self._window = window
        self._deadline = deadline
        self._taken = 0

    def take(self, now: int, fresh: Callable[[], Sequence[Packet]]) -> Packet | None:
        """Returns a packet whose acknowledgement is overdue, or else a new one.

        `fresh` gives the new one, with a copy for each further destination; or nothing. A try
        counts only once `note_sent` is told of it.
        """
        for entry in self.waiting.copy():
            if entry.due <= now and not self._gives_up(entry, now):
                return self._handed_out(entry, now)
        if self._is_full() or not (copies := fresh()):
            return None
        entry = Unacknowledged(copies[0], [], self._taken)
        for packet in copies:
            entry.awaited += packet.frames
        self.waiting.append(entry)
        self._taken += 1
        return self._handed_out(entry, now)

    def _handed_out(self, entry: Unacknowledged, now: int) -> Packet:
        entry.is_handed_out = True
        self._start_timer(entry, now)
        return entry.packet

    def _is_full(self) -> bool:
        return bool(self.waiting) and self._taken - self.waiting[0].place >= self._window

    def note_sent(self, frame: FrameId | None, now: int, is_a_try: bool = False) -> None:
        """Counts a try of that frame, or of any, and starts its timer anew.

        Unless it `is_a_try`, that is so only after a `take`: a schedule may send a frame twice.
        """
        for entry in self.waiting:
            if (entry.is_handed_out or is_a_try) and (not frame or frame in entry.packet.frames):
                if entry.tries:
                    for awaited in entry.awaited:
                        self._reporter.sent_again(awaited, now)
                entry.tries += 1
                entry.is_handed_out = False
                if entry.timed_from != now:
                    self._start_timer(entry, now)

    def tries(self, frame: FrameId) -> int:
        return next((entry.tries for entry in self.waiting if frame in entry.awaited), 0)

    def make_due(self, frame: FrameId, now: int) -> None:
        for entry in self.waiting:
            if frame in entry.awaited:
                entry.due = min(entry.due, now)
                entry.timed_from = None

    def _start_timer(self, entry: Unacknowledged, now: int) -> None:
        entry.timed_from = entry.due = now
        for frame in entry.awaited:
            if (due := self._deadline(frame, now)) > entry.due:
                entry.due = due

    def give_up_spent(self, now: int) -> None:
        """Drops the packets that have had all their tries, without waiting to be asked for one."""
        for entry in self.waiting.copy():
            self._gives_up(entry, now)

    def _gives_up(self, entry: Unacknowledged, now: int) -> bool:
        if entry.tries <= self._retries:
            return False
        self.waiting.remove(entry)
        for frame in entry.awaited:
            self._reporter.dropped(self._node, frame, "retry_limit", now)
        return True

    def settle(self, frame: FrameId) -> None:
        """Stops waiting for a frame, which was acknowledged or given up."""
        for place, entry in enumerate(self.waiting):
            if frame in entry.awaited:
                entry.awaited.remove(frame)
                if not entry.awaited:
                    del self.waiting[place]
                return

    def ready_at(self, fresh_at: int | None) -> int | None:
        """Returns the earliest time at which `take` may give a packet, given that of a new one."""
        if self._is_full():
            fresh_at = None
        for entry in self.waiting:
            if fresh_at is None or entry.due < fresh_at:
                fresh_at = entry.due
        return fresh_at
