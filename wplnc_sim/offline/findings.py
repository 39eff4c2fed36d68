"""Averages what a replay's receiver finds in each frame: timings, offsets and signal to noise."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import total_variance
from wplnc_sim.receiver.receiver import Receiver


class _Mean:
    def __init__(self) -> None:
        self._total: Any = 0
        self._count = 0

    def add(self, value: Any) -> None:
        self._total = self._total + value
        self._count += 1

    def times(self, factor: float) -> Any:
        """Returns the mean times that, or None if there is none."""
        return (self._total * factor / self._count).tolist() if self._count else None


class Findings:
    def __init__(self) -> None:
        self._senders: dict[str, dict[str, _Mean]] = defaultdict(lambda: defaultdict(_Mean))
        self._dc = _Mean()

    def add(self, receiver: Receiver) -> None:
        """Takes in the frame that it has just decided on."""
        own = [self._senders[name] for name in receiver.senders]
        if offsets := receiver.decisions[0].prepared.offsets:
            rate = receiver.branches[0].blocks.bounds.rate
            self._dc.add(offsets[0].dc * math.sqrt(rate))
            for means, carrier in zip(own, offsets[0].carriers, strict=True):
                means["carrier"].add(carrier)
        if (model := _model_of(receiver)) is not None:
            timings = model.timings()
            snrs = model.powers.mean(axis=1) / total_variance(model.noise)
            for means, timing, snr in zip(own, timings - timings[0], snrs, strict=True):
                means["snr"].add(snr)
                if len(own) > 1:
                    means["delay"].add(timing)

    def fields(
        self, symbol_rate: float, dc_gain: float, clock_ppm: Callable[[str], float | None]
    ) -> dict[str, Any]:
        """`dc_gain` is from the file's samples to one sample a symbol at the receiver."""
        senders = {}
        for name, means in self._senders.items():
            snr = means["snr"].times(1)
            senders[name] = {
                "snr_db": 10 * math.log10(snr) if snr else None,
                "delay_symbols": means["delay"].times(1),
                "carrier_offset_hz": means["carrier"].times(symbol_rate),
                "clock_ppm": clock_ppm(name),
            }
        dc = self._dc.times(1 / dc_gain)
        return {"senders": senders, "dc_offset": dc and np.c_[np.real(dc), np.imag(dc)].tolist()}


def _model_of(receiver: Receiver) -> ChannelModel | None:
    """A learner that does not retrain has no belief about this frame."""
    learner = receiver.branches[0].learner
    is_current = learner is None or learner.trainer.can_retrain
    return receiver.decisions[0].prepared.model(0) if is_current else None
