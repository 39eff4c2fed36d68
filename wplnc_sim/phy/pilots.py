"""The agreed known symbols, which serve as pilots and as training symbols."""

from functools import lru_cache

import numpy as np

from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.tools.arrays import Array, Symbols

# Pairs among which the next known one is chosen: all of them, up to 16 points.
_CANDIDATES = 256
_ENERGY_WEIGHT = 2.0


def known_symbols(constellation: Constellation, count: int) -> Symbols:
    """(2, count): one row for each of two senders that transmit together.

    The rows run through every symbol pair before they repeat, so that a learned detector sees
    them all. At any length they are nearly orthogonal, and each has about unit mean energy.
    """
    cycle = _start_of_cycle(constellation, min(count, constellation.size**2))
    return np.ascontiguousarray(cycle[:, np.arange(count) % max(cycle.shape[1], 1)])


@lru_cache(maxsize=32)
def _start_of_cycle(constellation: Constellation, count: int) -> Symbols:
    """Takes one pair after another, each time the candidate that leaves the best sequence."""
    size = constellation.size
    points = constellation.points
    surplus_energy = np.abs(points) ** 2 - 1
    waiting = _scattered_pairs(size)
    first, second = np.divmod(np.sort(waiting[:_CANDIDATES]), size)
    is_spent = np.zeros(len(first), bool)
    uses = np.zeros((2, size))
    surplus = np.zeros(2)
    correlation = 0j
    chosen = np.empty((2, count), np.uint8)
    for step in range(count):
        products = points[first] * points[second].conj()
        cost = np.abs(correlation + products) ** 2
        for row, symbols in enumerate((first, second)):
            # Without this, the points nearest to zero would come first: they correlate least.
            cost += _ENERGY_WEIGHT * (surplus[row] + surplus_energy[symbols]) ** 2
            # Nudges each sender through all of its own symbols too.
            cost += 0.5 * uses[row, symbols]
        cost[is_spent] = np.inf
        best = np.argmin(np.round(cost, 9))
        chosen[:, step] = first[best], second[best]
        correlation += products[best]
        surplus += surplus_energy[chosen[:, step]]
        uses[(0, 1), chosen[:, step]] += 1
        if step + _CANDIDATES < len(waiting):
            first[best], second[best] = divmod(waiting[step + _CANDIDATES], size)
        else:
            is_spent[best] = True
    return chosen


def _scattered_pairs(size: int) -> Array:
    """Every pair once, in rounds in which each sender has each of its symbols once."""
    rounds, first = np.divmod(np.arange(size * size), size)
    # An odd multiple of the triangular numbers is a permutation modulo a power of two.
    second = (37 * (first * (first + 1) // 2) + 11 * rounds) % size
    return np.asarray(first * size + second)
