"""Complex Gaussian noise of total variance 1, as a function of a key and of time.

Nothing is carried from one sample to the next, so what a radio hears at some time does not depend
on what it listened to before, or on how many frames are worked out at once. A sample's 64 random
bits are that output of SplitMix64 which its time numbers. The Box-Muller transform takes 40 of them
for the radius, so that either axis reaches 7.5 standard deviations, and 23 for the angle.
"""

import math
from typing import Any

import numpy as np

from wplnc_sim.phy.fastmath import f32, log_positive, sin_cos_small
from wplnc_sim.tools.arrays import Samples
from wplnc_sim.tools.jit import inlined, kernel

u32 = np.uint32
u64 = np.uint64

_GOLDEN_GAMMA = u64(0x9E3779B97F4A7C15)
_FIRST_MIX = u64(0xBF58476D1CE4E5B9)
_SECOND_MIX = u64(0x94D049BB133111EB)
_ANGLE_STEP = f32(math.pi / 2 / 2**22)
_BATCH = 512


def noise_key(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


class NoiseSource:
    """For those who want just the next samples."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.key = noise_key(rng)
        self._position = 0

    def advance(self, count: int) -> int:
        """Sets `count` positions aside, and returns the first."""
        self._position += count
        return self._position - count

    def draw(self, count: int) -> Samples:
        train = np.empty((1, count), np.complex64)
        fill_with_noise(self.key, self.advance(count), 0, train)
        samples: Samples = train[0]
        return samples


@kernel
def fill_with_noise(key: int, start: int, period: int, train: Samples) -> None:
    """Fills (train, n) from time `start` on. Each row begins `period` after the one before."""
    squares = np.empty(_BATCH, f32)
    angles = np.empty(_BATCH, u32)
    for row in range(train.shape[0]):
        for first in range(0, train.shape[1], _BATCH):
            count = min(_BATCH, train.shape[1] - first)
            time = start + row * period + first
            # Two short loops overlap their latencies; one long one cannot.
            for i in range(count):
                bits = random_bits(key, time + i)
                squares[i] = signed_square(bits)
                angles[i] = u32(bits)
            axes = train[row, first:].view(f32)
            for i in range(count):
                axes[2 * i], axes[2 * i + 1] = on_the_circle(squares[i], angles[i])


@inlined
def random_bits(key: Any, position: Any) -> Any:
    mixed = u64(key) + u64(position + 1) * _GOLDEN_GAMMA
    mixed = (mixed ^ (mixed >> u64(30))) * _FIRST_MIX
    mixed = (mixed ^ (mixed >> u64(27))) * _SECOND_MIX
    return mixed ^ (mixed >> u64(31))


@inlined
def signed_square(bits: Any) -> Any:
    """The radius squared, from bits 33 to 63 and 23 to 31, with the sign of bit 32."""
    high = u32(bits >> u64(32))
    coarse = f32(np.int32(u32(high >> u32(1))))
    fine = f32(np.int32(u32(u32(bits) >> u32(23))))
    uniform = coarse * f32(2.0**-31) + (fine * f32(2.0**-40) + f32(2.0**-41))
    return u32(f32(abs(log_positive(uniform))).view(u32) | u32(high << u32(31))).view(f32)


@inlined
def on_the_circle(square: Any, bits: Any) -> tuple[Any, Any]:
    """I and Q. Bits 0 to 21 place the sample within a quarter of the circle."""
    radius = np.copysign(np.sqrt(abs(square)), square)
    angle = f32(np.int32(bits & (2**22 - 1))) * _ANGLE_STEP - f32(math.pi / 4)
    sine, cosine = sin_cos_small(angle)
    # The radius's sign and one more bit carry that quarter to the other three.
    is_swapped = bits & 2**22
    return radius * (sine if is_swapped else cosine), radius * (cosine if is_swapped else sine)
