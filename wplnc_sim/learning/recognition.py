"""Tells from a block of samples how many sources are on the air, or which modulation one uses."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from wplnc_sim.learning.mlp import Mlp, Optimizer
from wplnc_sim.learning.signatures import cluster_score, signatures
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.processes import gaussian
from wplnc_sim.tools.arrays import Array, Samples

Question = Literal["transmitters", "modulation"]
Method = Literal["neural", "energy", "clustering"]

# For each answer, the modulations that are on the air.
ANSWERS: dict[Question, dict[int | str, tuple[str, ...]]] = {
    "transmitters": {count: ("bpsk",) * count for count in range(5)},
    "modulation": {name: (name,) for name in ("bpsk", "qpsk", "8psk", "16qam")},
}
_EPOCHS = 60


class Conditions(NamedTuple):
    """What a recogniser is trained for. Gains are Rician, with any phase, and new in each block."""

    snr_db: float
    window: int = 256
    k_db: float = 6


class Recogniser:
    """Trained on made-up blocks. Call it with `window` samples whose noise has variance 1.

    `neural` is a network on the block's signature. `energy` goes by its power alone, with the
    thresholds that were best in training. `clustering` counts its clusters, and needs no training.
    """

    def __init__(
        self,
        question: Question,
        conditions: Conditions,
        rng: np.random.Generator,
        blocks_per_answer: int = 2000,
    ) -> None:
        self.window = conditions.window
        self.answers = list(ANSWERS[question])
        on_air = list(ANSWERS[question].values())
        self._clusters = [int(np.prod([constellation(m).size for m in each])) for each in on_air]
        blocks = (_made_up(each, conditions, blocks_per_answer, rng) for each in on_air)
        features = np.hstack([signatures(each) for each in blocks])
        truth = np.repeat(np.arange(len(on_air)), blocks_per_answer)
        self._thresholds = _best_thresholds(features[0], truth)
        self._mean = features.mean(axis=1)[:, None]
        self._spread = features.std(axis=1)[:, None] + 1e-6
        self._network = _trained((features - self._mean) / self._spread, truth, rng)

    def __call__(self, samples: Samples, method: Method = "neural") -> int | str:
        block = np.ascontiguousarray(samples, np.complex64)
        if block.shape != (self.window,):
            raise ValueError(f"this recogniser takes {self.window} samples, not {block.shape}")
        decide: Callable[[Samples], int] = getattr(self, f"_by_{method}")
        return self.answers[decide(block)]

    def _by_neural(self, block: Samples) -> int:
        features = (signatures(block[None]) - self._mean) / self._spread
        return int(self._network.logits(features).argmax())

    def _by_energy(self, block: Samples) -> int:
        return int(np.sum(np.log(np.mean(np.abs(block) ** 2) + 1e-9) > self._thresholds))

    def _by_clustering(self, block: Samples) -> int:
        # The same block always gets the same answer.
        rng = np.random.default_rng(0)
        return int(np.argmax([cluster_score(block, count, rng) for count in self._clusters]))


def _made_up(
    modulations: tuple[str, ...], conditions: Conditions, count: int, rng: np.random.Generator
) -> Samples:
    snr_db, window, k_db = conditions
    k = 10 ** (k_db / 10)
    blocks = gaussian(rng, count * window).reshape(count, window)
    for name in modulations:
        direct = np.sqrt(k) * np.exp(2j * np.pi * rng.random(count))
        gains = 10 ** (snr_db / 20) * (direct + gaussian(rng, count)) / np.sqrt(k + 1)
        blocks += gains[:, None] * rng.choice(constellation(name).points, (count, window))
    return blocks.astype(np.complex64)


def _best_thresholds(powers: Array, truth: Array) -> Array:
    thresholds = []
    for upper in range(1, truth.max() + 1):
        pair = (truth == upper) | (truth == upper - 1)
        order = np.argsort(powers[pair])
        ordered = powers[pair][order]
        cut = np.argmax(np.cumsum(np.where(truth[pair][order] == upper, -1, 1))[:-1])
        thresholds.append((ordered[cut] + ordered[cut + 1]) / 2)
    return np.array(thresholds)


def _trained(features: Array, truth: Array, rng: np.random.Generator) -> Mlp:
    classes = np.arange(truth.max() + 1)[:, None]
    network = Mlp((len(features), 32, 32, len(classes)), rng, "leaky_relu")
    optimizer = Optimizer(network, weight_decay=0.1)
    for epoch in range(_EPOCHS):
        order = rng.permutation(len(truth))
        inputs = features.take(order, axis=1)
        targets = (classes == truth[order]).astype(np.float32)
        optimizer.epoch(inputs, targets, 0.01 * (1 - epoch / _EPOCHS))
    return network
