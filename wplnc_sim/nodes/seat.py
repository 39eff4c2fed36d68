"""One detector's place at a receiver, and the time that its retraining takes."""

import copy
import math
from typing import Any

from wplnc_sim.detectors.base import Block, Detector, DetectorSetup
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.tools.errors import RunError
from wplnc_sim.tools.seeds import Seeds


class Seat:
    """`name` is None for the active detector. `speed` is in operations a symbol time."""

    def __init__(
        self, name: str | None, spec: Any, alphabet: Alphabet, seeds: Seeds, csi: str, speed: float
    ) -> None:
        self.name, self.spec, self._speed = name, spec, speed
        self.detector: Detector = spec.build(DetectorSetup(alphabet, seeds.rng("detector")))
        """The one that decides: while a retraining takes its time, a copy from before it."""
        self._learner, kind = self.detector, type(self.detector).__name__
        if not hasattr(self.detector, "alphabet"):
            raise RunError(f"{kind}.__init__ must call super().__init__(setup)")
        self.trainer: Trainer | None = None
        self.csi = None
        if isinstance(self.detector, LearnedDetector):
            setup = DetectorSetup(alphabet, seeds.rng("trainer"))
            self.trainer = Trainer(self.detector, spec, setup)
        else:
            self.csi = spec.csi or csi
        self.is_built_in: bool = spec.is_built_in
        self.whose = f"the decisions of {kind}"
        self.block: Block
        """The frame that it was last shown."""
        self.trained_channel: Channel | None = None
        """Under `csi: training`."""
        self.retrained, self.loss = False, math.nan
        self.busy_until = self.busy_symbols = 0

    def learn(self, now: int) -> Training | None:
        """From the frame that it was last shown, unless its processor is still busy."""
        trainer = self.trainer
        assert trainer is not None
        self.retrained, self.loss = False, math.nan
        if now < self.busy_until:
            trainer.skip(self.block)
            return None
        takes_time = self._speed < math.inf and trainer.can_retrain
        shared: dict[int, Any] = {id(x): x for x in (self._learner.setup, self._learner.alphabet)}
        self.detector = copy.deepcopy(self._learner, shared) if takes_time else self._learner
        retrainings, operations = trainer.retrainings, trainer.operations
        training = trainer.update(self.block)
        self.retrained = trainer.retrainings > retrainings
        if takes_time:
            symbols = math.ceil((trainer.operations - operations) / self._speed)
            self.busy_until, self.busy_symbols = now + symbols, self.busy_symbols + symbols
            self.detector = self.detector if symbols else self._learner
        if training is not None and len(training.losses):
            self.loss = float(training.losses[-1])
        return training
