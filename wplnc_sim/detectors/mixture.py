"""The detector that decides straight from the learned clusters."""

import numpy as np

from wplnc_sim.detectors.base import Block
from wplnc_sim.detectors.learned import LearnedDetector, Lesson, Training
from wplnc_sim.detectors.specs import detector
from wplnc_sim.learning.clusters import Clusters
from wplnc_sim.learning.tracking import ClusterTracker
from wplnc_sim.phy.decisions import labels_from_scores
from wplnc_sim.tools.arrays import Array, Floats, Samples, Symbols


@detector("mixture")
class Mixture(LearnedDetector):
    """One learned cluster for each symbol pair, tracked by expectation-maximisation."""

    builds_on_clusters = True
    _clusters: Clusters

    def fit(self, lesson: Lesson) -> Training:
        if lesson.clusters is not None:
            self._clusters = lesson.clusters
            return Training()
        examples = lesson.draw()
        tracker = ClusterTracker(self.alphabet, lesson.noise_components)
        tracker.learn(examples.samples, examples.pairs, len(examples.samples))
        self._clusters = tracker.clusters
        return Training(tracker.operations)

    def weights(self) -> dict[str, Array]:
        return {"centres": self._clusters.centres, "noise": self._clusters.noise}

    def load_weights(self, weights: dict[str, Array]) -> None:
        centres = weights["centres"].astype(complex).reshape(self.alphabet.size)
        self._clusters = Clusters(centres, weights["noise"].astype(float).reshape(4, -1))

    def detect(self, block: Block) -> Symbols:
        scores = self._scores(self._clusters_of(block), block.samples)
        return labels_from_scores(scores, self.alphabet.labels)

    def _clusters_of(self, block: Block) -> Clusters:
        return block.context if isinstance(block.context, Clusters) else self._clusters

    def _scores(self, clusters: Clusters, samples: Samples) -> Floats:
        """(pairs, n): quick log-probabilities, good enough to decide by."""
        return np.log(clusters.posteriors(samples))

    def pair_log_probs(self, block: Block) -> Array:
        return self._clusters_of(block).log_posteriors(block.samples)
