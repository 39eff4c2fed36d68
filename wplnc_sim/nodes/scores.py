"""The counts of a run. Rows are logged one at a time and added up in bulk, which is faster."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from wplnc_sim.arrays import Array
from wplnc_sim.stats.tally import Bins, Tally

SERIES_WINDOWS = 128


class Log:
    def __init__(self, width: int, add_up: Callable[..., None]) -> None:
        self._width, self._add_up = width, add_up
        self.rows: list[float] = []
        """One after another, flat: `log.rows += exchange, errors, ...`."""

    def flush(self) -> None:
        if self.rows:
            exchanges, *columns = np.array(self.rows, float).reshape(-1, self._width).T
            self.rows = []
            self._add_up(exchanges.astype(np.int64), *columns)


class FrameScore:
    """Of one flow, or of all. A row: exchange, bit errors, bits decoded (0 if lost), latency."""

    def __init__(self) -> None:
        self.log = Log(4, self._add_up)
        self.bits, self.frames = Tally(), Tally()
        self.series = Bins(2, SERIES_WINDOWS)
        self.latencies: Counter[int] = Counter()

    def _add_up(self, exchanges: Array, errors: Array, bits: Array, latencies: Array) -> None:
        lost = bits == 0
        self.bits.add(exchanges, errors, bits)
        self.frames.add(exchanges, lost | (errors > 0), np.ones_like(bits))
        self.series.add(exchanges, np.array([errors, bits]))
        self.latencies.update(latencies[~lost].tolist())


class DetectorScore:
    """A row: exchange, symbol errors, bit errors, retrainings, training loss (NaN if none)."""

    def __init__(self, symbols_per_frame: int, bits_per_frame: int) -> None:
        self.log = Log(5, self._add_up)
        self.symbols, self.bits = Tally(), Tally()
        self.series = Bins(5, SERIES_WINDOWS)
        """Symbol errors, symbols, retrainings, the sum of the losses and their count."""
        self._sizes = symbols_per_frame, bits_per_frame

    def _add_up(
        self, exchanges: Array, errors: Array, bit_errors: Array, retrained: Array, losses: Array
    ) -> None:
        symbols, bits = (np.full(len(errors), size) for size in self._sizes)
        self.symbols.add(exchanges, errors, symbols)
        self.bits.add(exchanges, bit_errors, bits)
        measured = np.isfinite(losses)
        columns = [errors, symbols, retrained, np.where(measured, losses, 0), measured]
        self.series.add(exchanges, np.array(columns))


class Metric:
    """A number that a behaviour records."""

    def __init__(self) -> None:
        self.count, self.sum, self.min, self.max = 0, 0.0, np.inf, -np.inf

    def add(self, value: float) -> None:
        self.count += 1
        self.sum += value
        self.min, self.max = min(self.min, value), max(self.max, value)
