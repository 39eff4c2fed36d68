"""The records of what is sent and what is heard."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from wplnc_sim.netcode.fields import NO_FIELDS, Fields
from wplnc_sim.netcode.functions import XOR, NetworkFunction
from wplnc_sim.netcode.packet import NO_GAPS, FrameId
from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.tools.arrays import Samples


@dataclass(slots=True)
class Header:
    """What a receiver is told about a transmission for free. It never holds payload."""

    frames: tuple[FrameId, ...] = ()
    """The frames that it stands for."""
    pilot_row: int = 0
    function: NetworkFunction = XOR
    """How those frames are combined, if there are several."""
    training: bool = False
    acknowledges: tuple[FrameId, ...] = ()
    guard: int = 0
    """For how many symbols its sender stays silent after it."""
    control: bool = False
    """Whether it only serves to agree on something, or to keep others off the channel."""
    control_bytes: int | None = None
    """The size of a control frame that holds bytes. It is None for any other transmission."""
    modulation: Constellation | None = None
    """Its `name` and `points`, if it is not the sender's usual one."""
    fields: Fields = NO_FIELDS
    """The values that its sender gave as `fields`, by name."""
    is_for_the_mac: bool = False
    """Whether a MAC sent it for its own ends, so that `listen` passes it over."""
    rate: int = 1
    """The samples a symbol. It is above 1 only for a shaped signal that a relay amplifies."""
    blocks: slice | None = None
    """Where its OFDM blocks lie."""
    gaps: frozenset[int] = NO_GAPS
    """The rows of a train in which nothing is sent."""


@dataclass(slots=True)
class Transmission:
    """Nothing changes it once it is on the air, and no behaviour sees it.

    The times are those of its first row.
    """

    sender: str
    start: int
    end: int
    batch: Samples
    """(rows, n * rate)."""
    header: Header
    rate: int = 1
    """With more than one sample a symbol, the signal is already shaped."""
    power: float = 1
    """The square of the gain that its sender gave it."""


class SentGains:
    """The factor by which a node has scaled what it sent, over time. It keeps only the changes."""

    def __init__(self) -> None:
        self.latest: complex = 1
        self._times = array("q")
        self._parts = array("d")

    def __bool__(self) -> bool:
        return bool(self._times)

    def change(self, time: int, gain: complex) -> None:
        self.latest = gain
        self._times.append(time)
        self._parts.extend((gain.real, gain.imag))

    def at(self, time: int) -> complex:
        changes = bisect_right(self._times, time)
        return complex(*self._parts[2 * changes - 2 : 2 * changes]) if changes else 1


@dataclass(slots=True, eq=False, weakref_slot=True)
class Reception:
    """What a radio heard: all that was on the air, plus noise; zero while it was sending itself."""

    start: int
    """The time of the first sample, in symbols."""
    train: Samples
    """(train, n): a row for each exchange that it stands for; usually there is one."""
    headers: dict[str, Header]
    """By sender, of the transmissions that begin at `start` and were heard whole.

    Under random access it is empty, unless `senders` is `told`.
    """
    raw: Samples | None = None
    period: int = 0
    is_filtered: bool = False
    reported_by: tuple[object, ...] = ()
    detected: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def samples(self) -> Samples:
        """(n,) complex64: the matched filter's output for each symbol, at the first antenna."""
        first: Samples = self.train[0]
        return first

    @property
    def antenna_samples(self) -> Samples:
        """(antennas, n * samples_per_symbol): all that was heard. The noise has power 1 in each."""
        return self.train[:1] if self.raw is None else self.raw[:, 0]

    @property
    def frames(self) -> tuple[FrameId, ...]:
        """The ids of all the frames that the headers name."""
        return tuple(frame for header in self.headers.values() for frame in header.frames)

    def rows(self) -> Iterator[tuple[int, "Reception"]]:
        for row in range(len(self.train)):
            if not any(row in header.gaps for header in self.headers.values()):
                raw = None if self.raw is None else self.raw[:, row : row + 1]
                start = self.start + row * self.period
                yield row, Reception(start, self.train[row : row + 1], self.headers, raw)

    def after(self, symbols: int) -> "Reception":
        """Returns what is left after that many symbols, with no headers."""
        rate = 1 if self.raw is None else self.raw.shape[2] // self.train.shape[1]
        raw = None if self.raw is None else self.raw[..., symbols * rate :].copy()
        return Reception(self.start + symbols, self.train[:, symbols:].copy(), {}, raw)
