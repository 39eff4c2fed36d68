"""The E step for clusters whose centres move from sample to sample.

`gains` is (senders, n) and `points` (senders, pairs). `pairs` and `noise` are as in `em`.
"""

import numpy as np

from wplnc_sim.learning.em import UNKNOWN, normalise_shares
from wplnc_sim.phy.fastmath import f32
from wplnc_sim.phy.loops import fill
from wplnc_sim.phy.tiles import TILE
from wplnc_sim.tools.arrays import Array, Floats, Samples
from wplnc_sim.tools.jit import inlined, kernel

# The rows of the room that a tile is worked in.
_REAL = 2
_IMAG = 3
_ROOM_ROWS = 4


@kernel
def expect(
    samples: Samples,
    pairs: Array,
    points: Array,
    noise: Array,
    gains: Array,
    pulls: Array,
    stiffness: Array,
    posteriors: Floats,
) -> tuple[float, float]:
    """Returns the log-likelihood, and the samples' scatter over that which `noise` expects.

    `pulls` (senders, n) gets the likelihood's slope by each gain, and `stiffness` (senders,) its
    mean curvature. `posteriors` (pairs, n) is filled unless it is empty.
    """
    senders, count = points.shape
    components = noise.shape[1]
    width = min(TILE, samples.size)
    room = np.empty((_ROOM_ROWS, width), f32)
    axes = np.empty((senders + 1, 2, width), f32)
    forces = np.empty((senders, 2, width), f32)
    shares = np.empty((count * components, width), f32)
    fill(stiffness, 0.0)
    fill(posteriors, f32(0))
    likelihood = 0.0
    scatter = f32(0)
    for start in range(0, samples.size, TILE):
        n = min(TILE, samples.size - start)
        known = pairs[start:]
        for i in range(n):
            axes[senders, 0, i] = samples[start + i].real
            axes[senders, 1, i] = samples[start + i].imag
            for sender in range(senders):
                axes[sender, 0, i] = gains[sender, start + i].real
                axes[sender, 1, i] = gains[sender, start + i].imag
        for row in range(len(shares)):
            pair = row // components
            k = row % components
            _offsets(axes, points, pair, noise[0, k], noise[1, k], room, n)
            sharp = f32(1 / noise[2, k])
            prior = f32(np.log(noise[3, k] / noise[2, k]))
            for i in range(n):
                distance = room[_REAL, i] ** 2 + room[_IMAG, i] ** 2
                is_possible = (known[i] == UNKNOWN) | (known[i] == pair)
                shares[row, i] = prior - distance * sharp if is_possible else f32(-1e30)
        likelihood += normalise_shares(shares, room, n)
        fill(forces, f32(0))
        for row in range(len(shares)):
            pair = row // components
            k = row % components
            _offsets(axes, points, pair, noise[0, k], noise[1, k], room, n)
            sharp = f32(1 / noise[2, k])
            mass = spread = f32(0)
            for i in range(n):
                share = shares[row, i]
                mass += share
                spread += share * sharp * (room[_REAL, i] ** 2 + room[_IMAG, i] ** 2)
                room[_REAL, i] *= share
                room[_IMAG, i] *= share
            scatter += spread
            for sender in range(senders):
                point = points[sender, pair]
                stiffness[sender] += mass * (point.real**2 + point.imag**2) * sharp / samples.size
                real = f32(point.real) * sharp
                imag = f32(point.imag) * sharp
                for i in range(n):
                    forces[sender, 0, i] += room[_REAL, i] * real + room[_IMAG, i] * imag
                    forces[sender, 1, i] += room[_IMAG, i] * real - room[_REAL, i] * imag
            for i in range(n if posteriors.size else 0):
                posteriors[pair, start + i] += shares[row, i]
        for sender in range(senders):
            for i in range(n):
                pulls[sender, start + i] = complex(forces[sender, 0, i], forces[sender, 1, i])
    return likelihood, float(scatter) / samples.size


@inlined
def _offsets(
    axes: Floats, points: Array, pair: int, mean_real: float, mean_imag: float, room: Floats, n: int
) -> None:
    """Of the samples, which are the last of `axes`, from one component of one pair's cluster."""
    senders = len(points)
    for i in range(n):
        room[_REAL, i] = axes[senders, 0, i] - f32(mean_real)
        room[_IMAG, i] = axes[senders, 1, i] - f32(mean_imag)
    for sender in range(senders):
        real = f32(points[sender, pair].real)
        imag = f32(points[sender, pair].imag)
        for i in range(n):
            room[_REAL, i] -= axes[sender, 0, i] * real - axes[sender, 1, i] * imag
            room[_IMAG, i] -= axes[sender, 0, i] * imag + axes[sender, 1, i] * real
