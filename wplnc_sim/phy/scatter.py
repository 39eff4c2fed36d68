"""How far a frame's samples lie from where a receiver expects them.

Whatever the model leaves out, such as drift since the pilots, distortion or interference, acts as
noise. A decoder that is told of less noise than that trusts wrong symbols, and does worse the
higher the SNR is.
"""

import math

import numpy as np

from wplnc_sim.phy.decisions import Channel
from wplnc_sim.phy.fastmath import f32, smaller
from wplnc_sim.phy.tiles import fixed_centre
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

_MOST_SAMPLES = 128
# Standard deviations of a mean square: by chance, Gaussian noise does not get this far.
_BEYOND_CHANCE = 6


def at_least_as_noisy_as_seen(channel: Channel, samples: Samples, points: Array) -> Channel:
    """For a channel whose noise is known well: it is raised only on clear evidence."""
    seen = scatter(samples, points, channel.gains)
    margin = _BEYOND_CHANCE / math.sqrt(min(len(samples), _MOST_SAMPLES // 2))
    return Channel(channel.gains, seen) if seen > channel.noise * (1 + margin) else channel


@kernel
def scatter(samples: Samples, points: Array, gains: Array) -> float:
    """The mean squared distance to the nearest centre, over samples from all along the frame.

    `points` is (senders, pairs), and `gains` (senders, 1) or (senders, samples).
    """
    step = -(-samples.size // _MOST_SAMPLES)
    count = -(-samples.size // step)
    senders, pairs = points.shape
    work = np.empty((3, count), f32)
    real, imag, nearest = work[0], work[1], work[2]
    for pair in range(pairs):
        # Steady gains give a pair one centre, so the samples need to be gathered only once.
        is_steady = gains.shape[1] == 1
        for i in range(0 if is_steady and pair else count):
            offset = complex(samples[i * step])
            for sender in range(0 if is_steady else senders):
                offset -= gains[sender, i * step] * points[sender, pair]
            real[i] = offset.real
            imag[i] = offset.imag
        centre = fixed_centre(gains, points, pair) if is_steady else np.complex64(0)
        for i in range(count):
            distance = (real[i] - centre.real) ** 2 + (imag[i] - centre.imag) ** 2
            nearest[i] = smaller(nearest[i], distance) if pair else distance
    total = f32(0)
    for i in range(count):
        total += nearest[i]
    return float(total) / count
