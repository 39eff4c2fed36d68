"""How good a link is on average, as far as a plan made before the run can tell."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

NEGLIGIBLE_RISK = 1e-9
_WORST_RISK = 50.0
_SQUARED_SINES = np.sin((np.arange(32) + 0.5) * np.pi / 64) ** 2


class Quality(NamedTuple):
    snr: float
    """The mean received power over the noise."""
    k_factor: float
    """Steady over scattered power: 0 under Rayleigh fading, and infinite with no fading."""
    margin: float
    """The squared distance from a point of the constellation to its nearest decision boundary."""

    def risk(self, interference: float = 0.0) -> float:
        """The chance p of crossing that boundary, as -ln(1 - 2p) / 2, which adds up over hops.

        `interference` is a power over the noise, and is taken to act as more noise.
        """
        return _risk(self.margin * self.snr / (1 + interference), self.k_factor)


@lru_cache(maxsize=1024)
def _risk(snr: float, k_factor: float) -> float:
    """By Craig's form of the Gaussian tail, averaged over Rician fading."""
    exponents = snr / _SQUARED_SINES
    if math.isinf(k_factor):
        tails = np.exp(-exponents)
    else:
        spread = 1 + k_factor + exponents
        tails = (1 + k_factor) / spread * np.exp(-k_factor * exponents / spread)
    twice_the_chance = float(tails.mean())
    return -math.log1p(-twice_the_chance) / 2 if twice_the_chance < 1 else _WORST_RISK
