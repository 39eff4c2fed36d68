"""The training symbols as one node has heard them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.phy.changes import steady_stretches
from wplnc_sim.phy.estimation import GainEstimator
from wplnc_sim.tools.arrays import Samples


class HeardTraining(NamedTuple):
    """One turn of training symbols, which `rows` gives the senders and the pilot rows of."""

    rows: Mapping[str, int]
    samples: Samples
    antenna_samples: Samples

    def of(self, senders: tuple[str, ...], air: AirInterface, coherence: int) -> Samples:
        """What these senders alone would have given. The others' symbols are known, so they go."""
        others = [place for place, sender in enumerate(self.rows) if sender not in senders]
        if not others:
            return self.samples
        count = len(self.samples)
        sent = np.array(
            [
                air.formats[sender].constellation.points[air.frame_format.known_symbols(row, count)]
                for sender, row in self.rows.items()
            ]
        )
        samples = self.samples.copy()
        stretches = steady_stretches(self.samples, sent, coherence)
        # A scrap between two stretches goes with the later one.
        starts = [0, *(stretch.stop for stretch in stretches[:-1])]
        for start, stretch in zip(starts, stretches, strict=True):
            gains = GainEstimator(sent[:, stretch]).gains(self.samples[stretch])
            part = slice(start, None if stretch is stretches[-1] else stretch.stop)
            samples[part] -= gains[others] @ sent[others, part]
        return samples
