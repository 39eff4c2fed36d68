"""A network that decides by itself, from the I and Q of a sample or of a window."""

import math

import numpy as np

from wplnc_sim.detectors.base import Block, DetectorSetup
from wplnc_sim.detectors.learned import LearnedDetector, Lesson, Training
from wplnc_sim.detectors.networks import NetworkSettings, check_converging, falling_rates
from wplnc_sim.learning.mlp import planar
from wplnc_sim.phy.alphabet import normalise_log_probs
from wplnc_sim.phy.decisions import labels_from_scores
from wplnc_sim.tools.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.tools.errors import RunError

_INPUT_RMS = 1.5
# A warm start takes smaller steps than a fresh one, or it would shake off what it knows.
_WARM_SHARE = 0.3
# In noise deviations: clusters that moved less get a shorter and gentler retraining.
_FULL_EFFORT_DRIFT = 0.1
# In nats: how far behind the clusters a brief retraining may leave the network.
_TOLERANCE = 0.02


class StandaloneNetwork(LearnedDetector):
    """It must learn the regions anew whenever the channel moves."""

    def __init__(self, setup: DetectorSetup, settings: NetworkSettings, window: int) -> None:
        super().__init__(setup)
        self._settings = settings
        self._window = window

    def _start_over(self, inputs: int) -> None:
        self._optimizer = self._settings.new_optimizer(inputs, self.alphabet.size, self.setup.rng)
        self.network = self._optimizer.network

    def fit(self, lesson: Lesson) -> Training:
        settings = self._settings
        if lesson.fresh:
            losses = self._train_afresh(lesson)
        elif lesson.epochs or lesson.clusters is None:
            epochs = lesson.epochs or settings.retrain_epochs
            losses = self._descend(lesson, epochs, settings.learning_rate * _WARM_SHARE)
        else:
            losses = self._catch_up(lesson)
        examples = len(losses) * lesson.size
        return Training(examples * self.network.training_operations, losses)

    def _train_afresh(self, lesson: Lesson) -> list[float]:
        samples = lesson.draw().samples
        self._start_over(2 * samples[0].size)
        self._scale = _input_scale(samples)
        epochs = lesson.epochs or self._settings.epochs
        losses = self._descend(lesson, epochs, self._settings.learning_rate)
        self._settled_loss = losses[-1]
        return losses

    def _catch_up(self, lesson: Lesson) -> list[float]:
        """Trains as much as the clusters have moved, and more while the loss shows a lag."""
        settings = self._settings
        losses: list[float] = []
        effort = min(max(lesson.drift / _FULL_EFFORT_DRIFT, 0.1), 1)
        epochs = math.ceil(effort * settings.retrain_epochs)
        rate = settings.learning_rate * _WARM_SHARE * effort**0.5
        while len(losses) < settings.epochs:
            losses += self._descend(lesson, epochs, rate)
            if losses[-1] <= _TOLERANCE + 2 * self._settled_loss:
                # Quickly, or one hard frame would excuse a lag in all that follow.
                self._settled_loss += 0.5 * min(losses[-1] - self._settled_loss, 0)
                return losses
            epochs = min(3 * epochs, settings.epochs - len(losses))
            rate = min(1.5 * rate, settings.learning_rate)
        # Weights that have been bent to one channel after another stop learning.
        return losses + self._train_afresh(lesson)

    def _descend(self, lesson: Lesson, epochs: int, highest_rate: float) -> list[float]:
        losses = []
        for rate in falling_rates(highest_rate, epochs):
            samples, targets = lesson.draw()
            losses.append(self._optimizer.epoch(self._inputs(samples), targets, rate))
        check_converging(self.network, losses[-1])
        return losses

    def weights(self) -> dict[str, Array]:
        return {
            "shape": np.array(self._settings.shape),
            "weights": self.network.weights,
            "inputs": np.array(self.network.sizes[0]),
            "window": np.array(self._window),
            "input_scale": np.array(self._scale),
            "settled_loss": np.array(self._settled_loss),
        }

    def load_weights(self, weights: dict[str, Array]) -> None:
        if str(weights["shape"]) != self._settings.shape:
            raise ValueError(f"they are for {weights['shape']}, not {self._settings.shape}")
        if int(weights.get("window", 0)) != self._window:
            raise ValueError("they were learned with another window")
        self._start_over(int(weights.get("inputs", 2)))
        self.network.weights[:] = weights["weights"]
        self._scale = float(weights["input_scale"])
        self._settled_loss = float(weights["settled_loss"])

    def _log_scores(self, block: Block) -> Floats:
        samples = block.windows(self._window) if self._window else block.samples
        return self.network.log_scores(self._inputs(samples))

    def _inputs(self, samples: Samples) -> Floats:
        if samples.ndim == 1:
            return planar(samples, self._scale)
        axes = samples.reshape(len(samples), -1).view(np.float32)
        if axes.shape[1] != self.network.sizes[0]:
            raise RunError("these weights are for other antennas, or other samples a symbol")
        return np.ascontiguousarray(axes.T * np.float32(self._scale))

    def detect(self, block: Block) -> Symbols:
        return labels_from_scores(self._log_scores(block), self.alphabet.labels)

    def pair_log_probs(self, block: Block) -> Array:
        return normalise_log_probs(self._log_scores(block).T.astype(float))


def _input_scale(samples: Samples) -> float:
    return _INPUT_RMS / (float(np.sqrt(np.mean(np.abs(samples.astype(complex)) ** 2))) or 1.0)
