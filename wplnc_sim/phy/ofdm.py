"""OFDM: symbols ride on subcarriers, in blocks that each begin with a copy of their own end."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wplnc_sim.tools.arrays import Array, Samples


@dataclass(frozen=True)
class Ofdm:
    """Symbol i goes on subcarrier i mod N of block i // N. The transform keeps the energy.

    The symbols of a last block that is not full are spread evenly over its subcarriers, so that
    they too see the whole channel.

    >>> ofdm = Ofdm(subcarriers=4, prefix=1)
    >>> sent = ofdm.modulate(np.array([[1, -1, 1, 1, -1, 1]], np.complex64))
    >>> sent.shape, ofdm.demodulate(sent, 6).real.round()
    ((1, 10), array([[ 1., -1.,  1.,  1., -1.,  1.]], dtype=float32))
    """

    subcarriers: int
    prefix: int

    def blocks(self, symbols: int) -> int:
        return -(-symbols // self.subcarriers)

    def airtime(self, symbols: int) -> int:
        return self.blocks(symbols) * (self.prefix + self.subcarriers)

    def modulate(self, points: Samples) -> Samples:
        """(frames, n) to (frames, airtime)."""
        frames, count = points.shape
        grid = np.zeros((frames, self.blocks(count), self.subcarriers), np.complex64)
        grid.reshape(frames, -1)[:, _places(self, count)] = points
        bodies = np.fft.ifft(grid, norm="ortho")
        prefixes = bodies[..., self.subcarriers - self.prefix :]
        return np.concatenate([prefixes, bodies], axis=2, dtype=np.complex64).reshape(frames, -1)

    def demodulate(self, samples: Samples, symbols: int) -> Samples:
        """(..., airtime or more) to (..., symbols)."""
        spectra = np.fft.fft(self._bodies(samples, symbols), norm="ortho")
        grid = spectra.reshape(*samples.shape[:-1], -1)
        return np.asarray(grid[..., _places(self, symbols)], np.complex64)

    def subcarrier_gains(self, taps: Array, symbols: int) -> Array:
        """(..., symbols), from symbol-spaced (..., lags, 1) or (..., lags, airtime).

        A tap that changes within a block counts by its mean. Of one that is later than the prefix,
        only the share within the block counts. All the rest is interference.
        """
        by_block = taps if taps.shape[-1] == 1 else self._bodies(taps, symbols).mean(axis=-1)
        gains = by_block.swapaxes(-1, -2) @ _steering(self, taps.shape[-2])
        shape = (*gains.shape[:-2], self.blocks(symbols), self.subcarriers)
        return np.broadcast_to(gains, shape).reshape(*shape[:-2], -1)[..., _places(self, symbols)]

    def _bodies(self, samples: Array, symbols: int) -> Array:
        """(..., blocks, subcarriers): each block without its prefix."""
        shape = (*samples.shape[:-1], self.blocks(symbols), -1)
        return samples[..., : self.airtime(symbols)].reshape(shape)[..., self.prefix :]


@lru_cache(maxsize=32)
def _places(ofdm: Ofdm, symbols: int) -> slice | Array:
    """Of each symbol, among the subcarriers of all blocks."""
    rest = symbols % ofdm.subcarriers
    if not rest:
        return slice(None)
    spread = np.arange(rest) * ofdm.subcarriers // rest
    return np.concatenate([np.arange(symbols - rest), symbols - rest + spread])


@lru_cache(maxsize=32)
def _steering(ofdm: Ofdm, lag_count: int) -> Array:
    """(lags, subcarriers): what a tap of 1 at each lag adds to each subcarrier's gain."""
    lags = np.arange(lag_count)[:, None]
    within = np.clip(1 - (lags - ofdm.prefix) / ofdm.subcarriers, 0, 1)
    turns = lags * np.arange(ofdm.subcarriers) / ofdm.subcarriers
    return np.asarray(within * np.exp(-2j * np.pi * turns))
