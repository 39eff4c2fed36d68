"""Maps that change from frame to frame, or that have more labels than there are symbols."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from wplnc_sim.learning.tracking import ClusterTracker
from wplnc_sim.netcode.codebook import Codebook
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array, Samples, Symbols

# Each bit of a map's index is sent this often, as BPSK: a wrong index costs the whole frame.
INDEX_REPEATS = 4


class Mapping(NamedTuple):
    """The maps that a relay and two ends have agreed on, and what the relay chooses by."""

    book: Codebook
    chosen_by: Literal["adaptive", "learned"] | None

    @property
    def index_symbols(self) -> int:
        return self.book.index_bits * INDEX_REPEATS

    def modulate(self, labels: Symbols, index: int, layout: FrameFormat) -> Samples:
        """Pilots, the labels on a constellation with a point for each, then the map's index."""
        points = self.book.maps[index].broadcast_points(layout.constellation)
        signs = 2 * (index >> np.arange(self.book.index_bits) & 1) - 1
        pilots = layout.constellation.points[layout.pilot_symbols[0]]
        return np.concatenate(
            [pilots, points[labels], np.tile(signs, INDEX_REPEATS)], dtype=np.complex64
        )

    def solve(
        self, samples: Samples, channel: Channel, own: Symbols, position: int, layout: FrameFormat
    ) -> Symbols:
        """The other end's symbols. Its own symbol leaves only some labels possible."""
        gains, trailer = (
            channel.gains[0],
            samples[layout.length : layout.length + self.index_symbols],
        )
        votes = (trailer * gains[-1].conjugate()).real.reshape(INDEX_REPEATS, -1).sum(axis=0)
        signs = 2 * (np.arange(len(self.book.maps))[:, None] >> np.arange(len(votes)) & 1) - 1
        hnc = self.book.maps[int(np.argmax(signs @ votes))]
        possible = hnc.broadcast_points(layout.constellation)[
            (hnc.table.T if position else hnc.table)[own]
        ]
        payload = samples[layout.pilots : layout.length]
        return np.asarray(
            np.abs(payload[:, None] - gains[:, None] * possible).argmin(axis=1), np.uint8
        )


class MapChooser:
    """At the relay. It puts its choice into the alphabet that the detectors share."""

    def __init__(self, mapping: Mapping, alphabet: Alphabet) -> None:
        self._book, self._alphabet = mapping.book, alphabet
        self.learns = mapping.chosen_by == "learned"
        self._tracker = ClusterTracker(alphabet, most_components=1)
        self._use(0)

    def _use(self, index: int) -> None:
        self.index = index
        self._alphabet.use(self._book.maps[index])

    def train(self, samples: Samples, pairs: Array, coherence: int) -> None:
        if self.learns:
            self._tracker.learn(samples, pairs, coherence)

    def follow_pilots(self, pilots: Samples, pairs: Sequence[int] | Array) -> None:
        self._tracker.track(pilots, np.asarray(pairs), pilots[:0])
        self._use(self._book.choose(self._tracker.clusters.centres, self._tracker.deviation**2))

    def follow_channel(self, channel: Channel) -> None:
        middle = channel.gains[:, channel.gains.shape[1] // 2]
        self._use(self._book.choose(middle @ self._alphabet.points, channel.noise))
