"""The behaviour extension point, and the parameters that every relay has."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, WrapValidator, model_validator

from wplnc_sim.channel.impairments import ImpairmentSpec
from wplnc_sim.detectors.specs import DetectorSpec
from wplnc_sim.netcode.maps import checked_table
from wplnc_sim.netcode.rows import MOST_ROWS, NamedRows
from wplnc_sim.phy.modulation import Modulation
from wplnc_sim.tools.errors import BadValueError, InputError
from wplnc_sim.tools.params import Params, about, written
from wplnc_sim.tools.registry import Factory, Kind, Spec

BEHAVIOURS = Kind("behaviour", tag="behaviour")

MAX_ANTENNAS = 64
_ON_SCHEDULE = ("source", "sink", "relay")

Impairments = tuple[ImpairmentSpec, ...]


Table = Annotated[tuple[tuple[int, ...], ...], AfterValidator(checked_table)]


Bit = Annotated[int, Field(ge=0)]


class WrittenRows(Params):
    """A linear map: each row gives one bit of the label."""

    rows: Annotated[
        tuple[dict[str, Bit | tuple[Bit, ...]], ...],
        about(
            "Each is the XOR of some bits of some senders' symbols, as in {A: 0, B: [0, 1]}; bit 0 "
            "is the first",
            min_length=1,
            max_length=MOST_ROWS,
        ),
    ]

    @property
    def named(self) -> NamedRows:
        def planes(row: dict[str, Any]) -> tuple[tuple[str, int], ...]:
            listed = {
                name: bits if isinstance(bits, tuple) else (bits,) for name, bits in row.items()
            }
            return tuple((name, bit) for name, bits in listed.items() for bit in bits)

        return NamedRows(tuple(map(planes, self.rows)))

    @model_validator(mode="after")
    def _names_each_bit_once(self) -> Self:
        for place, row in enumerate(self.named.rows):
            if not row or len(set(row)) < len(row) or () in self.rows[place].values():
                raise BadValueError("name one or more bits, each once", "rows", place)
        return self


def _read_as_rows(value: Any, read_otherwise: Any) -> Any:
    """Goes by the shape, so that a mistake in rows is not reported against a table."""
    is_rows = isinstance(value, Mapping | WrittenRows)
    return WrittenRows.model_validate(value) if is_rows else read_otherwise(value)


class Outage(Params):
    """A time in which a node or a link is down."""

    at_s: Annotated[float, about("When it fails", ge=0, le=1e9)]
    until_s: Annotated[float | None, about("When it returns; by default never", le=1e9)] = None

    @model_validator(mode="after")
    def _ends_after_it_begins(self) -> Self:
        if self.until_s is not None and self.until_s <= self.at_s:
            raise BadValueError("must be later than at_s", "until_s")
        return self


Outages = Annotated[tuple[Outage, ...], about("Each {at_s, until_s}", max_length=1000)]
Metres = Annotated[float, about("Metres", ge=-1e9, le=1e9)]
Speed = Annotated[float, about("Metres a second", ge=-1e5, le=1e5)]


class NodeSpec(Spec):
    position: Annotated[tuple[Metres, Metres] | None, about("[x, y] in metres, for path_loss")] = (
        None
    )
    velocity: Annotated[
        tuple[Speed, Speed] | None, about("[x, y] in metres a second, from time 0; needs path_loss")
    ] = None
    power_dbm: Annotated[
        float, about("For path_loss, and for the energy used", ge=-200, le=200)
    ] = 0
    queue_frames: Annotated[int, about("Room in each flow's queue", ge=1, le=10_000)] = 32
    antennas: Annotated[int, about("For receiving", ge=1, le=MAX_ANTENNAS)] = 1
    clock_ppm: Annotated[
        float, about("How much too fast its symbol clock runs; needs rrc", ge=-1000, le=1000)
    ] = 0
    outages: Outages = ()
    modulation: Annotated[
        Modulation | None,
        about("Its own, of any size; by default the scenario's, or a QAM for its rows"),
    ] = None
    transmitter: Annotated[Impairments, about("Impairments of what it sends", max_length=32)] = ()
    receiver: Annotated[Impairments, about("Impairments of what it hears", max_length=32)] = ()

    @property
    def keeps_to_schedule(self) -> bool:
        """Whether it is sure to send and listen only in the slots that are planned for it."""
        return self.type_name in _ON_SCHEDULE

    @property
    def reacts(self) -> bool:
        """Whether it may act otherwise in one exchange than in the next."""
        return not self.keeps_to_schedule

    @property
    def detectors(self) -> list[Spec]:
        """The one in use, and any that are compared with it."""
        return list(filter(None, (detector_of(self), *getattr(self, "compare", {}).values())))


class EndSpec(NodeSpec):
    """Of any other node that may receive frames."""

    detector: Annotated[
        DetectorSpec | None, about("For all that it receives, and then scored; by default map")
    ] = None


class RelaySpec(NodeSpec):
    wait_s: Annotated[
        float, about("How long a lone frame waits for one to combine with", ge=0, le=1e6)
    ] = 0
    check_crc: Annotated[bool, about("Drop what fails its CRC, where it can be checked")] = True
    hnc: Annotated[
        Literal["xor", "modulo", "adaptive", "learned"] | Table | WrittenRows | None,
        WrapValidator(_read_as_rows),
        about("From symbol pairs to labels; by default xor, or modulo for uncoded QAM and PAM"),
    ] = None
    decoding: Annotated[
        Literal["separate", "joint"] | None,
        about("Under a code; by default joint wherever it can be"),
    ] = None
    detector: Annotated[DetectorSpec, about("Decides what is forwarded")] = written("map")
    compare: Annotated[
        dict[str, DetectorSpec],
        about("More detectors by name, fed the same samples; they only keep score", max_length=64),
    ] = written({})
    compute_rate: Annotated[
        float | None, about("Operations a second for retraining; by default it takes no time", ge=1)
    ] = None

    @property
    def reacts(self) -> bool:
        return super().reacts or bool(self.wait_s)

    @model_validator(mode="before")
    @classmethod
    def _has_rows_under_their_key(cls, value: Any) -> Any:
        hnc = value.get("hnc") if isinstance(value, Mapping) else None
        if isinstance(hnc, list) and any(isinstance(row, Mapping) for row in hnc):
            raise BadValueError("rows need their key, as in {rows: [{A: 0, B: 0}]}", "hnc")
        return value


BehaviourSpec = Annotated[NodeSpec, BEHAVIOURS]


def detector_of(node: NodeSpec) -> Spec | None:
    """The one that the scenario gives it, and that is scored."""
    return node.detector if isinstance(node, RelaySpec | EndSpec) else None


def behaviour(name: str, *, relays: bool = False) -> Callable[[Factory], Factory]:
    """Registers a generator function of a `Node` under the name that scenarios use.

    With `relays`, flows are routed through the node, and it takes `hnc`, `detector` and `compare`.
    Any other takes `detector`, unless it has a parameter of that name.
    """

    def base(factory: Any) -> type[Spec]:
        if not inspect.isgeneratorfunction(factory):
            raise InputError(
                f"the behaviour {name!r} must be a generator: yield what the node waits for"
            )
        if relays:
            return RelaySpec
        has_own = "detector" in inspect.signature(factory).parameters
        return NodeSpec if has_own else EndSpec

    return BEHAVIOURS.decorator(name, base)
