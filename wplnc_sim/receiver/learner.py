"""A learned detector at work, and the time that its retraining takes."""

import copy
import math
from collections.abc import Callable
from typing import Any, Protocol

from wplnc_sim.detectors.base import Block
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.detectors.weights import Weights
from wplnc_sim.learning.clusters import Clusters
from wplnc_sim.tools.arrays import Array, Samples


class Learning(Protocol):
    """What the results tell of a branch that learns."""

    retrained: bool
    loss: float
    busy_symbols: int

    @property
    def retrainings(self) -> int: ...

    @property
    def operations(self) -> int: ...

    @property
    def memory(self) -> float:
        """Frames over which its errors hang together."""

    @property
    def first_losses(self) -> list[float]: ...

    def weights(self) -> Weights | None: ...


class OnlineLearner:
    """`speed` is in operations a symbol time. `announce` is told of each training, and its end."""

    def __init__(
        self,
        detector: LearnedDetector,
        trainer: Trainer,
        speed: float,
        announce: Callable[[Training, int], None],
    ) -> None:
        self.trainer = trainer
        self.detector = detector
        """The one that decides: while a retraining takes its time, a copy from before it."""
        self.retrained = False
        """Whether the latest frame led to a retraining."""
        self.context: Clusters | None = None
        """What it has learned about the latest frame alone, if that came in time to be used."""
        self.loss = math.nan
        """With which that retraining ended."""
        self.busy_symbols = 0
        self._pupil = detector
        self._speed = speed
        self._announce = announce
        self._busy_until = 0

    @property
    def retrainings(self) -> int:
        return self.trainer.retrainings

    @property
    def operations(self) -> int:
        return self.trainer.operations

    @property
    def memory(self) -> float:
        return self.trainer.memory

    @property
    def first_losses(self) -> list[float]:
        return self.trainer.first_losses

    def weights(self) -> Weights | None:
        return self.trainer.weights()

    def train(self, samples: Samples, pairs: Array, coherence: int) -> None:
        """On the training symbols. That takes no time."""
        if (training := self.trainer.train(samples, pairs, coherence)) is not None:
            self._announce(training, self._busy_until)

    def learn(self, block: Block, now: int) -> None:
        """From a frame, before it is detected, unless the processor is still busy."""
        trainer = self.trainer
        self.retrained = False
        self.context = None
        self.loss = math.nan
        if now < self._busy_until:
            trainer.skip(block)
            return
        takes_time = self._speed < math.inf and trainer.can_retrain
        before = self._copy_of_pupil() if takes_time else self._pupil
        retrainings = trainer.retrainings
        operations = trainer.operations
        training = trainer.update(block)
        self.retrained = trainer.retrainings > retrainings
        symbols = math.ceil((trainer.operations - operations) / self._speed) if takes_time else 0
        self._busy_until = now + symbols
        self.busy_symbols += symbols
        self.detector = before if symbols else self._pupil
        self.context = None if symbols else trainer.context
        if training is not None:
            self.loss = training.final_loss
            self._announce(training, self._busy_until)

    def _copy_of_pupil(self) -> LearnedDetector:
        shared: dict[int, Any] = {id(x): x for x in (self._pupil.setup, self._pupil.alphabet)}
        return copy.deepcopy(self._pupil, shared)
