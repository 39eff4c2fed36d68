"""How far a frame's samples lie from where a receiver expects them.

Whatever the model leaves out, such as drift since the pilots, distortion or interference, acts as
noise. A decoder that is told of less noise than that trusts wrong symbols, and does worse the
higher the SNR is.
"""

import math

import numpy as np

from wplnc_sim.phy.decisions import Channel
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

_MOST_SAMPLES = 256
# Standard deviations of a mean square: by chance, Gaussian noise does not get this far.
_BEYOND_CHANCE = 6


def at_least_as_noisy_as_seen(channel: Channel, samples: Samples, points: Array) -> Channel:
    """For a channel whose noise is known well: it is raised only on clear evidence."""
    seen = scatter(samples, points, channel.gains)
    margin = _BEYOND_CHANCE / math.sqrt(min(len(samples), _MOST_SAMPLES / 2))
    return Channel(channel.gains, seen) if seen > channel.noise * (1 + margin) else channel


@kernel
def scatter(samples: Samples, points: Array, gains: Array) -> float:
    """The mean squared distance to the nearest centre, over samples from all along the frame.

    `points` is (senders, pairs), and `gains` (senders, 1) or (senders, samples).
    """
    step = -(-samples.size // _MOST_SAMPLES)
    senders, pairs = points.shape
    centres = np.empty(pairs, np.complex128)
    total = 0.0
    count = 0
    for i in range(0, samples.size, step):
        if i < gains.shape[1]:
            for pair in range(pairs):
                centres[pair] = 0
                for sender in range(senders):
                    centres[pair] += gains[sender, i] * points[sender, pair]
        nearest = np.inf
        for pair in range(pairs):
            offset = samples[i] - centres[pair]
            nearest = min(nearest, offset.real**2 + offset.imag**2)
        total += nearest
        count += 1
    return total / count
