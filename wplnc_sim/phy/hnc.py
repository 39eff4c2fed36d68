"""Hierarchical network code (HNC) maps: from a pair of symbols to the label a relay sends."""

import numpy as np

from wplnc_sim.arrays import Symbols
from wplnc_sim.phy.constellation import Constellation


class HncMap:
    """A Latin square: either sender can solve it for the other's symbol."""

    def __init__(self, table: Symbols) -> None:
        self.table = table
        indices = np.arange(len(table))
        self.is_xor = np.array_equal(table, indices[:, None] ^ indices)
        self.solutions = [np.argsort(side, axis=1).astype(np.uint8) for side in (table, table.T)]
        """For each sender, [its own symbol, label] gives the other's symbol."""

    def combine(self, first: Symbols, second: Symbols) -> Symbols:
        return first ^ second if self.is_xor else self.table[first, second]

    def solve(self, labels: Symbols, own: Symbols, position: int) -> Symbols:
        """The other sender's symbols, for the sender at `position` (0 or 1) of the pair."""
        return labels ^ own if self.is_xor else self.solutions[position][own, labels]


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
