"""The clusters' scores, corrected by a network."""

import numpy as np

from wplnc_sim.detectors.base import Block, DetectorSetup
from wplnc_sim.detectors.learned import Lesson, Reality, Training
from wplnc_sim.detectors.mixture import Mixture
from wplnc_sim.detectors.networks import NetworkSettings, check_converging, falling_rates
from wplnc_sim.learning.clusters import Clusters, Observed
from wplnc_sim.learning.correction import FEATURES, OUTPUTS, REAL_SAMPLES_PER_EPOCH, Correction
from wplnc_sim.phy.alphabet import normalise_log_probs
from wplnc_sim.phy.decisions import labels_from_scores
from wplnc_sim.tools.arrays import Array, Floats, Samples

# What the network learns does not move with the channel, so it can take small steps.
_WARM_SHARE = 0.1
# One sample in this many is kept from training, to judge the network by.
_HELD_OUT_EVERY = 4
# How many more known symbols it must have put right than wrong to be used.
_LEAD_NEEDED = 2.5
# The share of that lead which is kept each time that it and the clusters disagree.
_LEAD_KEPT = 0.98


class CorrectedClusters(Mixture):
    """Decides as `mixture` does, except while its network has proved to know better.

    A better fit to the samples is no proof: the network may have learned something, such as a
    converter's grid, that only misleads decisions. It must also beat the clusters on known symbols.
    """

    def __init__(self, setup: DetectorSetup, settings: NetworkSettings) -> None:
        super().__init__(setup)
        self._settings = settings
        self._start_over()

    def _start_over(self) -> None:
        optimizer = self._settings.new_optimizer(FEATURES, OUTPUTS, self.setup.rng)
        self._correction = Correction(optimizer, self.setup.rng)
        self._lead = 0.0

    @property
    def _is_proven(self) -> bool:
        return self._correction.fits_better and self._lead > _LEAD_NEEDED

    def fit(self, lesson: Lesson) -> Training:
        clustering = super().fit(lesson)
        if lesson.reality is None:
            # These are not the clusters that the network has been judged against.
            self._lead = 0.0
            return clustering
        settings = self._settings
        if lesson.fresh:
            self._start_over()
            rates = falling_rates(settings.learning_rate, lesson.epochs or settings.epochs)
        else:
            # While it finds nothing that the clusters miss, it only keeps watch.
            usual = settings.retrain_epochs if self._correction.evidence > 0 else 1
            epochs = lesson.epochs or usual
            rates = falling_rates(settings.learning_rate * _WARM_SHARE, epochs)
        observed = lesson.reality.observe((len(rates) + 1) * REAL_SAMPLES_PER_EPOCH)
        training = self._train(lesson.reality.clusters, observed, rates)
        if self._correction.fits_better:
            self._compete(lesson.reality)
        return training

    def _train(self, clusters: Clusters, observed: Observed, rates: list[float]) -> Training:
        correction = self._correction
        held_out = len(observed.samples) // _HELD_OUT_EVERY
        available = len(observed.samples) - held_out
        size = min(available, REAL_SAMPLES_PER_EPOCH)
        losses = []
        for epoch, rate in enumerate(rates):
            places = held_out + np.arange(epoch * size, (epoch + 1) * size) % available
            losses.append(correction.epoch(clusters, observed.part(places), rate))
        check_converging(correction.network, losses[-1])
        correction.examine(clusters, observed.part(slice(held_out)))
        examples = 2 * size * len(rates)
        return Training(examples * correction.network.training_operations, losses)

    def _compete(self, reality: Reality) -> None:
        """Lets the clusters decide on the known symbols, with the correction and without."""
        labels = self.alphabet.labels
        truth = labels[reality.known_pairs]
        scores = super()._scores(reality.clusters, reality.known_samples)
        was_right = labels_from_scores(scores, labels) == truth
        self._correction.apply(reality.clusters, reality.known_samples, scores)
        is_right = labels_from_scores(scores, labels) == truth
        self._lead *= _LEAD_KEPT ** np.count_nonzero(is_right != was_right)
        self._lead += np.count_nonzero(is_right) - np.count_nonzero(was_right)

    @property
    def _shape(self) -> str:
        return f"{self._settings.shape}, on clusters"

    def weights(self) -> dict[str, Array]:
        return super().weights() | {
            "shape": np.array(self._shape),
            "weights": self._correction.network.weights,
            "evidence": np.array(self._correction.evidence),
            "lead": np.array(self._lead),
        }

    def load_weights(self, weights: dict[str, Array]) -> None:
        if str(weights["shape"]) != self._shape:
            raise ValueError(f"they are for {weights['shape']}, not {self._shape}")
        super().load_weights(weights)
        self._correction.network.weights[:] = weights["weights"]
        self._correction.evidence = float(weights["evidence"])
        self._lead = float(weights["lead"])

    def _scores(self, clusters: Clusters, samples: Samples) -> Floats:
        scores = super()._scores(clusters, samples)
        if self._is_proven:
            self._correction.apply(clusters, samples, scores)
        return scores

    def pair_log_probs(self, block: Block) -> Array:
        log_probs = super().pair_log_probs(block)
        if not self._is_proven:
            return log_probs
        self._correction.apply(self._clusters_of(block), block.samples, log_probs.T)
        return normalise_log_probs(log_probs)
