"""The ratio of two detectors' errors on the same samples, and its interval.

In each sampling unit one makes a errors and the other b. At the true ratio r, a - r b has mean 0,
and the errors that both make cancel in it. The interval holds each r that Student's test does not
reject, as Fieller's does. As in Wilson's interval, the variance grows by that of the errors that r
supposes to have been missed; they come in bursts whose size the skew of a - r b shows.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from wplnc_sim.stats.intervals import FEWEST_UNITS, Interval
from wplnc_sim.tools.arrays import Array

_POWERS = [(i, j) for i in range(4) for j in range(4 - i)]
# A run that has missed the largest bursts also shows too little skew.
_SKEW_MARGIN = 2
# An interval that reaches further says nothing.
_LARGEST_RATIO = 1e15


class PairedErrors:
    """Sums of a^i b^j over independent units, by the name `ij`. They add up over runs."""

    def __init__(self, sums: Mapping[str, float]) -> None:
        self.sums = sums

    @classmethod
    def of(cls, a: Array, b: Array) -> "PairedErrors":
        return cls({f"{i}{j}": float(np.sum(a**i * b**j)) for i, j in _POWERS})

    @property
    def ratio(self) -> float | None:
        return self.sums["10"] / self.sums["01"] if self.sums["01"] else None

    def _power_sum(self, power: int, ratio: float) -> float:
        """Of a - ratio * b."""
        return sum(
            math.comb(power, j) * (-ratio) ** j * self.sums[f"{power - j}{j}"]
            for j in range(power + 1)
        )

    def interval(self, confidence: float = 0.95) -> Interval | None:
        """None with too few units, or if b has too few errors to bound the ratio."""
        from scipy.special import stdtrit

        units = self.sums["00"]
        seen = self.ratio
        if units < FEWEST_UNITS or seen is None:
            return None
        quantile = float(stdtrit(units - 1, (1 + confidence) / 2))
        # With less scatter than one error's, the third power is only rounding.
        skew = _SKEW_MARGIN * self._power_sum(3, seen) / max(self._power_sum(2, seen), 1)

        def is_plausible(ratio: float) -> bool:
            excess = self._power_sum(1, ratio)
            scatter = max(self._power_sum(2, ratio) - excess**2 / units, 0) * units / (units - 1)
            burst = max(skew, 1) if ratio > seen else max(-skew, ratio)
            return excess**2 <= quantile**2 * (scatter + burst * abs(excess))

        if is_plausible(_LARGEST_RATIO):
            return None
        return _edge(is_plausible, seen, 0), _edge(is_plausible, seen, _LARGEST_RATIO)


def _edge(is_inside: Callable[[float], bool], inside: float, outside: float) -> float:
    """By bisection."""
    while not math.isclose(inside, outside, rel_tol=1e-12, abs_tol=1e-18):
        middle = (inside + outside) / 2
        if is_inside(middle):
            inside = middle
        else:
            outside = middle
    return inside
