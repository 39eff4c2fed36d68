"""The behaviour extension point, and the parameters that every relay has."""

import inspect
from collections.abc import Callable, Generator
from typing import Annotated, Any, Literal

import simpy

from wplnc_sim.detectors.specs import DetectorSpec
from wplnc_sim.errors import InputError
from wplnc_sim.params import about, written
from wplnc_sim.registry import Factory, Kind, Spec

BEHAVIOURS = Kind("behaviour", tag="behaviour")
BehaviourSpec = Annotated[Spec, BEHAVIOURS]

Steps = Generator[simpy.Event, Any, None]


class RelaySpec(Spec):
    hnc: Annotated[
        Literal["xor", "modulo"] | None,
        about("The map from symbol pairs to labels; by default xor, and modulo for 16qam"),
    ] = None
    detector: Annotated[DetectorSpec, about("Decides what is forwarded")] = written("map")
    compare: Annotated[
        dict[str, DetectorSpec],
        about("More detectors by name, fed the same samples; they only keep score", max_length=64),
    ] = written({})


def behaviour(name: str, *, relays: bool = False) -> Callable[[Factory], Factory]:
    """Registers a generator function of a `Node` under the name that scenarios use.

    With `relays`, flows are routed through the node, and it takes `hnc`, `detector` and `compare`.
    """

    def base(factory: Any) -> type[Spec]:
        if not inspect.isgeneratorfunction(factory):
            raise InputError(
                f"the behaviour {name!r} must be a generator: yield what the node waits for"
            )
        return RelaySpec if relays else Spec

    return BEHAVIOURS.decorator(name, base)
