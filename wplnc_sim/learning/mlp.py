"""A multilayer perceptron trained by backpropagation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from wplnc_sim.learning import backprop
from wplnc_sim.tools.arrays import Floats, Samples
from wplnc_sim.tools.jit import kernel

Activation = Literal["relu", "leaky_relu", "tanh", "sigmoid"]
Loss = Literal["cross_entropy", "squared_error"]
OptimizerName = Literal["adam", "sgd", "full_batch"]


class Mlp:
    """Inputs are (features, n) and targets (outputs, n), both float32.

    The outputs are a softmax under `cross_entropy` and sigmoids under `squared_error`.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        activation: Activation = "relu",
        loss: Loss = "cross_entropy",
    ) -> None:
        self.sizes = np.array(sizes, np.int64)
        self.loss = loss
        self._activation = get_args(Activation).index(activation)
        self._loss = get_args(Loss).index(loss)
        self.weights: Floats = np.concatenate(
            [
                rng.normal(0, deviation, count)
                for fan_in, fan_out in pairwise(sizes)
                for deviation, count in ((fan_in**-0.5, fan_in * fan_out), (0.3, fan_out))
            ]
        ).astype(np.float32)

    def logits(self, inputs: Floats) -> Floats:
        out = np.empty((self.sizes[-1], inputs.shape[1]), np.float32)
        backprop.predict(self.weights, self.sizes, self._activation, inputs, out)
        return out

    def log_scores(self, inputs: Floats) -> Floats:
        """The logarithm of each output, up to a constant for each sample."""
        logits = self.logits(inputs)
        return logits if self.loss == "cross_entropy" else -np.logaddexp(np.float32(0), -logits)

    def kernel_arguments(self, inputs: Floats, targets: Floats) -> tuple[Any, ...]:
        if (inputs.shape[0], *targets.shape) != (self.sizes[0], self.sizes[-1], inputs.shape[1]):
            raise ValueError("inputs must be (features, n) and targets (outputs, n)")
        return self.weights, self.sizes, self._activation, self._loss, inputs, targets

    def gradient(self, inputs: Floats, targets: Floats) -> tuple[float, Floats]:
        """The mean loss and its gradient."""
        slope = np.empty_like(self.weights)
        arguments: Any = (*self.kernel_arguments(inputs, targets), 0, inputs.shape[1], slope)
        return backprop.gradient(*arguments), slope

    def input_gradient(self, inputs: Floats, targets: Floats) -> Floats:
        """Of each sample's own loss, (features, n)."""
        return backprop.input_gradient(*self.kernel_arguments(inputs, targets))

    @property
    def training_operations(self) -> int:
        """For each sample: a multiply and an add a weight, once forwards and twice backwards."""
        return 6 * len(self.weights)


class Optimizer:
    """Gradient descent on a network's weights. `full_batch` takes one plain step an epoch."""

    def __init__(
        self,
        network: Mlp,
        name: OptimizerName = "adam",
        batch_size: int = 128,
        weight_decay: float = 0.0,
    ) -> None:
        self.network = network
        self._name = name
        self._batch_size = batch_size
        self._decay = float(weight_decay)
        self._moments = np.zeros((2, len(network.weights) * (name == "adam")), np.float32)
        self._steps = 0

    def epoch(self, inputs: Floats, targets: Floats, rate: float) -> float:
        """One pass over the samples, in the order given. Returns their mean loss on the way."""
        count = inputs.shape[1]
        batch = count if self._name == "full_batch" else min(self._batch_size, count)
        arguments: Any = (
            *self.network.kernel_arguments(inputs, targets),
            batch,
            self._moments,
            self._steps,
            float(rate),
            self._decay,
        )
        self._steps += -(-count // batch)
        return backprop.descend(*arguments)


def planar(samples: Samples, scale: float) -> Floats:
    """Complex samples as a network's inputs: a row of I and a row of Q."""
    features = np.empty((2, len(samples)), np.float32)
    _split_and_scale(samples, scale, features)
    return features


@kernel
def _split_and_scale(samples: Samples, scale: float, features: Floats) -> None:
    for i in range(samples.size):
        features[0, i] = samples[i].real * np.float32(scale)
        features[1, i] = samples[i].imag * np.float32(scale)
