"""Intervals for an error rate whose errors come in bursts.

The interval is Clopper and Pearson's, on the number of independent trials that would give the
variance seen between sampling units. Where each unit is all right or all wrong, it is exact.
"""

import math
from typing import NamedTuple

import numpy as np

from wplnc_sim.tools.arrays import Array

FEWEST_UNITS = 10

Interval = tuple[float, float]


class Moments(NamedTuple):
    """Sums over independent sampling units, each with some errors in some trials."""

    units: int = 0
    errors: int = 0
    trials: int = 0
    errors_squared: float = 0.0
    errors_by_trials: float = 0.0
    trials_squared: float = 0.0
    most_errors: int = 0
    chances: float = 0.0
    """Independent chances for a burst to have shown itself. Bounds a rate of zero."""

    @classmethod
    def of(cls, errors: Array, trials: Array) -> "Moments":
        e = errors[trials > 0].astype(float)
        t = trials[trials > 0].astype(float)
        squares = (float((a * b).sum()) for a, b in ((e, e), (e, t), (t, t)))
        sums = (len(e), int(e.sum()), int(t.sum()), *squares, int(e.max(initial=0)), len(e))
        return cls._make(sums)

    def merge(self, other: "Moments") -> "Moments":
        sums = Moments._make(mine + theirs for mine, theirs in zip(self, other, strict=True))
        return sums._replace(most_errors=max(self.most_errors, other.most_errors))

    @property
    def rate(self) -> float | None:
        return self.errors / self.trials if self.trials else None

    @property
    def scatter(self) -> float:
        """The variance of the number of errors, as the differences between units show it."""
        rate = self.rate or 0
        return (
            self.errors_squared - 2 * rate * self.errors_by_trials + rate**2 * self.trials_squared
        )

    def allowing_for(self, burst: float, variance: float = 0) -> "Moments":
        """Raised to a burst's size and a variance that a model knows of, and the units may miss."""
        if not (self.units and (burst or variance)):
            return self
        return self._replace(
            errors_squared=self.errors_squared + max(variance - self.scatter, 0),
            most_errors=max(self.most_errors, math.ceil(self.errors / self.units + burst)),
            chances=min(self.chances, max(self.trials / max(burst, 1), 1)),
        )

    def interval(self, confidence: float = 0.95) -> Interval | None:
        """None if there are too few units to say anything."""
        from scipy.special import betaincinv, ndtri, stdtrit

        if self.units < FEWEST_UNITS:
            return None
        tail = (1 - confidence) / 2
        errors = self.errors
        trials = self.trials
        rate = self.errors / self.trials
        if errors in (0, trials):
            unseen = float(-np.expm1(np.log(tail) / self.chances))
            return (0.0, unseen) if errors == 0 else (1 - unseen, 1.0)
        variance = self.scatter
        if self.errors_squared != self.errors_by_trials:
            # The variance is an estimate too.
            widening = stdtrit(self.units - 1, 1 - tail) / ndtri(1 - tail)
            variance *= widening**2 * self.units / (self.units - 1)
        burst = max(variance / (errors * (1 - rate)), 1.0)
        low = betaincinv(errors / burst, (trials - errors) / burst + 1, tail)
        # Clopper and Pearson allow for one more error. Allow for one more of the worst bursts.
        extra = max(burst, self.most_errors - errors / self.units)
        burst = (errors * burst + extra**2) / (errors + extra)
        high = betaincinv((errors + extra) / burst, (trials - errors) / burst, 1 - tail)
        return float(low), float(high)
