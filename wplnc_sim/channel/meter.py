"""What radios have spent, and how many frames have passed through them. Times are in symbols."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wplnc_sim.channel.link import Span
from wplnc_sim.tools.arrays import Array

_LOG_LENGTH = 2**13
_COLUMNS = 6


@dataclass(slots=True)
class Meter:
    """One radio's counts, from the end of the warm-up to the end of the run."""

    number: int
    """Its place among all `Meters`."""
    outages: Sequence[Span] = ()
    """Those of its node."""
    airtime: int = 0
    energy: float = 0.0
    """In symbols of power 1."""
    frames_sent: int = 0
    frames_received: int = 0
    last_received: int = -1

    def time_up(self, start: int, end: int) -> int:
        """Returns how much of that time lies in no outage."""
        up = 0
        for down, back in sorted(self.outages):
            up += max(min(down, end) - start, 0)
            start = max(start, back)
        return up + max(end - start, 0)


class Meters:
    """All radios'. Transmissions are logged as they begin, and added up in bulk, which is faster.

    One that lies partly outside the counted time, or partly in an outage, costs in proportion.
    """

    def __init__(self) -> None:
        self.counted_from = 0
        self.pilot_symbols = 0
        """For how long the pilots of any transmission have been on the air."""
        self._pilots_until = 0
        self._meters: list[Meter] = []
        self._numbers: list[int] = []
        """For each transmission: its meter's number, start, end, rows, pilots and frames."""
        self._powers: list[float] = []
        self._longest_log = _LOG_LENGTH

    def new(self) -> Meter:
        self._meters.append(Meter(len(self._meters)))
        return self._meters[-1]

    def add_sent(
        self, meter: Meter, start: int, end: int, rows: int, power: float, pilots: int, frames: int
    ) -> None:
        """Logs a batch, whose times are those of its first row. `power` is its rows' sum.

        None may begin before one that is already in the log.
        """
        self._numbers += meter.number, start, end, rows, pilots, frames
        self._powers.append(power)

    def add_received(self, meter: Meter, start: int, frames: int) -> None:
        # A behaviour may take two receptions of the same time.
        if start >= self.counted_from and start != meter.last_received:
            meter.last_received = start
            meter.frames_received += frames

    def is_log_full(self) -> bool:
        return len(self._powers) > self._longest_log

    def flush(self, time: int, has_run_ended: bool = False) -> None:
        """Adds up what was sent before a time that the run is known to reach."""
        table = np.array(self._numbers, np.int64).reshape(-1, _COLUMNS).T
        _, starts, ends, *_ = table
        is_due = starts < time if has_run_ended else np.maximum.accumulate(ends) <= time
        count = int(is_due.sum())
        if count:
            self._add_up(table[:, :count], np.array(self._powers[:count]), time)
        del self._numbers[: _COLUMNS * count], self._powers[:count]
        self._longest_log = 2 * len(self._powers) + _LOG_LENGTH

    def _add_up(self, table: Array, powers: Array, until: int) -> None:
        numbers, starts, ends, rows, pilots, frames = table
        covered = np.maximum.accumulate(np.append(self._pilots_until, starts + pilots))
        self.pilot_symbols += int(rows @ np.minimum(np.diff(covered), pilots))
        self._pilots_until = int(covered[-1])
        frames = frames * (starts >= self.counted_from)
        starts, ends = np.maximum(starts, self.counted_from), np.minimum(ends, until)
        symbols = np.maximum(ends - starts, 0)
        with_outages = [meter.number for meter in self._meters if meter.outages]
        for place in np.flatnonzero(np.isin(numbers, with_outages)) if with_outages else ():
            symbols[place] = self._meters[numbers[place]].time_up(starts[place], ends[place])
        columns = (rows * symbols, symbols * powers, frames)
        sums = (np.bincount(numbers, column).tolist() for column in columns)
        for meter, airtime, energy, sent in zip(self._meters, *sums, strict=False):
            meter.airtime += int(airtime)
            meter.energy += energy
            meter.frames_sent += int(sent)
