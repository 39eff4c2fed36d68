"""The receiver for links with a delay, echoes or several antennas, and for OFDM."""

from typing import Any

import numpy as np

from wplnc_sim.detectors.base import Blocks, Detector
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.engine.signals import Header, Reception
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.phy.decisions import Channels
from wplnc_sim.phy.forward_backward import Observations
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Response, as_views, merged
from wplnc_sim.receiver.branch import Branch
from wplnc_sim.receiver.decoders import Decoder
from wplnc_sim.receiver.equalisers import equaliser_for
from wplnc_sim.receiver.front_end import KnownSymbols
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.receiver.response_learner import ResponseLearner
from wplnc_sim.receiver.responses import ResponseEstimator
from wplnc_sim.receiver.spread import Spread
from wplnc_sim.receiver.training import HeardTraining
from wplnc_sim.tools.arrays import Samples


class ContextBranch(Branch):
    """For a learned detector that is left to make sense of all the samples by itself."""

    def train(self, samples: Samples, known: KnownSymbols) -> None:
        super().train(as_views(samples, known.points.shape[1]), known)

    def _frames(self, heard: Reception) -> Samples:
        return as_views(heard.antenna_samples, heard.train.shape[1])[None]


class MultipathBranch(Branch):
    """An estimator of delays and taps, and an equaliser, come before its detector.

    They work at `rate` samples a symbol, which is 1 unless a delay may be a fraction.
    """

    def __init__(
        self,
        name: str | None,
        spec: Any,
        layout: FrameFormat,
        detector: Detector,
        *,
        csi: str | None,
        estimator: ResponseEstimator,
        decoder: Decoder | None,
        spread: Spread,
        rate: int,
    ) -> None:
        super().__init__(
            name, spec, layout, detector, csi=csi, estimator=None, learner=None, decoder=decoder
        )
        self.responses: list[Response] = []
        """For the frames that it was last shown."""
        self._estimator = estimator
        self._rate = rate
        self._needs_context = spread.needs_context(layout)
        self._tuned_to: Response | None = None
        self._equaliser = equaliser_for(detector.alphabet, layout, rate)
        if isinstance(estimator, ResponseLearner):
            self.learning = estimator

    def train(self, samples: Samples, known: KnownSymbols) -> None:
        surplus = samples.shape[1] // known.points.shape[1] // self._rate
        self._estimator.train(merged(samples, surplus), known)

    def show(self, heard: Reception, pilots: KnownSymbols) -> None:
        raw = self._estimator.cleaned(self._at_own_rate(heard), pilots)
        self.responses = self._estimator.estimate(raw, heard.start, pilots)
        self.is_used = True
        seen = []
        for row in range(raw.shape[1]):
            response = self.responses[row % len(self.responses)]
            if response is not self._tuned_to:
                self._equaliser.tune(response)
                self._tuned_to = response
            seen.append(self._equaliser.observe(raw[:, row], pilots.points))
        layout = self._layout
        if self._needs_context:
            self.blocks = Blocks(
                heard.train, layout.pilots, layout.payload_end, pilots.pairs, None, seen
            )
        else:
            self.blocks = self._flat_blocks(heard, pilots, seen)

    def _at_own_rate(self, heard: Reception) -> Samples:
        """(antennas, train, samples)."""
        if heard.raw is None:
            return heard.train[None]
        antennas, rows, count = heard.raw.shape
        surplus = count // heard.train.shape[1] // self._rate
        return merged(heard.raw.reshape(-1, count), surplus).reshape(antennas, rows, -1)

    def _flat_blocks(
        self, heard: Reception, pilots: KnownSymbols, seen: list[Observations]
    ) -> Blocks:
        """Each subcarrier is a flat channel, so any model-based detector can take them."""
        layout = self._layout
        payloads = [each.views[0] for each in seen]
        train = np.concatenate([heard.train[:, : layout.pilots], payloads], axis=1)
        distinct = seen[: len(self.responses)]
        gains = np.array([each.gains[:, 0, 0] for each in distinct])
        channels = Channels(gains, np.array([each.noise for each in distinct]))
        return Blocks(train, layout.pilots, layout.payload_end, pilots.pairs, channels)


class MultipathReceiver(Receiver):
    """One whose branches are each a `MultipathBranch` or a `ContextBranch`."""

    def _training_samples(self, heard: HeardTraining, air: AirInterface) -> Samples:
        """(antennas, samples). Any other senders in them count as noise."""
        return heard.antenna_samples

    def strength(self, heard: Reception) -> float:
        """At its first antenna. That is the one it sends from, so this tells of the way back."""
        self._work_through(heard)
        if not isinstance(self._active, MultipathBranch):
            return super().strength(heard)
        response = self._active.responses[0]
        return min(response._replace(taps=[each[:1] for each in response.taps]).powers)

    def _undetected(self, heard: Reception, header: Header) -> Packet:
        raise ValueError(
            "amplified frames, and maps that change or have extra labels, need flat links"
        )
