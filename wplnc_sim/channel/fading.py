"""How a link's gain changes with time.

A model is a function of time: asking twice, or out of order, gives the same gains. Both ends of
a link ask, each when its own reception ends, so nothing else would be well defined.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import model_validator

from wplnc_sim.phy.processes import BlockDraws, ClarkeProcess, RandomWalk, gaussian, oscillation
from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.errors import BadValueError
from wplnc_sim.tools.params import about
from wplnc_sim.tools.registry import Factory, Kind, Spec, subclass_of
from wplnc_sim.tools.seeds import Seeds

FADING = Kind("fading")
FadingSpec = Annotated[Spec, FADING]


def fading(name: str, base: type[Spec] = Spec) -> Callable[[Factory], Factory]:
    """Registers a `Fading` class under the name that scenarios use."""
    return FADING.decorator(name, subclass_of(Fading, base))


@dataclass(frozen=True)
class FadingSetup:
    """What a fading model is given when it is made, once for each link."""

    symbol_rate: float
    """Symbols a second."""
    seeds: Seeds
    """This link's own: `seeds.rng(k)` always gives the same stream for the same `k`."""
    origin: int
    """When the first exchange starts, in symbols. Training comes before it."""
    slot: int
    """The length of a slot, in symbols."""
    exchange: int
    """The length of an exchange, in symbols."""
    slot_starts: tuple[int, ...] = ()
    """Where each slot begins within an exchange. Those of acknowledgements are shorter."""


class Fading(ABC):
    """How one link's gain changes. It must be a function of time: it is asked out of order."""

    memory: float = math.inf
    """Symbols after which the random part has forgotten its past. Intervals rest on it."""
    # Symbols within which it can be asked out of order at no cost. No train spans more.
    kept_symbols: float = math.inf

    def __init__(self, setup: FadingSetup) -> None:
        self.setup = setup

    @abstractmethod
    def gains(self, start: int, count: int) -> Array:
        """The complex factor for each of `count` symbols from `start`, or one for them all."""

    def train_gains(self, start: int, count: int, train: int, period: int) -> Array:
        """(train, count) or (train, 1): the gains of `train` stretches, `period` symbols apart."""
        if train == 1:
            return np.ascontiguousarray(self.gains(start, count), complex).reshape(1, -1)
        rows = [np.ravel(self.gains(start + row * period, count)) for row in range(train)]
        return np.array(np.broadcast_arrays(*rows), complex)


@fading("rotation")
class Rotation(Fading):
    """The phase turns steadily: exp(2 pi j hz t)."""

    memory = 0

    def __init__(
        self, setup: FadingSetup, hz: Annotated[float, about("Turns a second; either sign")]
    ) -> None:
        self._turns_per_symbol = hz / setup.symbol_rate

    def gains(self, start: int, count: int) -> Array:
        return np.asarray(self.train_gains(start, count, 1, 0)[0])

    def train_gains(self, start: int, count: int, train: int, period: int) -> Array:
        return oscillation(self._turns_per_symbol, start, count, train, period)


@fading("phase_noise")
class PhaseNoise(Fading):
    """The phase walks at random, by a variance of 2 pi linewidth_hz a second."""

    def __init__(
        self,
        setup: FadingSetup,
        linewidth_hz: Annotated[float, about("Full 3 dB width of the spectral line", gt=0)],
    ) -> None:
        variance = 2 * math.pi * linewidth_hz / setup.symbol_rate
        self._walk = RandomWalk(setup.seeds, math.sqrt(variance))
        self.memory = 8 / variance
        self.kept_symbols = self._walk.reach

    def gains(self, start: int, count: int) -> Array:
        return np.exp(1j * self._walk.values(start, count))


Doppler = Annotated[float | None, about("Largest Doppler shift of Clarke's spectrum", gt=0)]
Block = Annotated[
    Literal["exchange", "slot"] | Annotated[int, about("Symbols", ge=1, le=10**15)] | None,
    about("In place of doppler_hz: how long each independent draw is held"),
]


class _ScatterSpec(Spec):
    @model_validator(mode="after")
    def _one_time_scale(self: Any) -> Any:
        if (self.doppler_hz is None) == (self.block is None):
            raise BadValueError("give either doppler_hz or block")
        if self.block is None and getattr(self, "los_phase", None) == "random":
            raise BadValueError("a random phase is drawn per block; give block", "los_phase")
        if self.type == "rician" and self.los_phase is None:
            object.__setattr__(self, "los_phase", "fixed" if self.block is None else "random")
        return self


@fading("rayleigh", _ScatterSpec)
class Rayleigh(Fading):
    """Scattered paths alone: a complex Gaussian gain of mean power 1."""

    def __init__(self, setup: FadingSetup, doppler_hz: Doppler = None, block: Block = None) -> None:
        self._process: ClarkeProcess | BlockDraws
        if doppler_hz is not None:
            doppler = doppler_hz / setup.symbol_rate
            self._process = ClarkeProcess(setup.seeds, doppler)
            self.memory = 2 / doppler
        else:
            length = block if isinstance(block, int) else getattr(setup, str(block))
            period = length
            starts: tuple[int, ...] = (0,)
            if block == "slot":
                period = setup.exchange
                starts = setup.slot_starts or tuple(range(0, period, length))
            self._process = BlockDraws(setup.seeds, self._draw, setup.origin, starts, period)
            aligned = setup.exchange % period == 0 or period % setup.exchange == 0
            self.memory = length if aligned else 3 * length
        self.kept_symbols = self._process.reach

    def _draw(self, rng: np.random.Generator, count: int) -> Array:
        return gaussian(rng, count)

    def gains(self, start: int, count: int) -> Array:
        return self._process.values(start, count)

    def train_gains(self, start: int, count: int, train: int, period: int) -> Array:
        if isinstance(self._process, BlockDraws):
            if train == 1:
                return self._process.values(start, count)[None]
            steady = self._process.steady_values(start + period * np.arange(train), count)
            if steady is not None:
                return steady
        return super().train_gains(start, count, train, period)


@fading("rician", _ScatterSpec)
class Rician(Rayleigh):
    """A line of sight beside the scattered paths, of mean power 1 together."""

    def __init__(
        self,
        setup: FadingSetup,
        k_db: Annotated[float, about("Line-of-sight over scattered power", ge=-100, le=100)],
        doppler_hz: Doppler = None,
        block: Block = None,
        los_phase: Annotated[
            Literal["random", "fixed"] | None,
            about("Of the line of sight: by default random for each block, else fixed"),
        ] = None,
    ) -> None:
        super().__init__(setup, doppler_hz, block)
        k = 10 ** (k_db / 10)
        self._direct = math.sqrt(k / (k + 1))
        self._scattered = math.sqrt(1 / (k + 1))
        self._in_blocks = block is not None
        self._random_phase = los_phase != "fixed"

    def _draw(self, rng: np.random.Generator, count: int) -> Array:
        scattered = self._scattered * gaussian(rng, count)
        phase = np.exp(2j * np.pi * rng.random(count)) if self._random_phase else 1
        return np.asarray(self._direct * phase + scattered)

    def gains(self, start: int, count: int) -> Array:
        values = self._process.values(start, count)
        return values if self._in_blocks else self._direct + self._scattered * values
