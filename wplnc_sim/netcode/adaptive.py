"""Maps that change from frame to frame, or that have more labels than there are symbols.

The relay sends the labels on a constellation with a point for each, and then says which map it
used. An end does not decide on the labels by themselves: its own symbol rules most of them out.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wplnc_sim.netcode.codebook import Codebook
from wplnc_sim.netcode.functions import NetworkFunction
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array, Samples, Symbols

# Each bit of a map's index is sent this often, as BPSK: a wrong index costs the whole frame.
INDEX_REPEATS = 4


@dataclass(frozen=True, eq=False)
class AgreedMaps(NetworkFunction):
    """The maps that a relay and two ends have agreed on, and what the relay chooses by.

    As a header's function it says only that one of them was used.
    """

    book: Codebook
    chosen_by: Literal["adaptive", "learned"] | None
    needs_own_frame = True

    @property
    def index_symbols(self) -> int:
        return self.book.index_bits * INDEX_REPEATS

    def index_signs(self) -> Array:
        """(maps, bits): each map's index as BPSK."""
        indices = np.arange(len(self.book.maps))[:, None]
        return np.asarray(2 * (indices >> np.arange(self.book.index_bits) & 1) - 1)

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        raise TypeError("which map was used must be read off the air")


@dataclass(frozen=True, eq=False)
class ChosenMap(NetworkFunction):
    """At the relay: the map that it took for one packet."""

    agreed: AgreedMaps
    index: int

    @property
    def announced(self) -> NetworkFunction:
        return self.agreed

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        return self.agreed.book.maps[self.index].solve(labels, own, position)

    def modulate(self, symbols: Array, layout: FrameFormat, pilot_row: int) -> Samples:
        """Pilots, the labels, then the map's index."""
        points = self.agreed.book.maps[self.index].broadcast_points(layout.constellation)
        samples = np.empty(
            (len(symbols), layout.payload_end + self.agreed.index_symbols), np.complex64
        )
        samples[:, : layout.pilots] = layout.pilot_points(pilot_row)
        samples[:, layout.pilots : layout.payload_end] = points[symbols]
        samples[:, layout.payload_end :] = np.tile(
            self.agreed.index_signs()[self.index], INDEX_REPEATS
        )
        return samples


@dataclass(frozen=True, eq=False)
class HeardLabels(NetworkFunction):
    """At an end: the packet's symbols are the samples of the relay's broadcast."""

    agreed: AgreedMaps
    layout: FrameFormat
    """The relay's."""
    gains: Array
    """(train, 1) or (train, payload symbols): from the relay, as the end believes them to be."""

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        rows = zip(labels, self.gains, own, strict=True)
        return np.array([self._solve_one(*row, position) for row in rows], np.uint8)

    def _solve_one(self, samples: Samples, gains: Array, own: Symbols, position: int) -> Array:
        layout = self.layout
        trailer = samples[layout.payload_end : layout.payload_end + self.agreed.index_symbols]
        votes = (trailer * gains[-1].conjugate()).real.reshape(INDEX_REPEATS, -1).sum(axis=0)
        hnc = self.agreed.book.maps[int(np.argmax(self.agreed.index_signs() @ votes))]
        table = hnc.table.T if position else hnc.table
        possible = hnc.broadcast_points(layout.constellation)[table[own]]
        payload = samples[layout.pilots : layout.payload_end]
        return np.asarray(np.abs(payload[:, None] - gains[:, None] * possible).argmin(axis=1))
