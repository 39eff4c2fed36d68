"""The detector that is a multilayer perceptron from (I, Q) to the symbol pairs."""

import math
from typing import Annotated

import numpy as np

from wplnc_sim.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.detectors.base import Block, DetectorSetup
from wplnc_sim.detectors.learned import LearnedDetector, Lesson, Training
from wplnc_sim.detectors.specs import detector
from wplnc_sim.errors import RunError
from wplnc_sim.learning.mlp import Activation, Loss, Mlp, Optimizer, OptimizerName, planar
from wplnc_sim.params import about
from wplnc_sim.phy.alphabet import normalise_log_probs
from wplnc_sim.phy.decisions import labels_from_scores

_INPUT_RMS = 1.5
# A warm start takes smaller steps than a fresh one, or it would shake off what it knows.
_WARM_SHARE = 0.3
# In noise deviations: clusters that moved less get a shorter and gentler retraining.
_FULL_EFFORT_DRIFT = 0.1
# In nats: how far behind the clusters a brief retraining may leave the network.
_TOLERANCE = 0.02

Widths = tuple[Annotated[int, about("Units", ge=1, le=1024)], ...]


@detector("neural")
class Neural(LearnedDetector):
    """A multilayer perceptron from a sample's I and Q to the probability of each symbol pair."""

    def __init__(
        self,
        setup: DetectorSetup,
        layers: Annotated[
            Widths | None,
            about(
                "Hidden widths; by default two layers of 16, 32 or 64, for 2, 4 or more points",
                max_length=8,
            ),
        ] = None,
        activation: Annotated[Activation, about("Of the hidden units")] = "leaky_relu",
        loss: Annotated[Loss, about("On softmax outputs, or on sigmoid ones")] = "cross_entropy",
        optimizer: Annotated[OptimizerName, about("How the weights descend")] = "adam",
        learning_rate: Annotated[
            float | None, about("At its highest; by default 0.02 for adam, else 0.3", gt=0, le=1e3)
        ] = None,
        batch_size: Annotated[int, about("Examples in a step of adam or sgd", ge=1)] = 64,
        epochs: Annotated[int, about("Of a training from random weights", ge=1, le=10**6)] = 300,
        retrain_epochs: Annotated[
            int, about("Of a warm start; on replay, it follows the drift", ge=1, le=10**6)
        ] = 3,
        weight_decay: Annotated[
            float, about("Share of a weight lost in a step, over the rate", ge=0, le=1)
        ] = 0.0,
    ) -> None:
        super().__init__(setup)
        width = min(8 * max(setup.alphabet.shape), 64)
        self._sizes = (2, *((width, width) if layers is None else layers), setup.alphabet.size)
        self._activation, self._loss = activation, loss
        self._descent = (optimizer, batch_size, weight_decay)
        self._rate = learning_rate or (0.02 if optimizer == "adam" else 0.3)
        self._epochs, self._retrain_epochs = epochs, retrain_epochs

    def _start_over(self) -> None:
        self._network = Mlp(self._sizes, self.setup.rng, self._activation, self._loss)
        self._optimizer = Optimizer(self._network, *self._descent)

    def fit(self, lesson: Lesson) -> Training:
        if lesson.fresh:
            self._start_over()
            self._scale = _input_scale(lesson.draw().samples)
            losses = self._descend(lesson, lesson.epochs or self._epochs, self._rate)
            self._settled_loss = losses[-1]
        elif lesson.epochs or lesson.clusters is None:
            epochs = lesson.epochs or self._retrain_epochs
            losses = self._descend(lesson, epochs, self._rate * _WARM_SHARE)
        else:
            losses = self._catch_up(lesson)
        examples = len(losses) * lesson.size
        return Training(examples * self._network.training_operations, losses)

    def _catch_up(self, lesson: Lesson) -> list[float]:
        """Trains as much as the clusters have moved, and more while the loss shows a lag."""
        losses: list[float] = []
        effort = min(max(lesson.drift / _FULL_EFFORT_DRIFT, 0.1), 1)
        epochs = math.ceil(effort * self._retrain_epochs)
        rate = self._rate * _WARM_SHARE * effort**0.5
        while True:
            losses += self._descend(lesson, epochs, rate)
            if losses[-1] <= _TOLERANCE + 2 * self._settled_loss:
                self._settled_loss += 0.05 * min(losses[-1] - self._settled_loss, 0)
                return losses
            if len(losses) >= self._epochs:
                # As good as this network gets here: chasing more would cost this every frame.
                self._settled_loss = losses[-1]
                return losses
            epochs, rate = min(3 * epochs, self._epochs - len(losses)), min(1.5 * rate, self._rate)

    def _descend(self, lesson: Lesson, epochs: int, rate: float) -> list[float]:
        """The rate falls towards zero, so that the last steps leave little jitter."""
        losses = []
        for epoch in range(epochs):
            samples, targets = lesson.draw()
            inputs = planar(samples, self._scale)
            losses.append(self._optimizer.epoch(inputs, targets, rate * (1 - epoch / epochs)))
        if not math.isfinite(losses[-1]) or not math.isfinite(self._network.weights.max()):
            raise RunError("the network's training diverged; lower its learning_rate")
        return losses

    def _shape(self) -> str:
        return f"layers {list(self._sizes[1:-1])}, {self._activation}, {self._loss}"

    def weights(self) -> dict[str, Array]:
        return {
            "shape": np.array(self._shape()),
            "weights": self._network.weights,
            "input_scale": np.array(self._scale),
            "settled_loss": np.array(self._settled_loss),
        }

    def load_weights(self, weights: dict[str, Array]) -> None:
        if str(weights["shape"]) != self._shape():
            raise ValueError(f"they are for {weights['shape']}, not {self._shape()}")
        self._start_over()
        self._network.weights[:] = weights["weights"]
        self._scale = float(weights["input_scale"])
        self._settled_loss = float(weights["settled_loss"])

    def _log_scores(self, block: Block) -> Floats:
        return self._network.log_scores(planar(block.samples, self._scale))

    def detect(self, block: Block) -> Symbols:
        return labels_from_scores(self._log_scores(block), self.alphabet.labels)

    def pair_log_probs(self, block: Block) -> Array:
        return normalise_log_probs(self._log_scores(block).T.astype(float))


def _input_scale(samples: Samples) -> float:
    return _INPUT_RMS / (float(np.sqrt(np.mean(np.abs(samples.astype(complex)) ** 2))) or 1.0)
