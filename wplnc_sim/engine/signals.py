"""The records of what is sent and what is heard."""

from typing import NamedTuple

from wplnc_sim.tools.arrays import Samples


class FrameId(NamedTuple):
    source: str
    destination: str
    number: int


class Echo(NamedTuple):
    """How an amplifying relay came by its samples. Only `csi: perfect` makes use of it."""

    heard_at: int
    scale: float


class Header(NamedTuple):
    """What a receiver is told about a transmission for free. It never holds payload."""

    frames: tuple[FrameId, ...] = ()
    """The frames that it carries, combined if there are two."""
    pilot_row: int = 0
    training: bool = False
    acknowledges: tuple[FrameId, ...] = ()
    echo: Echo | None = None
    mapped: bool = False
    """It holds labels and a map's index. Which map it is must be read off the air."""


class Reception(NamedTuple):
    start: int
    samples: Samples
    """The sum of all that was on the air, plus noise; zero while this radio was sending."""
    headers: dict[str, Header]
    """By sender, of the transmissions that begin at `start` and were heard whole."""

    @property
    def frames(self) -> tuple[FrameId, ...]:
        return tuple(frame for header in self.headers.values() for frame in header.frames)
