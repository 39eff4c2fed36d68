"""Where a receiver takes the pairs of a frame to land. A relay chooses what to forward by that."""

from typing import NamedTuple

from wplnc_sim.learning.tracking import ClusterTracker
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.tools.arrays import Array, Samples


class Centres(NamedTuple):
    points: Array
    """(pairs,)."""
    noise: float
    """The variance around each."""


class LearnedCentres:
    """For `hnc: learned`: clusters that are learned from the training symbols and the pilots."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._tracker = ClusterTracker(alphabet, most_components=1)

    def train(self, samples: Samples, pairs: Array, coherence: int) -> None:
        self._tracker.learn(samples, pairs, coherence)

    def follow(self, pilots: Samples, pairs: Array) -> None:
        self._tracker.track(pilots, pairs, pilots[:0])

    @property
    def latest(self) -> Centres:
        return Centres(self._tracker.clusters.centres, self._tracker.deviation**2)
