"""Where a model-based detector's channel comes from."""

from collections.abc import Sequence

import numpy as np

from wplnc_sim.engine.link import Link
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.phy.pilots import GainEstimator, separable
from wplnc_sim.phy.scatter import scatter
from wplnc_sim.tools.arrays import Samples, Symbols


class TrueChannel:
    """`csi: perfect`: the gains of the links, symbol by symbol, and the noise level."""

    def __init__(self, links: Sequence[Link]) -> None:
        self._links = links
        self.fixed: Channel | None = None
        if all(link.fading is None for link in links):
            self.fixed = self.over(0, 1, 0)

    def over(self, start: int, count: int, skip: int) -> Channel:
        """For the window that was received, less its first `skip` symbols."""
        rows = [link.gains(start, count) for link in self._links]
        gains = np.empty((len(rows), count - skip if max(map(len, rows)) > 1 else 1), complex)
        for place, row in enumerate(rows):
            gains[place] = row[skip:] if len(row) > 1 else row
        return Channel(gains, 1.0)


class PilotPattern:
    """`csi: pilots`: least squares on one frame's pilots, with no memory of earlier frames."""

    def __init__(self, alphabet: Alphabet, symbols: Sequence[Symbols]) -> None:
        self.pairs = alphabet.pairs(symbols)
        self.pairs.flags.writeable = False
        self._points = alphabet.points
        sent = alphabet.points[:, self.pairs]
        self._estimator = GainEstimator(sent) if separable(sent) else None

    def estimate(self, pilots: Samples, payload: Samples) -> Channel:
        if self._estimator is None:
            raise ValueError("the pilots cannot tell these senders apart; use csi: perfect")
        gains, noise, floor = self._estimator.estimate(pilots)
        return Channel(gains, max(noise, floor, scatter(payload, self._points, gains)))
