"""What a receiver is built to cope with, and which detectors can serve there."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from wplnc_sim.detectors.sequence import SEQUENCE_DETECTORS
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Profile, lags_of
from wplnc_sim.phy.trellis import MAX_STATES, memory

# With fewer to spare, some wrong delay may fit the pilots as well as the right one.
_SPARE_PILOTS = 12


class Spread(NamedTuple):
    """Bounds on its senders' links, taken together. A real receiver is designed to such bounds."""

    longest_delay: int
    """Rounded up to whole symbols."""
    is_fractional: bool
    """Whether delays may be fractions of a symbol."""
    most_taps: int
    antennas: int

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> "Spread":
        return cls(
            longest_delay=max(math.ceil(each.delay) for each in profiles),
            is_fractional=any(each.delay.denominator > 1 for each in profiles),
            most_taps=max(each.taps for each in profiles),
            antennas=profiles[0].antennas,
        )

    @property
    def has_memory(self) -> bool:
        return self.longest_delay > 0 or self.most_taps > 1

    def needs_equaliser(self, layout: FrameFormat) -> bool:
        return self.has_memory or self.antennas > 1 or layout.ofdm is not None

    def needs_context(self, layout: FrameFormat) -> bool:
        """Whether a pair is spread over more than one sample, even after the waveform is undone."""
        return self.antennas > 1 or (self.is_fractional if layout.ofdm else self.has_memory)

    def described(self, layout: FrameFormat) -> str:
        """Why it needs an equaliser."""
        causes = {
            "a delay": self.longest_delay > 0,
            "taps": self.most_taps > 1,
            "several antennas": self.antennas > 1,
            "OFDM": layout.ofdm is not None,
        }
        return " and ".join(name for name, applies in causes.items() if applies)

    def fewest_pilots(self, senders: int) -> int:
        if not self.has_memory:
            return senders
        return self.longest_delay + 2 * senders * self.most_taps + _SPARE_PILOTS


def trellis_obstacle(profiles: Sequence[Profile], layout: FrameFormat) -> str | None:
    """Why no detector can serve these links, if none can."""
    if layout.ofdm is not None:
        return None
    rate = math.lcm(*(each.delay.denominator for each in profiles))
    delays = [int(each.delay * rate) for each in profiles]
    held = memory(lags_of(delays, [each.taps for each in profiles], rate, min(delays)))
    size = layout.constellation.size
    if size**held <= MAX_STATES:
        return None
    return (
        f"its delays and taps need a trellis that remembers {held} symbols of {size} points, "
        f"which is {size}^{held} states, and the limit is {MAX_STATES}; use fewer taps, delays "
        "that lie closer together, fewer points or waveform: ofdm"
    )


def detector_obstacle(spec: Any, csi: str, spread: Spread, layout: FrameFormat) -> str | None:
    """Why this detector cannot serve a receiver that needs an equaliser, if it cannot."""
    cause = spread.described(layout)
    if isinstance(spec, LearnedSpec):
        return (
            f"{spec.type_name!r} learns from single samples, and cannot work with {cause}; use map"
        )
    if csi == "training":
        return f"csi: training estimates one gain a sender, and cannot work with {cause}"
    if spread.needs_context(layout) and not (
        spec.is_built_in and spec.type_name in SEQUENCE_DETECTORS
    ):
        return (
            f"{spec.type_name!r} takes one sample a symbol, and cannot work with {cause}; use map"
        )
    return None


def pilot_obstacle(spread: Spread, senders: int, layout: FrameFormat) -> str | None:
    fewest = spread.fewest_pilots(senders)
    if layout.pilots >= fewest:
        return None
    return (
        f"needs at least {fewest} pilots to estimate its senders' delays and taps; "
        "raise frame.pilots or use csi: perfect"
    )
