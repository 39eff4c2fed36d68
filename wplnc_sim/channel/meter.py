"""What one radio has spent, and how many frames have passed through it."""

from collections.abc import Sequence
from dataclasses import dataclass

from wplnc_sim.channel.link import Span


@dataclass(slots=True)
class PilotTime:
    """For how many `symbols` the pilots of any radio have been on the air, and `until` when."""

    symbols: int = 0
    until: int = 0


class Meter:
    """Counts from the end of the warm-up to the end of the run. Times are in symbols.

    A transmission that lies partly outside that time, or partly in an outage, costs in proportion.
    """

    def __init__(self, pilot_time: PilotTime) -> None:
        self.counted_from = 0
        self.outages: Sequence[Span] = ()
        """Those of its node."""
        self.airtime = 0
        self.energy = 0.0
        """In symbols of power 1."""
        self.frames_sent = 0
        self.frames_received = 0
        self._last_sent = (0, 0, 0.0)
        """The start, the end and the power of the only one that can outlast the run."""
        self._last_received = -1
        self._pilot_time = pilot_time

    def time_up(self, start: int, end: int) -> int:
        """Returns how much of that time lies in no outage."""
        up = 0
        for down, back in sorted(self.outages):
            up += max(min(down, end) - start, 0)
            start = max(start, back)
        return up + max(end - start, 0)

    def add_sent(
        self, start: int, end: int, rows: int, power: float, pilots: int, frames: int
    ) -> None:
        """Counts a batch, whose times are those of its first row. `power` is its rows' sum."""
        shared = self._pilot_time
        if pilots and (fresh := start + pilots - shared.until) > 0:
            shared.symbols += rows * (fresh if fresh < pilots else pilots)
            shared.until += fresh
        if start < self.counted_from:
            start = min(self.counted_from, end)
        else:
            self.frames_sent += frames
        symbols = self.time_up(start, end) if self.outages else end - start
        self.airtime += rows * symbols
        self.energy += symbols * power
        self._last_sent = (start, end, power / rows)

    def add_received(self, start: int, frames: int) -> None:
        # A behaviour may take two receptions of the same time.
        if start >= self.counted_from and start != self._last_received:
            self._last_received = start
            self.frames_received += frames

    def close(self, run_end: int) -> None:
        """Takes off what was still to be sent when the run ended."""
        start, end, power = self._last_sent
        excess = self.time_up(max(start, run_end), end)
        self.airtime -= excess
        self.energy -= excess * power
