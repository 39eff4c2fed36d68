"""A nearest-neighbour detector. The retraining policy hands it new examples as the channel drifts.

wplnc run examples/nearest_neighbour.yaml --plugin examples/nearest_neighbour.py
"""

import numpy as np
from scipy.spatial import KDTree

from wplnc_sim import Block, DetectorSetup, LearnedDetector, Lesson, detector


@detector("nearest_neighbour")
class NearestNeighbour(LearnedDetector):
    """The k nearest examples vote."""

    def __init__(self, setup: DetectorSetup, k: int = 5):
        super().__init__(setup)
        self.k = k

    def fit(self, lesson: Lesson):
        examples = lesson.draw()
        self.tree = KDTree(np.c_[examples.samples.real, examples.samples.imag])
        self.pairs = examples.pairs

    def detect(self, block: Block):
        points = np.c_[block.samples.real, block.samples.imag]
        _, nearest = self.tree.query(points, range(1, self.k + 1))
        labels = self.alphabet.labels[self.pairs[nearest]]
        votes = labels[:, :, None] == np.arange(self.alphabet.label_count)
        return votes.sum(axis=1).argmax(axis=1)
