"""Detectors that compute their regions from a model: known gains and Gaussian noise."""

from wplnc_sim.detectors.base import Block, Detector
from wplnc_sim.detectors.specs import detector
from wplnc_sim.phy import decisions
from wplnc_sim.tools.arrays import Array, Symbols


@detector("map")
class Map(Detector):
    """Picks the most probable hierarchical symbol, summing over the pairs that give it."""

    def detect(self, block: Block) -> Symbols:
        assert block.channel is not None
        return decisions.most_probable_labels(block.samples, self.alphabet, block.channel)

    def pair_log_probs(self, block: Block) -> Array:
        assert block.channel is not None
        return decisions.pair_log_probs(block.samples, self.alphabet, block.channel)


@detector("min_distance")
class MinDistance(Map):
    """Picks the hierarchical symbol of the nearest pair."""

    def detect(self, block: Block) -> Symbols:
        assert block.channel is not None
        return decisions.nearest_labels(block.samples, self.alphabet, block.channel)
