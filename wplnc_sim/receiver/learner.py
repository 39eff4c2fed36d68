"""A learned detector at work, and the time that its retraining takes."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wplnc_sim.detectors.blocks import LazyEqualiser
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.lessons import Labelled, lazy_equaliser
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.equalisation.burst import Burst
from wplnc_sim.equalisation.model import ChannelModel


class Outcome(NamedTuple):
    """What came of one frame."""

    retrained: bool
    loss: float
    """With which a retraining ended, or NaN."""
    model: ChannelModel | None
    """What the learner then believed."""


class Learned(NamedTuple):
    """What is to decide on one frame."""

    detector: LearnedDetector
    """The detector; or, while a retraining takes its time, a copy from before it."""
    equaliser: LazyEqualiser
    outcome: Outcome


class OnlineLearner:
    """Puts a trainer on the clock. `speed` is in operations a symbol time.

    `announce` is told of each training, and of the time at which it ends.
    """

    def __init__(
        self,
        detector: LearnedDetector,
        trainer: Trainer,
        speed: float,
        announce: Callable[[Training, int], None],
    ) -> None:
        self.trainer = trainer
        self.busy_symbols = 0
        self._detector = detector
        self._before = (detector, trainer.model)
        """The detector and its model as they stood when the latest retraining began."""
        self._speed = speed
        self._announce = announce
        self._busy_until = 0

    def train(self, known: Sequence[Labelled], coherence: int) -> None:
        """Learns from the training symbols. That takes no time."""
        if (training := self.trainer.train(known, coherence)) is not None:
            self._announce(training, self._busy_until)

    def learn(self, burst: Burst, now: int) -> Learned:
        """Learns from a frame before it is detected, unless the processor is still busy."""
        trainer = self.trainer
        if now < self._busy_until:
            trainer.skip(burst)
            return self._as_before(burst, Outcome(False, math.nan, trainer.model))
        takes_time = self._speed < math.inf and trainer.can_retrain
        if takes_time:
            self._before = (self._copy_of_detector(), trainer.model)
        retrainings = trainer.retrainings
        operations = trainer.operations
        training, equaliser = trainer.update(burst)
        symbols = math.ceil((trainer.operations - operations) / self._speed) if takes_time else 0
        self._busy_until = now + symbols
        self.busy_symbols += symbols
        if training is not None:
            self._announce(training, self._busy_until)
        loss = (training or Training()).final_loss
        outcome = Outcome(trainer.retrainings > retrainings, loss, trainer.model)
        if symbols:
            return self._as_before(burst, outcome)
        return Learned(self._detector, equaliser or lazy_equaliser(burst, trainer.model), outcome)

    def _as_before(self, burst: Burst, outcome: Outcome) -> Learned:
        detector, model = self._before
        return Learned(detector, lazy_equaliser(burst, model or self.trainer.model), outcome)

    def _copy_of_detector(self) -> LearnedDetector:
        shared: dict[int, Any] = {id(x): x for x in (self._detector.setup, self._detector.alphabet)}
        return copy.deepcopy(self._detector, shared)
