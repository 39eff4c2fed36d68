"""What the two forms of the `neural` detector share: their settings, and how they descend."""

import math
from dataclasses import dataclass

import numpy as np

from wplnc_sim.learning.mlp import Activation, Loss, Mlp, Optimizer, OptimizerName
from wplnc_sim.tools.errors import RunError


@dataclass(frozen=True)
class NetworkSettings:
    """The parameters of `neural`, with their defaults filled in."""

    layers: tuple[int, ...]
    activation: Activation
    loss: Loss
    optimizer: OptimizerName
    learning_rate: float
    batch_size: int
    epochs: int
    retrain_epochs: int
    weight_decay: float

    @property
    def shape(self) -> str:
        """Stored with weights, which fit only a network of the same shape."""
        return f"layers {list(self.layers)}, {self.activation}, {self.loss}"

    def new_optimizer(self, inputs: int, outputs: int, rng: np.random.Generator) -> Optimizer:
        """It holds a new network with random weights."""
        network = Mlp((inputs, *self.layers, outputs), rng, self.activation, self.loss)
        return Optimizer(network, self.optimizer, self.batch_size, self.weight_decay)


def falling_rates(highest: float, epochs: int) -> list[float]:
    """One for each epoch. They fall towards zero, so that the last steps leave little jitter."""
    return [highest * (1 - epoch / epochs) for epoch in range(epochs)]


def check_converging(network: Mlp, loss: float) -> None:
    if not math.isfinite(loss) or not math.isfinite(network.weights.max()):
        raise RunError("the network's training diverged; lower its learning_rate")
