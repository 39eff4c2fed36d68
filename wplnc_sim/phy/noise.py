"""Complex Gaussian noise of total variance 1, by the Box-Muller transform.

Each sample takes 64 random bits: 40 for the radius, so that either axis reaches 7.5 standard
deviations, and 24 for the angle.
"""

import math

import numpy as np

from wplnc_sim.arrays import Array, Samples
from wplnc_sim.jit import kernel
from wplnc_sim.phy.fastmath import f32, log_positive, sin_cos_small

_ANGLE_STEP = f32(math.pi / 2 / 2**22)


def complex_noise(rng: np.random.Generator, count: int) -> Samples:
    return noise_from_bits(rng.bit_generator.random_raw(count))


def noise_from_bits(words: Array) -> Samples:
    """Turns uint64 words into one sample each, in place."""
    _box_muller(words)
    return words.view(np.complex64)


@kernel
def _box_muller(words: Array) -> None:
    for i in range(words.size):
        high = np.uint32(words[i] >> np.uint64(32))
        low = np.uint32(words[i])
        coarse = f32(np.int32(high >> 8))
        fine = f32(np.int32(((high & 255) << 8) | (low >> 24))) + f32(0.5)
        uniform = coarse * f32(2.0**-24) + fine * f32(2.0**-40)
        radius = np.sqrt(abs(log_positive(uniform)))
        angle = (f32(np.int32(low & (2**22 - 1))) - f32(2**21 - 0.5)) * _ANGLE_STEP
        sine, cosine = sin_cos_small(angle)
        # Two more bits carry that quarter of the circle to the other three.
        radius = -radius if low & 2**22 else radius
        real = f32(radius * (sine if low & 2**23 else cosine)).view(np.uint32)
        imag = f32(radius * (cosine if low & 2**23 else sine)).view(np.uint32)
        words[i] = np.uint64(real) | (np.uint64(imag) << np.uint64(32))
