"""The agreed known symbols, which serve as pilots and as training symbols.

There is a pseudo-random sequence, or *row*, for each of any number of senders. Its first symbols
are chosen one by one, so that however few of them are used, it is nearly orthogonal to the rows
before it and has about unit mean energy. The rest is shuffled.
"""

from functools import lru_cache

import numpy as np

from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.seeds import Seeds

_CHOSEN_SYMBOLS = 64
# Among more rows than this, choosing would gain little over chance.
_CHOSEN_ROWS = 16
_CANDIDATES = 16
_ENERGY_WEIGHT = 2.0
_SHORTEST_DECK = 256
_SEEDS = Seeds(0).child("known symbols")


def known_symbols(constellation: Constellation, row: int, count: int) -> Symbols:
    """(count,): the start of one row."""
    start = _start_of_row(constellation, row)
    if count <= len(start):
        return start[:count].copy()
    return np.concatenate([start, _shuffled(constellation.size, row, count - len(start))])


@lru_cache(maxsize=1024)
def _start_of_row(constellation: Constellation, row: int) -> Symbols:
    size = constellation.size
    points = constellation.points
    rng = _SEEDS.rng("start", row)
    if row >= _CHOSEN_ROWS:
        return np.asarray(rng.random(_CHOSEN_SYMBOLS) * size, np.uint8)
    earlier = [points[_start_of_row(constellation, each)].conj() for each in range(row)]
    others = np.reshape(earlier, (row, _CHOSEN_SYMBOLS))
    surplus_energy = np.abs(points) ** 2 - 1
    # Without this, only the points of middling energy would ever be taken.
    reuse_weight = 0.5 if np.ptp(surplus_energy) > 1e-9 else 0.0
    correlations = np.zeros((row, 1), complex)
    surplus = 0.0
    uses = np.zeros(size)
    chosen = np.empty(_CHOSEN_SYMBOLS, np.uint8)
    for step in range(_CHOSEN_SYMBOLS):
        # In a random order, which breaks the many ties.
        candidates = np.argsort(rng.random(size))[:_CANDIDATES]
        after = correlations + others[:, step, None] * points[candidates]
        cost = np.sum(np.abs(after) ** 2, axis=0) + reuse_weight * uses[candidates]
        cost += _ENERGY_WEIGHT * (surplus + surplus_energy[candidates]) ** 2
        best = int(np.argmin(np.round(cost, 6)))
        symbol = chosen[step] = candidates[best]
        correlations = after[:, best, None]
        surplus += surplus_energy[symbol]
        uses[symbol] += 1
    return chosen


def _shuffled(size: int, row: int, count: int) -> Symbols:
    """In decks, in each of which any row shows every pair of symbols with row 0 equally often."""
    deck = max(size * size, _SHORTEST_DECK)
    decks = -(-count // deck)
    turns, symbols = np.divmod(_permutations((decks, deck), 0), size)
    if row:
        partners = _permutations((decks, size, deck // size), row) % size
        symbols = partners[np.arange(decks)[:, None], symbols, turns]
    return np.asarray(symbols.ravel()[:count], np.uint8)


def _permutations(shape: tuple[int, ...], row: int) -> Array:
    """Along the last axis. A longer first axis begins with the same ones."""
    return np.argsort(_SEEDS.rng("decks", row).random(shape), axis=-1)
