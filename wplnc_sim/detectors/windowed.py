"""The default form of `neural` with a `window`."""

from dataclasses import replace
from functools import partial

import numpy as np

from wplnc_sim.detectors.base import Block, DetectorSetup
from wplnc_sim.detectors.corrected import CorrectedClusters
from wplnc_sim.detectors.learned import Lesson, Training
from wplnc_sim.detectors.networks import NetworkSettings
from wplnc_sim.learning.cancelling import Canceller
from wplnc_sim.learning.clusters import Clusters
from wplnc_sim.learning.em import UNKNOWN
from wplnc_sim.learning.noise_model import plain_noise
from wplnc_sim.phy.decisions import labels_from_scores
from wplnc_sim.tools.arrays import Array, Samples, Symbols


class WindowedClusters(CorrectedClusters):
    """Takes out what a sample's neighbours predict of its disturbance, while that proves useful."""

    def __init__(self, setup: DetectorSetup, settings: NetworkSettings, window: int) -> None:
        super().__init__(setup, settings)
        self._window = window
        self._canceller = Canceller(window)

    def fit(self, lesson: Lesson) -> Training:
        training = super().fit(lesson)
        if lesson.reality is None:
            return training
        if lesson.fresh:
            self._canceller = Canceller(self._window)
        samples, pairs, clusters = lesson.reality.in_order()
        known = pairs[pairs != UNKNOWN]
        if len(known) == len(pairs):
            signal = clusters.centres_at(pairs, np.arange(len(pairs)))
            self._canceller.train(samples[None], signal, partial(_expected, clusters, known[:0]))
        else:
            self._canceller.learn(samples[None], partial(_expected, clusters, known), len(known))
        operations = training.operations + self._canceller.operations(len(samples))
        return training._replace(operations=operations)

    def detect(self, block: Block) -> Symbols:
        if not self._canceller.is_useful:
            return super().detect(block)
        clusters, samples = self._cleaned(block)
        return labels_from_scores(np.log(clusters.posteriors(samples)), self.alphabet.labels)

    def pair_log_probs(self, block: Block) -> Array:
        if not self._canceller.is_useful:
            return super().pair_log_probs(block)
        clusters, samples = self._cleaned(block)
        return clusters.log_posteriors(samples)

    def _cleaned(self, block: Block) -> tuple[Clusters, Samples]:
        """The payload, and the clusters that it then falls into."""
        clusters = self._clusters_of(block)
        pilots = len(block.pilots)
        # The pilots are only neighbours here, and get the gains of the payload's first sample.
        places = np.maximum(np.arange(-pilots, len(block.samples)), 0)
        explain = partial(_expected, clusters.at(places), block.pilot_pairs)
        heard = np.concatenate([block.pilots, block.samples])
        cleaned, variance = self._canceller.cleaned(heard[None], explain)
        return _in_noise(clusters, variance), cleaned[0, pilots:]

    def weights(self) -> dict[str, Array]:
        return super().weights() | self._canceller.weights()

    def load_weights(self, weights: dict[str, Array]) -> None:
        super().load_weights(weights)
        self._canceller.load_weights(weights)


def _in_noise(clusters: Clusters, variance: float | None) -> Clusters:
    if variance is None:
        return clusters
    return replace(clusters, noise=plain_noise(variance))


def _expected(clusters: Clusters, known: Array, heard: Samples, variance: float | None) -> Array:
    """(1, n): each sample's mean centre. The first samples carry the `known` pairs."""
    (samples,) = heard
    places = np.arange(len(samples))
    centres = clusters.centres_at(np.arange(len(clusters.centres))[:, None], places)
    expected = np.sum(_in_noise(clusters, variance).posteriors(samples) * centres, axis=0)
    expected[: len(known)] = clusters.centres_at(known, places[: len(known)])
    return np.asarray(expected[None])
