"""Cuts a run into stretches that are independent. Idle time separates them, but is no trial."""

import numpy as np

from wplnc_sim.tools.arrays import Array

# Correlation under Clarke's spectrum dies slowly, so batches are as long as the run allows.
MOST_BATCHES = 20
_OCTAVES = 64


class Gaps:
    """The distances between the exchanges that held trials, counted and summed by octave."""

    def __init__(self) -> None:
        self._counts = np.zeros(_OCTAVES)
        self._sums = np.zeros(_OCTAVES)
        self._latest: Array = np.zeros(0, np.int64)

    def add(self, exchanges: Array) -> None:
        """They rise, from one call to the next too."""
        exchanges = np.concatenate([self._latest, exchanges])
        gaps = np.diff(exchanges)
        _, octaves = np.frexp(gaps)
        self._counts += np.bincount(octaves, minlength=_OCTAVES)
        self._sums += np.bincount(octaves, gaps, _OCTAVES)
        self._latest = exchanges[-1:]

    def stretches(self, memory: float) -> float:
        """How many independent draws the trials amount to.

        An exchange counts as one if the next comes `memory` or more later, else as that share.
        """
        gaps = self._counts.sum()
        if not gaps:
            return 0.0
        shares = np.minimum(self._sums / memory, self._counts).sum()
        # The last exchange has no gap, and counts like the average one.
        return float(shares * (gaps + 1) / gaps)


def batch_starts(is_busy: Array, memory: float, span: float) -> list[int]:
    """The first bin of each batch. `memory` and the run's `span` are in bins too."""
    busy = np.flatnonzero(is_busy).tolist()
    length = max(memory, min(len(busy), span) / MOST_BATCHES)
    starts = busy[:1]
    end = busy[0] + length
    for index in busy:
        if index + 1 > end and index > starts[-1]:
            starts.append(index)
            # Without a pause, a batch begins where the last ended, so rounding does not add up.
            end = max(end, index) + length
    is_last_cut_short = end > span + 0.5 and len(starts) > 1 and is_busy[starts[-1] - 1]
    if is_last_cut_short:
        starts.pop()
    batches = min(len(starts), MOST_BATCHES)
    return [starts[k * len(starts) // batches] for k in range(batches)]
