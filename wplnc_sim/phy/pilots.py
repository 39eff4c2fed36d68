"""The agreed known symbols, and the channel estimate that a receiver takes from them."""

from functools import lru_cache

import numpy as np

from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.tools.arrays import Array, Samples, Symbols
from wplnc_sim.tools.jit import kernel

# Samples are float32: a residual below this share of the signal is rounding, not noise.
NOISE_FLOOR = 1e-13
# Pairs among which the next known one is chosen: all of them, up to 16 points.
_CANDIDATES = 256
_ENERGY_WEIGHT = 2.0


def known_symbols(constellation: Constellation, count: int) -> Symbols:
    """(2, count): one row for each of two senders that transmit together.

    The rows run through every symbol pair before they repeat, so that a learned detector sees
    them all. At any length they are nearly orthogonal, and each has about unit mean energy.
    """
    cycle = _start_of_cycle(constellation, min(count, constellation.size**2))
    return np.ascontiguousarray(cycle[:, np.arange(count) % max(cycle.shape[1], 1)])


@lru_cache(maxsize=32)
def _start_of_cycle(constellation: Constellation, count: int) -> Symbols:
    """Takes one pair after another, each time the candidate that leaves the best sequence."""
    size = constellation.size
    points = constellation.points
    surplus_energy = np.abs(points) ** 2 - 1
    waiting = _scattered_pairs(size)
    first, second = np.divmod(np.sort(waiting[:_CANDIDATES]), size)
    is_spent = np.zeros(len(first), bool)
    uses = np.zeros((2, size))
    surplus = np.zeros(2)
    correlation = 0j
    chosen = np.empty((2, count), np.uint8)
    for step in range(count):
        products = points[first] * points[second].conj()
        cost = np.abs(correlation + products) ** 2
        for row, symbols in enumerate((first, second)):
            # Without this, the points nearest to zero would come first: they correlate least.
            cost += _ENERGY_WEIGHT * (surplus[row] + surplus_energy[symbols]) ** 2
            # Nudges each sender through all of its own symbols too.
            cost += 0.5 * uses[row, symbols]
        cost[is_spent] = np.inf
        best = np.argmin(np.round(cost, 9))
        chosen[:, step] = first[best], second[best]
        correlation += products[best]
        surplus += surplus_energy[chosen[:, step]]
        uses[(0, 1), chosen[:, step]] += 1
        if step + _CANDIDATES < len(waiting):
            first[best], second[best] = divmod(waiting[step + _CANDIDATES], size)
        else:
            is_spent[best] = True
    return chosen


def _scattered_pairs(size: int) -> Array:
    """Every pair once, in rounds in which each sender has each of its symbols once."""
    rounds, first = np.divmod(np.arange(size * size), size)
    # An odd multiple of the triangular numbers is a permutation modulo a power of two.
    second = (37 * (first * (first + 1) // 2) + 11 * rounds) % size
    return np.asarray(first * size + second)


class GainEstimator:
    """Least squares for one complex gain a sender, from the points (senders, n) they sent."""

    def __init__(self, sent: Array) -> None:
        self._sent = np.ascontiguousarray(sent)
        self._inverse = np.ascontiguousarray(np.linalg.pinv(sent))
        self.spare_samples: int = sent.shape[1] - sent.shape[0]

    def gains(self, samples: Samples) -> Array:
        return self.estimate(samples)[0][:, 0]

    def estimate(self, samples: Samples) -> tuple[Array, float, float]:
        """The gains (senders, 1), the unbiased noise variance, and the least that can be told."""
        gains = np.empty((len(self._sent), 1), complex)
        residual, power = _least_squares(samples, self._sent, self._inverse, gains)
        return gains, residual / max(self.spare_samples, 1), NOISE_FLOOR * (1 + power)


@kernel
def _least_squares(
    samples: Samples, sent: Array, inverse: Array, gains: Array
) -> tuple[float, float]:
    residual = power = 0.0
    for sender in range(len(sent)):
        gain = 0j
        for i in range(samples.size):
            gain += samples[i] * inverse[i, sender]
        gains[sender, 0] = gain
        power += abs(gain) ** 2
    for i in range(samples.size):
        left = complex(samples[i])
        for sender in range(len(sent)):
            left -= gains[sender, 0] * sent[sender, i]
        residual += left.real**2 + left.imag**2
    return residual, power


def separable(sent: Array) -> bool:
    """Whether these points (senders, n) determine every sender's gain."""
    return sent.shape[1] >= len(sent) and bool(np.linalg.matrix_rank(sent, 1e-6) == len(sent))
