"""SimPy's environment, with time in whole symbols."""

from collections.abc import Generator
from typing import Any

import simpy

Steps = Generator[simpy.Event, Any, None]
"""A SimPy process: it yields what it waits for."""

_EVENTS_PER_TICK = 500_000


class TimeStandsStillError(Exception):
    pass


class Clock(simpy.Environment):
    now: int

    def run_through(self, time: int) -> None:
        """Processes every event up to `time`, those on that tick included."""
        while True:
            began = self.now
            for _ in range(_EVENTS_PER_TICK):
                if self.peek() > time:
                    return
                self.step()
            if self.now == began:
                raise TimeStandsStillError
