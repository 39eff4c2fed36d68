"""Constellations of unit mean energy. A point's index, in binary, is the bits it carries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wplnc_sim.arrays import Array

MAX_POINTS = 64


@dataclass(frozen=True, eq=False)
class Constellation:
    points: Array
    """(M,) complex128."""
    levels: Array
    """(M, axes): each point's place along each axis, or around the circle."""

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def bits_per_symbol(self) -> int:
        return self.size.bit_length() - 1


def constellation(modulation: str | Sequence[complex]) -> Constellation:
    """`bpsk`, `qpsk`, `8psk`, `16qam`, or a list of points in the order of their bits.

    >>> constellation("bpsk").points.real
    array([-1.,  1.])
    """
    return _named(modulation) if isinstance(modulation, str) else _custom(modulation)


def _gray_places(size: int) -> Array:
    places = np.arange(size)
    return np.argsort(places ^ (places >> 1))


def _with_unit_energy(points: Array, levels: Array) -> Constellation:
    points = points / np.abs(points).max()
    return Constellation((points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(complex), levels)


@cache
def _named(name: str) -> Constellation:
    if name == "bpsk":
        return _custom([-1, 1])
    if name == "8psk":
        places = _gray_places(8)
        return _with_unit_energy(np.exp(2j * np.pi * places / 8), places[:, None])
    side = {"qpsk": 2, "16qam": 4}[name]
    levels = np.array([(i, q) for i in _gray_places(side) for q in _gray_places(side)])
    return _with_unit_energy((2 * levels - (side - 1)) @ [1, 1j], levels)


def _custom(points: Sequence[complex]) -> Constellation:
    size = len(points)
    if not 2 <= size <= MAX_POINTS or size & (size - 1):
        raise ValueError(f"needs 2, 4, 8, ... or {MAX_POINTS} points, not {size}")
    if len(set(points)) < size:
        raise ValueError("two of the points are the same")
    return _with_unit_energy(np.array(points, complex), np.arange(size)[:, None])
