"""When a learned detector trains again, on what, and from where."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Protocol

from wplnc_sim.detectors.base import DetectorSetup
from wplnc_sim.tools.params import about
from wplnc_sim.tools.registry import Factory, Kind, Spec, subclass_of

RETRAINING = Kind("retraining policy")
PolicySpec = Annotated[Spec, RETRAINING]

Source = Literal["replay", "pilots", "decisions"]


def retraining_policy(name: str) -> Callable[[Factory], Factory]:
    """Registers a `RetrainingPolicy` class under the name that scenarios use."""
    return RETRAINING.decorator(name, subclass_of(RetrainingPolicy))


@dataclass(frozen=True)
class Retrain:
    """A policy's order to train now."""

    data: Source = "replay"
    """`replay`, `pilots` or `decisions`."""
    fresh: bool = False
    """Whether to start over from random weights."""
    epochs: int | None = None
    """By default the detector's own number."""
    window: int = 8
    """How many recent frames give their pilots, unless the data is replayed."""


class Status(Protocol):
    """What a policy may go by. It has seen the current frame, but not its true symbols."""

    @property
    def frames_since_training(self) -> int:
        """The current frame included."""

    @property
    def drift(self) -> float:
        """The furthest that a cluster has moved since the last training, in noise deviations."""

    @property
    def pilot_error_rate(self) -> float:
        """Of the detector as it stands, on the current frame's pilots."""


class RetrainingPolicy(ABC):
    """Decides, frame by frame, whether a learned detector trains again, and on what."""

    retrains: ClassVar[bool] = True
    """False for a policy that never does."""
    tracks_clusters = True
    """False spares the tracking, for a policy that neither replays nor asks for `drift`."""
    memory: float = 1
    """Frames for which one training shapes the decisions. Intervals rest on it."""

    def __init__(self, setup: DetectorSetup) -> None:
        self.setup = setup

    @abstractmethod
    def decide(self, status: Status) -> Retrain | None:
        """Called for each frame, before it is detected."""


def keeps_clusters(policy: RetrainingPolicy) -> bool:
    """Whether the clusters stay up to date for as long as there are lessons."""
    return policy.tracks_clusters or not policy.retrains


Data = Annotated[
    Source,
    about(
        "replay: samples made up around the tracked clusters; pilots: those of recent frames; "
        "decisions: those pilots, and the current payload as the detector labels it"
    ),
]
Every = Annotated[int, about("Frames between retrainings", ge=1)]
Epochs = Annotated[int | None, about("Epochs each time; by default the detector's", ge=1, le=10**6)]
Window = Annotated[int, about("Recent frames whose pilots are used", ge=1, le=10**4)]


@retraining_policy("never")
class Never(RetrainingPolicy):
    """Keeps what the training symbols taught."""

    retrains = False
    tracks_clusters = False

    def decide(self, status: Status) -> None:
        return None


class _Periodic(RetrainingPolicy):
    def __init__(self, order: Retrain, every: int) -> None:
        self._order = order
        self._every = every
        self.tracks_clusters = order.data == "replay"
        self.memory = every + (0 if self.tracks_clusters else order.window)

    def decide(self, status: Status) -> Retrain | None:
        return self._order if status.frames_since_training >= self._every else None


@retraining_policy("track")
class Track(_Periodic):
    """Tracks the clusters by EM and carries on training on samples replayed around them."""

    def __init__(self, setup: DetectorSetup, every: Every = 1, epochs: Epochs = None) -> None:
        super().__init__(Retrain("replay", False, epochs), every)


@retraining_policy("warm")
class Warm(_Periodic):
    """Carries on from the present weights, on recent pilots unless told otherwise."""

    _starts_over = False

    def __init__(
        self,
        setup: DetectorSetup,
        every: Every = 1,
        data: Data = "pilots",
        window: Window = 8,
        epochs: Epochs = None,
    ) -> None:
        super().__init__(Retrain(data, self._starts_over, epochs, window), every)


@retraining_policy("scratch")
class Scratch(Warm):
    """Starts over from new random weights, on recent pilots unless told otherwise."""

    _starts_over = True


@retraining_policy("on_drift")
class OnDrift(RetrainingPolicy):
    """Tracks the clusters, and retrains only once they have moved."""

    def __init__(
        self,
        setup: DetectorSetup,
        threshold: Annotated[
            float, about("How far a cluster may move, in noise deviations", gt=0)
        ] = 0.25,
        data: Data = "replay",
        window: Window = 8,
        epochs: Epochs = None,
    ) -> None:
        self._threshold = threshold
        self._order = Retrain(data, False, epochs, window)

    def decide(self, status: Status) -> Retrain | None:
        return self._order if status.drift > self._threshold else None
