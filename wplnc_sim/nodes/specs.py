"""The behaviour extension point, and the parameters that every relay has."""

import inspect
from collections.abc import Callable, Generator
from typing import Annotated, Any, Literal

import simpy

from wplnc_sim.detectors.specs import DetectorSpec
from wplnc_sim.errors import InputError
from wplnc_sim.params import about, written
from wplnc_sim.phy.impairments import ImpairmentSpec
from wplnc_sim.phy.modulation import Modulation
from wplnc_sim.registry import Factory, Kind, Spec

BEHAVIOURS = Kind("behaviour", tag="behaviour")

Steps = Generator[simpy.Event, Any, None]


Impairments = tuple[ImpairmentSpec, ...]


class NodeSpec(Spec):
    modulation: Annotated[
        Modulation | None, about("Its own points, as many as the scenario's modulation has")
    ] = None
    transmitter: Annotated[Impairments, about("Impairments of what it sends", max_length=32)] = ()
    receiver: Annotated[Impairments, about("Impairments of what it hears", max_length=32)] = ()


class RelaySpec(NodeSpec):
    hnc: Annotated[
        Literal["xor", "modulo"] | None,
        about("The map from symbol pairs to labels; by default xor, and modulo for 16qam"),
    ] = None
    detector: Annotated[DetectorSpec, about("Decides what is forwarded")] = written("map")
    compare: Annotated[
        dict[str, DetectorSpec],
        about("More detectors by name, fed the same samples; they only keep score", max_length=64),
    ] = written({})
    compute_rate: Annotated[
        float | None, about("Operations a second for retraining; by default it takes no time", ge=1)
    ] = None


BehaviourSpec = Annotated[NodeSpec, BEHAVIOURS]


def behaviour(name: str, *, relays: bool = False) -> Callable[[Factory], Factory]:
    """Registers a generator function of a `Node` under the name that scenarios use.

    With `relays`, flows are routed through the node, and it takes `hnc`, `detector` and `compare`.
    """

    def base(factory: Any) -> type[Spec]:
        if not inspect.isgeneratorfunction(factory):
            raise InputError(
                f"the behaviour {name!r} must be a generator: yield what the node waits for"
            )
        return RelaySpec if relays else NodeSpec

    return BEHAVIOURS.decorator(name, base)
