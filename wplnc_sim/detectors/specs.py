"""The detector extension point, and the parameters that every detector has."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from wplnc_sim.detectors.base import Detector
from wplnc_sim.detectors.retraining import PolicySpec
from wplnc_sim.errors import InputError
from wplnc_sim.params import about, written
from wplnc_sim.registry import Factory, Kind, Spec

DETECTORS = Kind("detector")
DetectorSpec = Annotated[Spec, DETECTORS]


class ModelBasedSpec(Spec):
    csi: Annotated[
        Literal["pilots", "perfect"] | None,
        about("What it knows of the channel; by default the scenario's csi"),
    ] = None


class LearnedSpec(Spec):
    retrain: Annotated[PolicySpec, about("The retraining policy")] = written("track")
    train_on: Annotated[
        Literal["replay", "known"],
        about("First training: on samples replayed around the known symbols' clusters, or on them"),
    ] = "replay"
    noise_components: Annotated[
        int, about("Most Gaussians in the learned shape of a cluster", ge=1, le=64)
    ] = 8


def detector(name: str) -> Callable[[Factory], Factory]:
    """Registers a `Detector` or `LearnedDetector` class under the name that scenarios use."""

    def register(factory: Any) -> Any:
        if not (isinstance(factory, type) and issubclass(factory, Detector)):
            raise InputError(f"the detector {name!r} must subclass Detector or LearnedDetector")
        return DETECTORS.add(name, factory, LearnedSpec if factory.learns else ModelBasedSpec)

    return register
