"""Where a flow's frames come from: their arrivals, their queue and their content."""

import math
from collections import deque
from collections.abc import Iterator

from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.nodes.reporter import Reporter
from wplnc_sim.phy.payloads import Payloads
from wplnc_sim.planner.rules import Flow

ENDLESS = 10**18


class Source:
    """Arrivals are taken in only when a frame is asked for: nothing else can shorten the queue."""

    def __init__(
        self,
        flow: Flow,
        payloads: Payloads,
        reporter: Reporter,
        *,
        frames: int,
        arrivals: Iterator[int] | None,
        queue_frames: int,
    ) -> None:
        """`arrivals` are in symbols, or None if a frame is always ready."""
        self.flow = flow
        self.is_saturated = arrivals is None
        self.left = frames
        """Frames that are still to be offered."""
        self.queue: deque[int] = deque()
        """When each waiting frame was offered."""
        self.upcoming = 0 if arrivals is None else next(arrivals, math.inf)
        if self.upcoming == math.inf:
            self.left = 0
        self._payloads = payloads
        self._reporter = reporter
        self._arrivals = arrivals
        self._capacity = queue_frames
        self._next_number = 0

    @property
    def unsent(self) -> int:
        return self.left + len(self.queue)

    def queue_length(self, now: int) -> int:
        """A saturated source's queue is full for as long as it has frames."""
        self.admit(now)
        return min(self.left, self._capacity) if self.is_saturated else len(self.queue)

    def ready_at(self) -> int | None:
        """When it next has a frame, or None if it has no more."""
        if self.queue:
            return self.queue[0]
        return int(self.upcoming) if self.left else None

    def take(self, now: int, train: int = 1) -> Packet | None:
        """The next frame, or from a saturated source a train of them. None if none is waiting."""
        if self.is_saturated:
            if self.left < train:
                return None
            self.left -= train
            offered = now
        else:
            self.admit(now)
            if not self.queue:
                return None
            offered = self.queue.popleft()
            self._reporter.left_source_queue(self.flow, offered, now, len(self.queue) + 1)
        number = self._next_number
        self._next_number += train
        frame = FrameId(self.flow.source, self.flow.destination, number)
        self._reporter.issued(frame, train, offered, now)
        return Packet((frame,), self._payloads.frames(number, train))

    def admit(self, now: int) -> None:
        """Queues what has been offered by now."""
        while self._arrivals is not None and self.left and self.upcoming <= now:
            if len(self.queue) < self._capacity:
                self.queue.append(int(self.upcoming))
            else:
                self._reporter.overflowed(self.flow, int(self.upcoming))
            self.left -= 1
            self.upcoming = next(self._arrivals, math.inf)
        if self.upcoming == math.inf:
            self.left = 0
