"""The short way through a receiver, for `map` on uncoded frames over a flat link.

Most of a network's receptions are such, and the stages' own calls would cost far more than their
sums. It calls the same kernels as they do: all in one, where the centres fit in registers.
"""

import numpy as np

from wplnc_sim.detectors.reference import Map
from wplnc_sim.equalisation.burst import Preamble
from wplnc_sim.equalisation.sounding import sound_without_memory
from wplnc_sim.phy.decisions import decide_batch, decide_in_registers, fits_in_registers
from wplnc_sim.receiver.branch import Branch
from wplnc_sim.receiver.estimators import PilotEstimator
from wplnc_sim.tools.arrays import Array, Samples, Symbols
from wplnc_sim.tools.jit import kernel


class Slicer:
    """Gives what the branch that it `stands_for` would decide, and keeps nothing."""

    def __init__(self, branch: Branch) -> None:
        assert isinstance(branch.estimator, PilotEstimator)
        self._estimator = branch.estimator
        self._count = branch.blocks.layout.payload_symbols
        self._alphabet = branch.detector.alphabet

    @staticmethod
    def stands_for(branch: Branch) -> bool:
        layout = branch.blocks.layout
        return (
            type(branch.detector) is Map
            and type(branch.estimator) is PilotEstimator
            and branch.blocks.is_plain
            and layout.air is layout
        )

    def labels(self, frames: Samples, pilots: Preamble) -> Symbols:
        """Takes (frames, samples) that are heard whole."""
        sounder = self._estimator.sounder(pilots)
        decided = np.empty((len(frames), self._count), np.uint8)
        points, labels = self._alphabet.points, self._alphabet.labels
        # A lone sender's nearest point is its most probable, whatever the noise.
        judged = self._count if len(points) > 1 else 0
        if fits_in_registers(labels, judged > 0):
            _slice(frames, pilots.points, sounder.inverse, judged, points, labels, decided)
        else:
            state = sounder.state(frames[None], judged, points)
            gains = state.taps[:, :, 0, 0]
            decide_batch(frames, pilots.length, gains, state.noise, points, labels, True, decided)
        return decided


@kernel
def _slice(
    frames: Samples,
    sent: Array,
    inverse: Array,
    judged: int,
    points: Array,
    labels: Symbols,
    decided: Symbols,
) -> None:
    """The noise is `judged` by that many payload symbols; with 0 it plays no part."""
    senders, pilots = sent.shape
    taps = np.empty((len(frames), senders, 1, 1, 1), np.complex128)
    noise = np.empty(len(frames))
    sound_without_memory(frames[None], sent, inverse, judged, points, taps, noise)
    gains = taps.reshape(len(frames), senders, 1)
    for row in range(len(frames)):
        payload = frames[row, pilots : pilots + decided.shape[1]]
        sharp = 1 / noise[row] if judged else 0.0
        decide_in_registers(payload, gains[row], points, labels, sharp, decided[row])
