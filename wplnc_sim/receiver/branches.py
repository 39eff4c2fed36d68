"""Puts together the stages before and after one detector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from wplnc_sim.detectors.base import Detector, DetectorSetup
from wplnc_sim.detectors.context_trainer import trainer_for
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.reference import Map
from wplnc_sim.detectors.sequence import SEQUENCE_DETECTORS, SequenceMap
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.engine.link import Link
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.branch import Branch
from wplnc_sim.receiver.decoders import decoder_for
from wplnc_sim.receiver.estimators import ESTIMATORS, EstimatorSetup
from wplnc_sim.receiver.learner import OnlineLearner
from wplnc_sim.receiver.multipath import ContextBranch, MultipathBranch
from wplnc_sim.receiver.obstacles import detector_obstacle, takes_raw_samples, trellis_obstacle
from wplnc_sim.receiver.refining import Refiner, TrackedResponses
from wplnc_sim.receiver.response_learner import ResponseLearner
from wplnc_sim.receiver.responses import (
    PilotResponses,
    ResponseEstimator,
    TrainingResponses,
    TrueResponses,
)
from wplnc_sim.receiver.spread import Spread
from wplnc_sim.tools.errors import RunError
from wplnc_sim.tools.seeds import Seeds


@dataclass(frozen=True)
class BranchMaker:
    """For one receiver."""

    alphabet: Alphabet
    layout: FrameFormat
    links: Sequence[Link]
    samples_per_symbol: int
    csi: str
    """For a detector that states none."""
    may_decode_jointly: bool
    operations_per_symbol: float
    seeds: Seeds
    """Every branch gets the same: a comparison then shows the settings, not the luck."""
    announce: Callable[[str | None, Training, int], None]

    @property
    def spread(self) -> Spread:
        return Spread.of([link.profile for link in self.links])

    def branch(self, name: str | None, spec: Any) -> Branch:
        if not self.spread.needs_equaliser(self.layout):
            return self._direct(Branch, name, spec)
        # The scenario's own receivers were checked when it was loaded, but not a behaviour's.
        if obstacle := detector_obstacle(spec, self.csi, self.alphabet, self.spread, self.layout):
            raise ValueError(obstacle)
        if takes_raw_samples(spec, self.alphabet):
            return self._direct(ContextBranch, name, spec)
        if obstacle := trellis_obstacle([link.profile for link in self.links], self.layout):
            raise ValueError(obstacle)
        return self._equalised(name, spec)

    def sharing_the_detector_of(self, other: Branch) -> Branch:
        """For other senders, on flat links. What one branch learns, both have learned."""
        return self._around(Branch, other.name, other.spec, other.detector, other.learner)

    def _direct(self, kind: type[Branch], name: str | None, spec: Any) -> Branch:
        """With no equaliser before its detector."""
        detector = self._detector(spec.build)
        learner = None
        if isinstance(detector, LearnedDetector):
            setup = DetectorSetup(self.alphabet, self.seeds.rng("trainer"))
            trainer = trainer_for(detector, spec, setup)
            announce = partial(self.announce, name)
            learner = OnlineLearner(detector, trainer, self.operations_per_symbol, announce)
        return self._around(kind, name, spec, detector, learner)

    def _around(
        self,
        kind: type[Branch],
        name: str | None,
        spec: Any,
        detector: Detector,
        learner: OnlineLearner | None,
    ) -> Branch:
        csi = estimator = None
        if learner is None:
            csi = spec.csi or self.csi
            estimator = ESTIMATORS[csi](EstimatorSetup(self.alphabet, self.layout, self.links))
        return kind(
            name,
            spec,
            self.layout,
            detector,
            csi=csi,
            estimator=estimator,
            learner=learner,
            decoder=decoder_for(self.layout, detector, self.may_decode_jointly),
        )

    def _equalised(self, name: str | None, spec: Any) -> Branch:
        spread = self.spread
        rate = spread.rate(self.samples_per_symbol)
        needs_context = spread.needs_context(self.layout)
        estimator: ResponseEstimator
        if isinstance(spec, LearnedSpec):
            csi = None
            detector = self._detector(SequenceMap if needs_context else Map)
            estimator = ResponseLearner(spec, self.alphabet, self.layout, spread, rate)
        else:
            csi = spec.csi or self.csi
            build = SEQUENCE_DETECTORS[spec.type_name] if needs_context else spec.build
            detector = self._detector(build)
            estimator = self._responses(csi, rate)
        return MultipathBranch(
            name,
            spec,
            self.layout,
            detector,
            csi=csi,
            estimator=estimator,
            decoder=decoder_for(self.layout, detector, self.may_decode_jointly),
            spread=spread,
            rate=rate,
        )

    def _responses(self, csi: str, rate: int) -> ResponseEstimator:
        if csi == "perfect":
            return TrueResponses(self.links, rate, self.layout.length - self.layout.guard)
        if csi == "training":
            return TrainingResponses(self.spread, rate)
        from_pilots = PilotResponses(self.spread, rate)
        if csi == "pilots":
            return from_pilots
        return TrackedResponses(from_pilots, Refiner(self.alphabet, self.layout, self.spread, rate))

    def _detector(self, build: Callable[[DetectorSetup], Detector]) -> Detector:
        detector = build(DetectorSetup(self.alphabet, self.seeds.rng("detector")))
        if not hasattr(detector, "alphabet"):
            raise RunError(f"{type(detector).__name__}.__init__ must call super().__init__(setup)")
        return detector
