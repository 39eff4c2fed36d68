"""`map` and `min_distance` where one sample does not say all that is known of a pair."""

import numpy as np

from wplnc_sim.detectors.base import Block, Detector
from wplnc_sim.phy.forward_backward import Observations, posteriors
from wplnc_sim.tools.arrays import Array, Symbols

_LEAST_PROBABILITY = 1e-300


class SequenceMap(Detector):
    """Picks each most probable label, given the whole frame at all antennas."""

    def detect(self, block: Block) -> Symbols:
        assert isinstance(block.context, Observations)
        groups = self.alphabet.labels.astype(np.uint32)
        sums = posteriors(block.context, groups, self.alphabet.label_count)
        if sums.shape[1] == 2:
            return np.asarray(sums[:, 1] > sums[:, 0]).view(np.uint8)
        return np.asarray(sums.argmax(axis=1), np.uint8)

    def pair_log_probs(self, block: Block) -> Array:
        return np.asarray(np.log(self._pair_probabilities(block) + _LEAST_PROBABILITY))

    def _pair_probabilities(self, block: Block) -> Array:
        assert isinstance(block.context, Observations)
        pairs = self.alphabet.size
        return posteriors(block.context, np.arange(pairs, dtype=np.uint32), pairs)


class LikeliestPair(SequenceMap):
    """Picks the label of the most probable pair. Without memory, that is the nearest one."""

    def detect(self, block: Block) -> Symbols:
        labels: Symbols = self.alphabet.labels[self._pair_probabilities(block).argmax(axis=1)]
        return labels


SEQUENCE_DETECTORS: dict[str, type[Detector]] = {"map": SequenceMap, "min_distance": LikeliestPair}
"""By the built-in detector that each stands in for."""
