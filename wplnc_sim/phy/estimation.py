"""Least-squares estimates of the senders' gains, from known symbols."""

import numpy as np

from wplnc_sim.phy.decisions import Channels
from wplnc_sim.phy.scatter import scatter
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

# Samples are float32: a residual below this share of the signal is rounding, not noise.
NOISE_FLOOR = 1e-13


class GainEstimator:
    """One complex gain for each sender, from the (senders, n) points that they sent."""

    def __init__(self, sent: Array) -> None:
        self._sent = np.ascontiguousarray(sent)
        self._inverse = np.ascontiguousarray(np.linalg.pinv(sent))

    def gains(self, samples: Samples) -> Array:
        """(senders,), from (n,) samples."""
        return np.asarray(samples @ self._inverse)

    def channels(self, train: Samples, length: int, points: Array) -> Channels:
        """For frames of `length` that begin with the known symbols, one in each row of `train`.

        The noise is the larger of what is left of the known symbols, and the scatter of the rest
        around the sums of `points`, (senders, pairs).
        """
        gains = np.empty((len(train), len(self._sent), 1), complex)
        noise = np.empty(len(train))
        _estimate(train, length, self._sent, self._inverse, points, gains, noise)
        return Channels(gains, noise)


@kernel
def _estimate(
    train: Samples,
    length: int,
    sent: Array,
    inverse: Array,
    points: Array,
    gains: Array,
    noise: Array,
) -> None:
    senders, known = sent.shape
    for row in range(train.shape[0]):
        samples = train[row]
        power = 1.0
        for sender in range(senders):
            gain = 0j
            for i in range(known):
                gain += samples[i] * inverse[i, sender]
            gains[row, sender, 0] = gain
            power += gain.real**2 + gain.imag**2
        residual = 0.0
        for i in range(known):
            left = complex(samples[i])
            for sender in range(senders):
                left -= gains[row, sender, 0] * sent[sender, i]
            residual += left.real**2 + left.imag**2
        noise[row] = max(residual / max(known - senders, 1), NOISE_FLOOR * power)
        if length > known:
            noise[row] = max(noise[row], scatter(samples[known:length], points, gains[row]))


def separable(sent: Array) -> bool:
    """Whether these points (senders, n) determine every sender's gain."""
    return sent.shape[1] >= len(sent) and bool(np.linalg.matrix_rank(sent, 1e-6) == len(sent))
