"""SimPy's environment, with time in whole symbols."""

from operator import attrgetter
from typing import Any

import simpy

_EVENTS_PER_TICK = 500_000


class TimeStandsStillError(Exception):
    pass


class Clock(simpy.Environment):
    # Read many times a frame; this way no Python call is made.
    now: Any = property(attrgetter("_now"))

    def run_through(self, time: int) -> None:
        """Processes every event up to `time`, those on that tick included."""
        queue, step = self._queue, self.step
        while True:
            began = self._now
            for _ in range(_EVENTS_PER_TICK):
                if not queue or queue[0][0] > time:
                    return
                step()
            if self._now == began:
                raise TimeStandsStillError
