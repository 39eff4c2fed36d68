"""Frames that are detected only once a node has put in the part that it knows.

An amplified sum has the node's own signal in it. Under a map that changes, the node's own symbols
rule out most labels. Either way the channel is estimated at once, and the rest waits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wplnc_sim.channel.signals import Reception
from wplnc_sim.equalisation.burst import Burst, BurstBatch, Preamble
from wplnc_sim.equalisation.choice import equaliser_for
from wplnc_sim.equalisation.model import ChannelModel, ChannelState
from wplnc_sim.netcode.adaptive import AgreedMaps
from wplnc_sim.netcode.functions import NetworkFunction
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.receiver.branch import Branch
from wplnc_sim.receiver.estimators import Estimator, TrackedEstimator
from wplnc_sim.receiver.synchroniser import Synchroniser
from wplnc_sim.tools.arrays import Array, Floats, Symbols

_RULED_OUT = np.float32(-1e30)


@dataclass(frozen=True, eq=False)
class Deferred(NetworkFunction):
    """A packet's function while its symbols are still the samples that were heard."""

    detect: Callable[[Symbols, int], Symbols]
    """Takes the known frame's symbols and its position, and gives the other frame's."""

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        return self.detect(own, position)


class RelayedSum:
    """Receives some senders through a relay that amplifies. Their pilots show both links.

    `branches` has one for each sender alone, and they share an estimator of all senders' taps.
    """

    def __init__(self, synchroniser: Synchroniser, branches: Sequence[Branch]) -> None:
        self._synchroniser = synchroniser
        self._branches = branches
        self._points = [branch.detector.alphabet.points[0] for branch in branches]

    def packet(self, heard: Reception, frames: tuple[FrameId, ...]) -> Packet:
        batch = self._synchroniser.frames(heard).at_rate(self._branches[0].blocks.bounds.rate)
        state = self._branches[0].estimate(batch.without_payloads())
        if len(self._branches) == 1:
            return Packet(frames, self._decided(self._branches[0], batch, state))

        def detect(own: Symbols, position: int) -> Symbols:
            other = 1 - position
            points = np.outer(np.arange(2) == other, self._points[other])
            sizes = (points.shape[1], 1) if position else (1, points.shape[1])
            template = batch.template._replace(points=points, sizes=sizes)
            known = self._points[position][self._branches[position].blocks.layout.on_air(own)]
            return self._decided(self._branches[other], batch.taken_as(template, known), state)

        return Packet(frames, heard.train, Deferred(detect))

    def _decided(self, branch: Branch, batch: BurstBatch, state: ChannelState) -> Symbols:
        return branch.decide(branch.equalise(batch, state), branch.blocks.layout).symbols


class RelayedLabels:
    """Receives a relay's labels under maps that it has agreed on, and reads off which it used."""

    def __init__(self, agreed: AgreedMaps, usual: Constellation, estimator: Estimator) -> None:
        self._agreed = agreed
        self._usual = usual
        self._estimator = estimator
        self._frames: dict[tuple[Preamble, int, int], tuple[Burst, Floats]] = {}

    def packet(
        self, heard: Reception, frames: tuple[FrameId, ...], batch: BurstBatch, told: int | None
    ) -> Packet:
        """`told` is the map's index, if the header gave it."""
        batch = replace(batch, length=batch.length + self._agreed.index_symbols)
        state = self._estimator.estimate(batch.without_payloads())
        sounded = state.of(0)

        def detect(own: Symbols, position: int) -> Symbols:
            # A relay that chooses works out one exchange at a time.
            index = self._index(batch.of(0), sounded) if told is None else told
            template, priors = self._frame(batch.template, index, position)
            whole = batch.taken_as(template._replace(prior=priors.take(own[0], axis=1)))
            model, refined = sounded, state
            if isinstance(self._estimator, TrackedEstimator):
                refined = self._estimator.refine(whole.of(0), sounded)
                model = refined.of(0)
            burst = whole.without_dc(refined).of(0)
            labels = equaliser_for(burst, model).labels(np.arange(len(priors)))
            return self._agreed.book.maps[index].solve(labels[None], own, position)

        return Packet(frames, heard.train, Deferred(detect))

    def _frame(self, usual: Burst, index: int, position: int) -> tuple[Burst, Floats]:
        """Returns the frame as that map makes it, and its (labels, own symbols) priors."""
        key = (usual.preamble, index, position)
        if key not in self._frames:
            hnc = self._agreed.book.maps[index]
            known = np.concatenate([usual.preamble.points[0], self._agreed.index_points(index)])
            points = hnc.broadcast_points(self._usual)
            frame = usual._replace(
                preamble=Preamble(known[None]), points=points[None], sizes=(len(points),)
            )
            table = hnc.table.T if position else hnc.table
            is_possible = (table == np.arange(len(points))[:, None, None]).any(axis=2)
            self._frames[key] = frame, np.where(is_possible, np.float32(0), _RULED_OUT)
        return self._frames[key]

    def _index(self, burst: Burst, model: ChannelModel) -> int:
        """Returns the map whose index, after the pilots, best explains the samples."""
        agreed = self._agreed
        if not agreed.index_symbols:
            return 0
        pilots = burst.preamble.length
        stop = pilots + agreed.index_symbols
        # The signal is linear in the index's bits, so one for each bit serves all maps. They are
        # worked out end to end, with silence between.
        parts = np.zeros((1 + agreed.book.index_bits, stop + model.support.tail), complex)
        parts[0, :pilots] = burst.preamble.points
        parts[1:, pilots:stop] = agreed.index_pattern
        signal = model.during(pilots, pilots + 1).signal(
            parts.reshape(1, -1), parts.size * burst.rate
        )
        (delay,) = model.support.onsets
        heard = slice(delay + pilots * burst.rate, delay + stop * burst.rate)
        signals = signal.reshape(len(signal), len(parts), -1)[..., heard]
        left = (burst.samples[:, heard] - signals[:, 0])[:, None] - agreed.index_signs @ signals[
            :, 1:
        ]
        return int((np.abs(left) ** 2).sum(axis=(0, 2)).argmin())
