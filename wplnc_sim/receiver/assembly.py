"""Puts a receiver together from its stages."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wplnc_sim.detectors.base import Detector, DetectorSetup
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.radio import Medium
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.analog import Amplified
from wplnc_sim.netcode.functions import XOR
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.amplified import AmplifiedPath
from wplnc_sim.receiver.branch import Branch
from wplnc_sim.receiver.decoders import decoder_for
from wplnc_sim.receiver.estimators import ESTIMATORS, EstimatorSetup
from wplnc_sim.receiver.front_end import FrontEnd
from wplnc_sim.receiver.learner import OnlineLearner
from wplnc_sim.receiver.map_chooser import MapChooser
from wplnc_sim.receiver.multipath import MultipathBranch, MultipathReceiver, detector_for
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.receiver.responses import PilotResponses, TrueResponses
from wplnc_sim.receiver.spread import Spread, detector_obstacle, pilot_obstacle, trellis_obstacle
from wplnc_sim.tools.errors import RunError
from wplnc_sim.tools.registry import Spec
from wplnc_sim.tools.seeds import Seeds

Report = Callable[[Receiver, Reception], None]


@dataclass(frozen=True)
class Detection:
    """How a receiver is to detect. By default with `map` alone, and unscored."""

    detector: Spec = field(default_factory=lambda: DETECTORS.spec("map"))
    compare: Mapping[str, Spec] = field(default_factory=dict)
    is_scored: bool = False
    may_decode_jointly: bool = True
    operations_per_symbol: float = math.inf
    """How fast its learned detectors retrain."""


class Assembler:
    """Builds one node's receivers."""

    def __init__(
        self,
        node: str,
        air: AirInterface,
        medium: Medium,
        links: Mapping[tuple[str, str], Link],
        seeds: Seeds,
    ) -> None:
        self._node = node
        self._air = air
        self._medium = medium
        self._links = links
        self._seeds = seeds
        self._amplified_paths: dict[tuple[str, tuple[str, ...]], AmplifiedPath] = {}

    def receiver(
        self,
        pilot_rows: dict[str, int],
        layout: FrameFormat,
        detection: Detection,
        report: Report | None,
    ) -> Receiver:
        """`pilot_rows` names the senders, in order, each with the pilots that it usually uses."""
        senders = tuple(pilot_rows)
        function = self._air.maps[self._node] if len(senders) == 2 else XOR
        constellations = [self._air.formats[sender].constellation for sender in senders]
        alphabet = Alphabet(constellations, function)
        specs = [(None, detection.detector), *detection.compare.items()]
        is_flat = not self._spread(senders).needs_equaliser(layout)
        new_branch = self._branch if is_flat else self._multipath_branch
        branches = [
            new_branch(name, spec, senders, alphabet, layout, detection) for name, spec in specs
        ]
        agreed = self._air.agreed_maps.get((self._node, senders)) if detection.is_scored else None
        return (Receiver if is_flat else MultipathReceiver)(
            self._node,
            senders,
            alphabet,
            layout,
            function=function,
            front_end=FrontEnd(alphabet, layout, pilot_rows),
            branches=branches,
            chooser=None if agreed is None else MapChooser(agreed, alphabet),
            amplified_path=self._amplified_path,
            is_scored=detection.is_scored,
            report=report,
        )

    def _branch(
        self,
        name: str | None,
        spec: Any,
        senders: tuple[str, ...],
        alphabet: Alphabet,
        layout: FrameFormat,
        detection: Detection,
    ) -> Branch:
        # Every branch gets the same seed: a comparison then shows the settings, not the luck.
        seeds = self._seeds.child("receiver", self._node, *senders)
        detector = spec.build(DetectorSetup(alphabet, seeds.rng("detector")))
        _check_initialised(detector)
        csi = estimator = learner = None
        if isinstance(detector, LearnedDetector):
            trainer = Trainer(detector, spec, DetectorSetup(alphabet, seeds.rng("trainer")))
            announce = partial(self._trace_training, name)
            learner = OnlineLearner(detector, trainer, detection.operations_per_symbol, announce)
        else:
            csi = spec.csi or self._air.csi
            links = [self._links[sender, self._node] for sender in senders]
            estimator = ESTIMATORS[csi](EstimatorSetup(alphabet, layout, links))
        decoder = decoder_for(layout, detector, detection.may_decode_jointly)
        return Branch(
            name,
            spec,
            layout,
            detector,
            csi=csi,
            estimator=estimator,
            learner=learner,
            decoder=decoder,
        )

    def _spread(self, senders: tuple[str, ...]) -> Spread:
        return Spread.of([self._links[sender, self._node].profile for sender in senders])

    def _multipath_branch(
        self,
        name: str | None,
        spec: Any,
        senders: tuple[str, ...],
        alphabet: Alphabet,
        layout: FrameFormat,
        detection: Detection,
    ) -> Branch:
        links = [self._links[sender, self._node] for sender in senders]
        spread = self._spread(senders)
        csi = getattr(spec, "csi", None) or self._air.csi
        # The scenario's own receivers were checked when it was loaded, but not a behaviour's.
        obstacle = (
            trellis_obstacle([link.profile for link in links], layout)
            or detector_obstacle(spec, csi, spread, layout)
            or (pilot_obstacle(spread, len(senders), layout) if csi == "pilots" else None)
        )
        if obstacle:
            raise ValueError(f"no receiver for {', '.join(map(repr, senders))}: {obstacle}")
        rng = self._seeds.child("receiver", self._node, *senders).rng("detector")
        detector = detector_for(spec, DetectorSetup(alphabet, rng), spread, layout)
        _check_initialised(detector)
        rate = self._air.samples_per_symbol[self._node] if spread.is_fractional else 1
        return MultipathBranch(
            name,
            spec,
            layout,
            detector,
            csi=csi,
            estimator=(
                TrueResponses(links, rate, layout.length - layout.guard)
                if csi == "perfect"
                else PilotResponses(spread, rate)
            ),
            decoder=decoder_for(layout, detector, detection.may_decode_jointly),
            spread=spread,
            rate=rate,
        )

    def _trace_training(self, compared: str | None, training: Training, ends: int) -> None:
        if self._medium.trace.sinks:
            now = self._medium.clock.now
            loss = training.final_loss if math.isfinite(training.final_loss) else None
            details = {"compared": compared, "operations": training.operations, "loss": loss}
            self._medium.trace.emit("train", self._node, now, max(now, ends), **details)

    def _amplified_path(self, relay: str, sent: Amplified) -> AmplifiedPath:
        if (relay, sent.senders) not in self._amplified_paths:
            rng = self._seeds.rng("receiver", self._node, relay)
            path = AmplifiedPath((relay, self._node), sent, self._air, self._links, rng)
            self._amplified_paths[relay, sent.senders] = path
        return self._amplified_paths[relay, sent.senders]


def _check_initialised(detector: Detector) -> None:
    if not hasattr(detector, "alphabet"):
        raise RunError(f"{type(detector).__name__}.__init__ must call super().__init__(setup)")
