"""Random processes that can be read at any time, in any order, in constant memory.

Each is made in numbered chunks, and a chunk's random stream depends only on its number. Its
`reach` is the time within which reading out of order costs nothing more.
"""

import cmath
import math
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.seeds import Seeds


def oscillation(frequency: float, start: int, count: int, rows: int = 1, period: int = 0) -> Array:
    """Returns (rows, count) of exp(2 pi j frequency t). The rows begin `period` apart."""
    turns = [(start + row * period) * frequency % 1 for row in range(rows)]
    phases = np.array([cmath.rect(1, 2 * math.pi * each) for each in turns])
    return np.asarray(phases[:, None] * _from_zero(frequency, count))


@lru_cache(maxsize=16)
def _from_zero(frequency: float, count: int) -> Array:
    return np.asarray(np.exp(2j * np.pi * frequency * np.arange(count)))


def gaussian(rng: np.random.Generator, count: int) -> Array:
    """Complex, of total variance 1."""
    return np.asarray(rng.standard_normal(2 * count).view(complex) * np.sqrt(0.5))


class _Chunks:
    def __init__(self, make: Callable[[int], Array], size: int) -> None:
        self.reach = 2 * size
        """Within so many values, it can be read back and forth without making a chunk again."""
        self._chunk = lru_cache(maxsize=4)(make)
        self._size = size

    def read(self, start: int, stop: int) -> Array:
        size = self._size
        chunk, offset = divmod(start, size)
        if offset + stop - start <= size:
            return self._chunk(chunk)[offset : offset + stop - start]
        parts = [
            self._chunk(k)[max(start - k * size, 0) : stop - k * size]
            for k in range(chunk, (stop - 1) // size + 1)
        ]
        return np.concatenate(parts)


class BlockDraws:
    """Independent draws, each held for a block. In every `period`, blocks begin at `starts`."""

    def __init__(
        self,
        seeds: Seeds,
        draw: Callable[[np.random.Generator, int], Array],
        origin: int,
        starts: tuple[int, ...],
        period: int,
    ) -> None:
        self._draws = _Chunks(lambda k: draw(seeds.rng(k), 4096), 4096)
        self.reach = self._draws.reach * period / len(starts)
        self._origin = origin
        self._edges = (*starts, period)
        self._period = period
        # The latest draw, and a time over which it is known to hold.
        self._held = np.zeros(1, complex)
        self._held_from = 0
        self._held_until = 0

    def values(self, start: int, count: int) -> Array:
        if self._held_from <= start <= self._held_until - count:
            return self._held
        periods, offset = divmod(start - self._origin, self._period)
        following = bisect_right(self._edges, offset)
        left = self._edges[following] - offset
        if count <= left:
            block = periods * (len(self._edges) - 1) + following - 1
            self._held = self._draws.read(block, block + 1)
            self._held_from = start
            self._held_until = start + left
            return self._held
        return self._of(self._blocks(np.arange(start, start + count)))

    def steady_values(self, starts: Array, count: int) -> Array | None:
        """(starts, 1), if no block ends within `count` symbols of any of these rising times."""
        blocks = self._blocks(starts)
        if (blocks != self._blocks(starts + (count - 1))).any():
            return None
        return self._of(blocks)[:, None]

    def _of(self, blocks: Array) -> Array:
        first = int(blocks[0])
        return np.asarray(self._draws.read(first, int(blocks[-1]) + 1)[blocks - first])

    def _blocks(self, times: Array) -> Array:
        periods, offsets = np.divmod(times - self._origin, self._period)
        within = np.searchsorted(self._edges, offsets, "right") - 1
        return np.asarray(periods * (len(self._edges) - 1) + within)


class RandomWalk:
    """Starts at 0 and takes a Gaussian step of deviation `step` each symbol."""

    _SIZE = 16384

    def __init__(self, seeds: Seeds, step: float) -> None:
        self._seeds = seeds
        self._step = step
        self._chunks = _Chunks(self._make, self._SIZE)
        self.reach = self._chunks.reach
        self._level = lru_cache(maxsize=256)(self._level_at)

    def _level_at(self, k: int) -> float:
        """Returns the level at which chunk k begins, by Levy's midpoints, without walking there."""
        if k == 0:
            return 0.0
        draw = float(self._seeds.rng("level", k).standard_normal() * self._SIZE**0.5)
        span = k & -k
        if span == abs(k):
            half = int(k / 2)
            return self._level(half) + draw * math.sqrt(abs(k - half))
        return (self._level(k - span) + self._level(k + span)) / 2 + draw * math.sqrt(span / 2)

    def _make(self, k: int) -> Array:
        # A Brownian bridge to the next chunk's level.
        level = self._level(k)
        steps = self._seeds.rng("steps", k).standard_normal(self._SIZE)
        steps += (self._level(k + 1) - level - steps.sum()) / self._SIZE
        return np.asarray(self._step * (level + np.cumsum(steps) - steps))

    def values(self, start: int, count: int) -> Array:
        return self._chunks.read(start, start + count)


class ClarkeProcess:
    """Complex Gaussian with autocorrelation J0(2 pi doppler lag); `doppler` is per symbol.

    Independent segments with Clarke's spectrum, 256 Doppler periods long, are cross-faded with
    sine windows, which keeps the power constant. Unlike a sum of a few sinusoids this is exactly
    Gaussian, so deep fades have their true probability.
    """

    _PERIODS = 256
    _MOST_POINTS_PER_PERIOD = 128

    def __init__(self, seeds: Seeds, doppler: float) -> None:
        self._seeds = seeds
        # Fast fading is made symbol by symbol; slow fading on a grid, then interpolated.
        self._points_per_symbol = min(1.0, doppler * self._MOST_POINTS_PER_PERIOD)
        self._size = self._PERIODS * self._MOST_POINTS_PER_PERIOD
        edge = doppler / self._points_per_symbol * self._size
        reach = min(int(edge) + 1, 4 * self._size)
        bins = np.arange(-reach, reach + 1)
        share = np.diff(np.arcsin(np.clip((np.append(bins, reach + 1) - 0.5) / edge, -1, 1)))
        power = np.bincount(bins % self._size, share / share.sum(), self._size)
        self._bins = np.flatnonzero(power)
        self._amplitudes = np.sqrt(power[self._bins])
        self._segment = lru_cache(maxsize=2)(self._make_segment)
        self._chunks = _Chunks(self._make_chunk, self._size // 2)
        self.reach = self._chunks.reach / self._points_per_symbol

    def _make_segment(self, k: int) -> Array:
        spectrum = np.zeros(self._size, complex)
        spectrum[self._bins] = self._amplitudes * gaussian(self._seeds.rng(k), len(self._bins))
        window = np.sin(np.pi * np.arange(self._size) / self._size)
        return np.asarray(np.fft.ifft(spectrum, norm="forward") * window)

    def _make_chunk(self, k: int) -> Array:
        half = self._size // 2
        return np.asarray(self._segment(k)[half:] + self._segment(k + 1)[:half])

    def values(self, start: int, count: int) -> Array:
        if self._points_per_symbol == 1:
            return self._chunks.read(start, start + count)
        places = np.arange(start, start + count) * self._points_per_symbol
        first = int(places[0])
        stop = int(places[-1]) + 2
        return np.asarray(np.interp(places, np.arange(first, stop), self._chunks.read(first, stop)))
