"""Hierarchical network code (HNC) maps: from a pair of symbols to the label a relay sends."""

from functools import cache

import numpy as np

from wplnc_sim.arrays import Array, Symbols
from wplnc_sim.phy.constellation import Constellation


class HncMap:
    """A table with no label twice in a row or column, so that either sender can solve it."""

    def __init__(self, table: Symbols) -> None:
        self.table, self.label_count = table, int(table.max()) + 1
        indices = np.arange(len(table))
        self.is_xor = np.array_equal(table, indices[:, None] ^ indices)
        self.solutions = np.zeros((2, len(table), self.label_count), np.uint8)
        """For each sender, [its own symbol, label] gives the other's symbol."""
        for solution, side in zip(self.solutions, (table, table.T), strict=True):
            solution[indices[:, None], side] = indices

    @property
    def partition(self) -> tuple[int, ...]:
        """Equal for maps that differ only in how their labels are numbered."""
        cells = self.table.ravel().tolist()
        return tuple(cells.index(label) for label in cells)

    def broadcast_points(self, usual: Constellation) -> Array:
        return usual.points if self.label_count == usual.size else _densest(self.label_count)

    @property
    def smallest_gap(self) -> float:
        """Between the points of the densest constellation with a point for each label."""
        points = _densest(self.label_count)
        return float(np.abs(points[1:] - points[0]).min())

    def combine(self, first: Symbols, second: Symbols) -> Symbols:
        return first ^ second if self.is_xor else self.table[first, second]

    def solve(self, labels: Symbols, own: Symbols, position: int) -> Symbols:
        """The other sender's symbols, for the sender at `position` (0 or 1) of the pair."""
        return labels ^ own if self.is_xor else self.solutions[position][own, labels]


@cache
def _densest(count: int) -> Array:
    """The most compact patch of the hexagonal lattice, at unit mean energy."""
    steps = np.arange(-10, 11)
    lattice = (steps[:, None] + steps * np.exp(1j * np.pi / 3)).ravel()
    middles = (0.02 + 0.01j, 0.5 + 0.01j, 0.51 + 0.29j)
    patches = [lattice[np.argsort(np.abs(lattice - middle))[:count]] for middle in middles]
    best = min(patches, key=lambda patch: float(np.var(patch)))
    return np.asarray((best - best.mean()) / best.std())


def checked_table(rows: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
    """A user's map. Refuses it, naming the cells, if an end could not solve it."""
    if not rows or any(len(row) != len(rows) for row in rows):
        raise ValueError("the table must be square, with a row and a column for each symbol")
    labels = {label for row in rows for label in row}
    if labels != set(range(len(labels))) or len(labels) > 256:
        raise ValueError("number the labels from 0 without gaps, up to 255")
    seen: dict[tuple[str, int, int], tuple[int, int]] = {}
    for (a, b), label in np.ndenumerate(np.array(rows)):
        for end, own in (("first", a), ("second", b)):
            if (other := seen.setdefault((end, own, label), (a, b))) != (a, b):
                raise ValueError(
                    f"cells {list(other)} and {[a, b]} both hold {label}, so the {end} sender, "
                    f"having sent {own}, could not tell what the other sent"
                )
    return rows


def hnc_map(name: str, constellation: Constellation) -> HncMap:
    """`xor` of the bits, or `modulo`: the sum of the level indices on each axis."""
    if name == "xor":
        indices = np.arange(constellation.size, dtype=np.uint8)
        return HncMap(indices[:, None] ^ indices)
    if name != "modulo":
        raise ValueError(f"unknown HNC map {name!r}")
    levels = constellation.levels
    sums = (levels[:, None] + levels) % (levels.max(axis=0) + 1)
    return HncMap((sums[:, :, None] == levels).all(axis=-1).argmax(axis=-1).astype(np.uint8))


def default_hnc(modulation: object) -> str:
    # XOR leaves 23% errors for 16-QAM at equal gains.
    return "modulo" if modulation == "16qam" else "xor"
