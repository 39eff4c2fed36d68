"""The counts of a run. They are logged as they come, and added up in bulk, which is faster."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wplnc_sim.metrics.errors import NO_ERRORS, NOT_COUNTED
from wplnc_sim.receiver.learner import Outcome
from wplnc_sim.stats.overflow import Walk
from wplnc_sim.stats.tally import Bins, Tally
from wplnc_sim.tools.arrays import Array

SERIES_WINDOWS = 128
_BINS_FOR_MEANS = 256
# What became of a frame: decoded and refused, delivered, dropped, or its drop was taken back.
ATTEMPT, DELIVERED, _DROPPED, _TAKEN_BACK = range(4)


class Timing(NamedTuple):
    """In symbols."""

    origin: int
    exchange: int
    counted_from: int
    """The end of the warm-up."""

    def exchanges(self, times: Array) -> Array:
        return np.asarray(np.maximum(times - self.origin, 0) // self.exchange, np.int64)

    def counted_exchanges(self, times: Array) -> Array:
        """The same, from the end of the training and the warm-up."""
        return self.exchanges(times - max(self.counted_from - self.origin, 0))

    def end_of_exchange(self, time: int) -> int:
        """Returns the first time, from that one on, at which an exchange ends."""
        return time + (self.origin - time) % self.exchange


class _Log:
    """Entries that wait to be added up. Each is a batch's (frames, 2) errors, and some numbers."""

    def __init__(self, numbers: int, timing: Timing) -> None:
        self.errors: list[Array] = []
        self.numbers: list[float] = []
        self._width = numbers
        self._period = timing.exchange

    def take(self) -> tuple[Array, Array, Array]:
        """A column for each frame: errors, numbers, and its time after its batch's first."""
        lengths = np.fromiter(map(len, self.errors), int)
        errors = np.concatenate([np.zeros((0, 2), int), *self.errors]).T
        numbers = np.array(self.numbers, float).reshape(-1, self._width)
        firsts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.errors = []
        self.numbers = []
        lags = (np.arange(len(firsts)) - firsts) * self._period
        numbers = np.repeat(numbers, lengths, axis=0).T
        is_counted = errors[0] != NOT_COUNTED
        if is_counted.all():
            return errors, numbers, lags
        return errors[:, is_counted], numbers[:, is_counted], lags[is_counted]


