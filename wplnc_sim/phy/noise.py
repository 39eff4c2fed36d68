"""Complex Gaussian noise of total variance 1, by the Box-Muller transform.

Each sample takes 64 random bits: 40 for the radius, so that either axis reaches 7.5 standard
deviations, and 24 for the angle. The bits come from many SFC64 generators side by side, the same
algorithm as NumPy's, because a single one cannot be vectorised.
"""

import math
from typing import Any

import numpy as np

from wplnc_sim.phy.fastmath import f32, log_positive, sin_cos_small
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import inlined, kernel

u32, u64 = np.uint32, np.uint64

LANES = 128
BATCH = 4 * LANES
# One array holds it all, so that the compiler can see that the parts do not overlap:
# three words of state a lane, then a batch of output, then the lanes' common counter.
OUTPUT = 3 * LANES
COUNTER = OUTPUT + BATCH
_ANGLE_STEP = f32(math.pi / 2 / 2**22)


class NoiseSource:
    def __init__(self, rng: np.random.Generator) -> None:
        self.state = rng.bit_generator.random_raw(COUNTER + 1)

    def draw(self, count: int) -> Samples:
        samples = np.empty(count, np.complex64)
        fill_with_noise(self.state, samples)
        return samples


def complex_noise(rng: np.random.Generator, count: int) -> Samples:
    """For occasional use. Keep a `NoiseSource` to draw often."""
    return NoiseSource(rng).draw(count)


@kernel
def fill_with_noise(state: Array, samples: Samples) -> None:
    halves, axes = state.view(u32), samples.view(f32)
    for start in range(0, samples.size, BATCH):
        next_bits(state)
        box_muller(halves, axes[2 * start :], min(BATCH, samples.size - start))


@inlined
def _sfc64(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any]:
    word = a + b + counter
    return b ^ (b >> u64(11)), c + (c << u64(3)), ((c << u64(24)) | (c >> u64(40))) + word, word


@inlined
def next_bits(state: Array) -> None:
    counter = state[COUNTER]
    state[COUNTER] = counter + u64(4)
    for i in range(LANES):
        a, b, c = state[i], state[LANES + i], state[2 * LANES + i]
        for step in range(4):
            a, b, c, state[OUTPUT + step * LANES + i] = _sfc64(a, b, c, counter + u64(step))
        state[i], state[LANES + i], state[2 * LANES + i] = a, b, c


@inlined
def box_muller(halves: Array, axes: Array, n: int) -> None:
    """Uses up the batch of output. Two short loops overlap their latencies; one long one cannot."""
    first, second = 2 * OUTPUT, 2 * OUTPUT + BATCH
    for i in range(n):
        coarse, fine = (
            f32(np.int32(halves[first + i] >> 1)),
            f32(np.int32(halves[second + i] >> 23)),
        )
        uniform = coarse * f32(2.0**-31) + (fine * f32(2.0**-40) + f32(2.0**-41))
        sign = u32(halves[first + i] << 31)
        halves[first + i] = f32(abs(log_positive(uniform))).view(u32) | sign
    for i in range(n):
        square, bits = u32(halves[first + i]).view(f32), halves[second + i]
        radius = np.copysign(np.sqrt(abs(square)), square)
        angle = f32(np.int32(bits & (2**22 - 1))) * _ANGLE_STEP - f32(math.pi / 4)
        sine, cosine = sin_cos_small(angle)
        # The radius's sign and one more bit carry that quarter of the circle to the other three.
        axes[2 * i] = radius * (sine if bits & 2**22 else cosine)
        axes[2 * i + 1] = radius * (cosine if bits & 2**22 else sine)
