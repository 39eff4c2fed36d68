"""The agreed known symbols, and the channel estimate that a receiver takes from them."""

from functools import lru_cache

import numpy as np

from wplnc_sim.arrays import Array, Samples, Symbols
from wplnc_sim.jit import kernel
from wplnc_sim.phy.constellation import Constellation

# Samples are float32: a residual below this share of the signal is rounding, not noise.
NOISE_FLOOR = 1e-13


def known_symbols(constellation: Constellation, count: int) -> Symbols:
    """(2, count): one row for each of two senders that transmit together.

    The rows run through every symbol pair before they repeat, so that a learned detector sees
    them all, in an order that keeps the rows nearly orthogonal at any length.
    """
    cycle = _cycle(constellation)
    return np.ascontiguousarray(cycle[:, np.arange(count) % cycle.shape[1]])


@lru_cache(maxsize=8)
def _cycle(constellation: Constellation) -> Symbols:
    size, points = constellation.size, constellation.points
    first, second = np.indices((size, size)).reshape(2, -1)
    products = points[first] * points[second].conj()
    penalty = np.zeros(size * size)
    correlation = 0j
    order = []
    for _ in range(size * size):
        pair = np.argmin(np.round(np.abs(correlation + products) ** 2 + penalty, 9))
        order.append(pair)
        correlation += products[pair]
        # Nudges each sender through all of its own symbols too.
        penalty += 0.5 * (first == first[pair]) + 0.5 * (second == second[pair])
        penalty[pair] = np.inf
    return np.array([first[order], second[order]], np.uint8)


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
