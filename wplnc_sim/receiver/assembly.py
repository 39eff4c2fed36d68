"""Puts a receiver together from its stages."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from wplnc_sim.detectors.learned import Training
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.radio import Medium
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.analog import Amplified
from wplnc_sim.netcode.functions import XOR
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.amplified import AmplifiedPath
from wplnc_sim.receiver.branches import BranchMaker
from wplnc_sim.receiver.centres import LearnedCentres
from wplnc_sim.receiver.front_end import FrontEnd
from wplnc_sim.receiver.multipath import MultipathReceiver
from wplnc_sim.receiver.receiver import Receiver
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
        like: Receiver | None = None,
    ) -> Receiver:
        """`pilot_rows` names the senders, in order, each with the pilots that it usually uses.

        It shares the detectors of `like`, a receiver for as many senders with the same points.
        """
        senders = tuple(pilot_rows)
        function = self._air.maps[self._node] if len(senders) == 2 else XOR
        constellations = [self._air.formats[sender].constellation for sender in senders]
        alphabet = Alphabet(constellations, function) if like is None else like.alphabet
        maker = BranchMaker(
            alphabet=alphabet,
            layout=layout,
            links=[self._links[sender, self._node] for sender in senders],
            samples_per_symbol=self._air.samples_per_symbol[self._node],
            csi=self._air.csi,
            may_decode_jointly=detection.may_decode_jointly,
            operations_per_symbol=detection.operations_per_symbol,
            seeds=self._seeds.child("receiver", self._node, *senders),
            announce=self._trace_training,
        )
        if like is None:
            specs = [(None, detection.detector), *detection.compare.items()]
            branches = [maker.branch(name, spec) for name, spec in specs]
        else:
            branches = [maker.sharing_the_detector_of(branch) for branch in like.branches]
        agreed = self._air.agreed_maps.get((self._node, senders)) if detection.is_scored else None
        if agreed is not None:
            alphabet.use(agreed.book.maps[0])
        learns_centres = detection.is_scored and (self._node, senders) in self._air.learned_centres
        return (MultipathReceiver if maker.spread.needs_equaliser(layout) else Receiver)(
            self._node,
            senders,
            alphabet,
            layout,
            function=function,
            front_end=FrontEnd(alphabet, layout, pilot_rows),
            branches=branches,
            agreed=agreed,
            learned_centres=LearnedCentres(alphabet) if learns_centres else None,
            amplified_path=self._amplified_path,
            is_scored=detection.is_scored,
            report=report,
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