class FrameScore:
    """What became of the frames of one flow, or of all."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._log = _Log(4, timing)
        self.bits = Tally()
        self.frames = Tally()
        self.series = Bins(2, SERIES_WINDOWS)
        self.latencies: Counter[int] = Counter()
        self.good_bits = 0
        self.by_offer = Bins(3, _BINS_FOR_MEANS)
        """Summed latencies, the delivered frames, and the bits of the intact ones."""
        self.by_arrival = Bins(1, _BINS_FOR_MEANS)
        """The bits of intact frames. Both count exchanges from the end of the warm-up."""
        self.undetected_errors = 0
        self.age = Age(timing.counted_from)

    def add(self, errors: Array, offered: int, bits: int, outcome: int, now: int) -> None:
        """A decoding of `bits` in each frame of a batch, with its (frames, 2) errors."""
        self._log.errors.append(errors)
        self._log.numbers += offered, bits, outcome, now

    def drop(self, offered: int) -> None:
        self.add(NO_ERRORS, offered, 0, _DROPPED, offered)

    def take_back(self, offered: int) -> None:
        """Undoes a `drop`."""
        self.add(NO_ERRORS, offered, 0, _TAKEN_BACK, offered)

    def flush(self) -> Array:
        """Adds up what was logged, and returns it as a table for `add_up`."""
        if not self._log.errors:
            return np.zeros((5, 0))
        (_, errors), (offered, bits, outcomes, times), lags = self._log.take()
        table = np.array([offered + lags, errors, bits, outcomes, times + lags])
        self.add_up(table)
        return table

    def add_up(self, table: Array) -> None:
        """A column for each frame: when offered, bit errors, bits decoded, outcome, and when."""
        offered, errors, bits, outcomes, times = table
        good = (outcomes == DELIVERED) & (errors == 0)
        # By the time of arrival: a frame that was offered in the warm-up still uses later airtime.
        if (is_goodput := good & (times > self._timing.counted_from)).any():
            self.good_bits += int(bits[is_goodput].sum())
            arrivals = self._timing.counted_exchanges(times[is_goodput] - 1)
            self.by_arrival.add(arrivals, bits[None, is_goodput])
        self.age.add(offered[good], times[good])
        offered, errors, bits, outcomes, times = table[:, offered >= self._timing.counted_from]
        if not len(offered):
            return
        exchanges = self._timing.exchanges(offered)
        delivered = outcomes == DELIVERED
        self.bits.add(exchanges, errors, bits)
        wrong = delivered & (errors > 0)
        lost = (outcomes == _DROPPED).astype(int) - (outcomes == _TAKEN_BACK)
        self.frames.add(exchanges, wrong + lost, delivered + lost)
        self.series.add(exchanges, np.array([errors, bits]))
        if delivered.any():
            columns = np.array([times - offered, delivered, bits * ~wrong])[:, delivered]
            self.by_offer.add(self._timing.counted_exchanges(offered[delivered]), columns)
        latencies, frames = np.unique((times - offered)[delivered], return_counts=True)
        self.latencies.update(dict(zip(latencies.tolist(), frames.tolist(), strict=True)))
        self.undetected_errors += int(wrong.sum())


class Age:
    """Age of information: the time since the freshest frame that arrived intact was offered."""

    def __init__(self, counted_from: int) -> None:
        self._counted_from = counted_from
        self._latest: tuple[float, float] | None = None
        self._area = self._span = 0.0

    def add(self, offered: Array, arrived: Array) -> None:
        if self._latest is not None:
            offered = np.r_[self._latest[0], offered]
            arrived = np.r_[self._latest[1], arrived]
        if len(offered):
            freshest = np.maximum.accumulate(offered)
            edges = np.maximum(arrived, self._counted_from)
            spans = np.diff(edges)
            self._area += float((spans * (edges[:-1] + spans / 2 - freshest[:-1])).sum())
            self._span += float(spans.sum())
            self._latest = freshest[-1], arrived[-1]

    def integral(self, end: int) -> tuple[float, float]:
        """Returns the area under the age, and the time that it spans: first arrival to `end`."""
        if self._latest is not None and end > self._latest[1]:
            self.add(np.array([self._latest[0]]), np.array([end]))
        return self._area, self._span


class Level:
    """A queue's length, from how long each frame stood in it."""

    def __init__(self, timing: Timing) -> None:
        self._counted_from = timing.counted_from
        self.waited = self.longest = 0
        self.walk = Walk()
        self.longest_busy = 0
        """The longest time for which the queue was never empty."""
        self._busy_since = 0
        self._busy_until = 0

    def add(self, since: int, now: int, length: int, batch: int = 1) -> None:
        if now > since and now > self._counted_from:
            self.waited += batch * (now - max(since, self._counted_from))
            self.longest = max(self.longest, length)
            self.walk.add(length)
            if since > self._busy_until:
                self._busy_since = since
            self._busy_until = now
            self.longest_busy = max(self.longest_busy, now - self._busy_since)


class DetectorScore:
    """The errors of one detector at one relay, before any channel decoder."""

    def __init__(self, timing: Timing) -> None:
        self.symbols = Tally()
        self.bits = Tally()
        self.series = Bins(5, SERIES_WINDOWS)
        """Symbol errors, symbols, retrainings, the sum of the losses and their count."""
        self._log = _Log(5, timing)
        self._timing = timing

    def add(
        self, errors: Array, start: int, symbols: int, bits: int, outcomes: Sequence[Outcome]
    ) -> None:
        """Takes a batch's (frames, 2) errors, among so many each, and any learner's outcomes."""
        log = self._log
        if not outcomes:
            log.errors.append(errors)
            log.numbers += start, symbols, bits, False, math.nan
        for row, outcome in enumerate(outcomes):
            log.errors.append(errors[row : row + 1])
            time = start + row * self._timing.exchange
            log.numbers += time, symbols, bits, outcome.retrained, outcome.loss

    def flush(self) -> None:
        counts, (starts, *learning), lags = self._log.take()
        table = np.array([starts + lags, *counts, *learning])
        is_counted = table[0] >= self._timing.counted_from
        times, errors, bit_errors, symbols, bits, retrained, losses = table[:, is_counted]
        if not len(times):
            return
        exchanges = self._timing.exchanges(times)
        self.symbols.add(exchanges, errors, symbols)
        self.bits.add(exchanges, bit_errors, bits)
        measured = np.isfinite(losses)
        columns = [errors, symbols, retrained, np.where(measured, losses, 0), measured]
        self.series.add(exchanges, np.array(columns))


class Metric:
    """A number that a behaviour records."""

    def __init__(self) -> None:
        self.count = 0
        self.sum = 0.0
        self.min = np.inf
        self.max = -np.inf

    def add(self, value: float) -> None:
        self.count += 1
        self.sum += value
        self.min = min(self.min, value)
        self.max = max(self.max, value)
