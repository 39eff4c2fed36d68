"""A link's propagation: which gains it has when. `phy.superposition` applies them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wplnc_sim.phy.fading import Fading
from wplnc_sim.phy.multipath import FLAT
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

Span = tuple[int, int]


class Path(NamedTuple):
    """One tap of a link, at one antenna."""

    antenna: int
    tap: int
    link: "Link"


class Link:
    """Its gain is sqrt(snr) * gain * fading(t). The rows of a train are `period` symbols apart."""

    profile = FLAT

    def __init__(
        self,
        amplitude: complex,
        fading: Fading | None = None,
        outages: Sequence[Span] = (),
        period: int = 0,
    ) -> None:
        self.amplitude = complex(amplitude)
        self.fading = fading
        self.outages = outages
        self.period = period
        self._gains = np.array([[amplitude]], complex)
        self._window: tuple[int, int, int] | None = None

    @property
    def paths(self) -> Sequence[Path]:
        return (Path(0, 0, self),)

    def is_cut(self, start: int, end: int) -> bool:
        for down, up in self.outages:  # noqa: SIM110 (a generator would double the cost)
            if down < end and up > start:
                return True
        return False

    def cut(self, train: Samples, start: int, end: int) -> Samples:
        """What gets through of a transmission; the very same array if all of it does."""
        for down, up in self.outages:
            if down < end and up > start:
                train = train.copy()
                train[:, max(down - start, 0) : up - start] = 0
        return train

    def gains(self, start: int, count: int, train: int = 1) -> Array:
        """(train, count). An axis along which the gains do not change may have length 1."""
        if self.fading is None or self._window == (start, count, train):
            return self._gains
        factors = self.fading.train_gains(start, count, train, self.period)
        gains = np.empty(factors.shape, complex)
        if factors.shape[1] not in (1, count) or not _scale(factors, self.amplitude, gains):
            who = type(self.fading).__name__
            raise ValueError(f"{who}.gains must return 1 or {count} finite numbers")
        self._gains = gains
        self._window = (start, count, train)
        return gains


@kernel
def _scale(factors: Array, amplitude: complex, gains: Array) -> bool:
    """Returns whether all are finite."""
    total = 0.0
    for row in range(gains.shape[0]):
        for i in range(gains.shape[1]):
            gain = gains[row, i] = amplitude * factors[row, i]
            total += gain.real + gain.imag
    return math.isfinite(total)
