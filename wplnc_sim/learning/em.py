"""The compiled inner loops of expectation-maximisation over clusters in the complex plane.

A cluster belongs to a symbol pair. Around its centre lies the noise, itself a mixture of round
Gaussians: `noise` is (4, components), holding their means' I and Q, variances and weights.
"""

import numpy as np

from wplnc_sim.phy.fastmath import exp_negative, f32, log_positive
from wplnc_sim.phy.loops import fill
from wplnc_sim.phy.tiles import TILE, column_maxima, split_axes
from wplnc_sim.tools.arrays import Array, Floats, Samples
from wplnc_sim.tools.jit import kernel

UNKNOWN = -1
_UNIT_GAIN = np.ones(1, complex)


@kernel
def _responsibilities(
    y: Floats, pairs: Array, centres: Array, noise: Array, shares: Floats, work: Floats, n: int
) -> float:
    """Fills (pairs * components, n) with posteriors and returns the log-likelihood."""
    components = noise.shape[1]
    for pair in range(centres.size):
        for k in range(components):
            real = f32(centres[pair].real + noise[0, k])
            imag = f32(centres[pair].imag + noise[1, k])
            sharp = f32(1 / noise[2, k])
            prior = f32(np.log(noise[3, k] / noise[2, k]))
            row = pair * components + k
            for i in range(n):
                dx = y[0, i] - real
                dy = y[1, i] - imag
                possible = (pairs[i] == UNKNOWN) | (pairs[i] == pair)
                shares[row, i] = prior - (dx * dx + dy * dy) * sharp if possible else f32(-1e30)
    return normalise_shares(shares, work, n)


@kernel
def normalise_shares(shares: Floats, work: Floats, n: int) -> float:
    """Turns each column's log-densities into posteriors, and returns their log-likelihood."""
    top = work[0]
    sums = work[1]
    column_maxima(shares, top, n)
    for i in range(n):
        sums[i] = 0
    for row in range(shares.shape[0]):
        for i in range(n):
            shares[row, i] = exp_negative(shares[row, i] - top[i])
            sums[i] += shares[row, i]
    likelihood = f32(0)
    for i in range(n):
        likelihood += top[i] + log_positive(sums[i])
        sums[i] = f32(1) / sums[i]
    for row in range(shares.shape[0]):
        for i in range(n):
            shares[row, i] *= sums[i]
    return float(likelihood)


@kernel
def _expect(samples: Samples, pairs: Array, centres: Array, noise: Array, sums: Array) -> float:
    components = noise.shape[1]
    y = np.empty((2, TILE), f32)
    work = np.empty((2, TILE), f32)
    shares = np.empty((centres.size * components, TILE), f32)
    fill(sums, 0.0)
    likelihood = 0.0
    for start in range(0, samples.size, TILE):
        n = min(TILE, samples.size - start)
        split_axes(samples[start:], y, n)
        likelihood += _responsibilities(y, pairs[start:], centres, noise, shares, work, n)
        for row in range(shares.shape[0]):
            pair = row // components
            k = row % components
            real = f32(centres[pair].real)
            imag = f32(centres[pair].imag)
            mass = along = across = spread = f32(0)
            for i in range(n):
                share = shares[row, i]
                dx = y[0, i] - real
                dy = y[1, i] - imag
                mass += share
                along += share * dx
                across += share * dy
                spread += share * (dx * dx + dy * dy)
            sums[pair, k, 0] += mass
            sums[pair, k, 1] += along
            sums[pair, k, 2] += across
            sums[pair, k, 3] += spread
    return likelihood


def expect(samples: Samples, pairs: Array, centres: Array, noise: Array, sums: Array) -> float:
    """The E step. Returns the log-likelihood.

    `pairs` (int32) holds each sample's pair, or UNKNOWN. `sums` (pairs, components, 4) gets the
    posterior-weighted sums of 1, and of the I, Q and squared length of the offset from the
    cluster's centre.
    """
    # As one sender with a gain that may not move, so that the E step is compiled only once.
    likelihood, _, _ = _iterate(samples, pairs, centres[None], noise, _UNIT_GAIN, 0, sums)
    return likelihood


def fit_gains(
    samples: Samples, pairs: Array, points: Array, noise: Array, gains: Array, most: int
) -> tuple[float, float, int]:
    """Moves `gains` until the likelihood stops rising.

    Returns the likelihood, the mean squared offset from the centres, and the iterations taken.
    """
    sums = np.empty((points.shape[1], noise.shape[1], 4))
    return _iterate(samples, pairs, points, noise, gains, most, sums)


@kernel
def _iterate(
    samples: Samples,
    pairs: Array,
    points: Array,
    noise: Array,
    gains: Array,
    most: int,
    sums: Array,
) -> tuple[float, float, int]:
    """Takes at least one E step, and at most `most` M steps."""
    senders, count = points.shape
    centres = np.empty(count, np.complex128)
    pull = np.empty(count, np.complex128)
    mass = np.empty(count)
    iteration = 0
    while True:
        for pair in range(count):
            centres[pair] = 0
            for sender in range(senders):
                centres[pair] += gains[sender] * points[sender, pair]
        likelihood = _expect(samples, pairs, centres, noise, sums)
        if not most:
            break
        iteration += 1
        for pair in range(count):
            mass[pair] = 0
            pull[pair] = 0
            for k in range(noise.shape[1]):
                share = sums[pair, k, 0]
                offset = complex(sums[pair, k, 1], sums[pair, k, 2])
                mass[pair] += share / noise[2, k]
                pull[pair] += (offset - share * complex(noise[0, k], noise[1, k])) / noise[2, k]
        # Weighted least squares, a sender at a time.
        rise = 0.0
        for sender in range(senders):
            force = 0j
            stiffness = 0.0
            for pair in range(count):
                force += pull[pair] * points[sender, pair].conjugate()
                stiffness += mass[pair] * abs(points[sender, pair]) ** 2
            move = force / stiffness
            gains[sender] += move
            rise += abs(move) ** 2 * stiffness
            for pair in range(count):
                pull[pair] -= mass[pair] * move * points[sender, pair]
        if rise < 0.05 or iteration == most:
            break
    spread = 0.0
    for pair in range(count):
        for k in range(noise.shape[1]):
            spread += sums[pair, k, 3]
    return likelihood, spread / samples.size, iteration


@kernel
def posteriors(samples: Samples, centres: Array, noise: Array, out: Floats) -> None:
    """Fills (pairs, n) with the probability of each pair."""
    components = noise.shape[1]
    y = np.empty((2, TILE), f32)
    work = np.empty((2, TILE), f32)
    shares = np.empty((centres.size * components, TILE), f32)
    unknown = np.empty(TILE, np.int32)
    fill(unknown, UNKNOWN)
    fill(out, f32(0))
    for start in range(0, samples.size, TILE):
        n = min(TILE, samples.size - start)
        split_axes(samples[start:], y, n)
        _responsibilities(y, unknown, centres, noise, shares, work, n)
        for row in range(shares.shape[0]):
            target = out[row // components, start:]
            for i in range(n):
                target[i] += shares[row, i]
