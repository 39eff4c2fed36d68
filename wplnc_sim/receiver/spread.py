"""What a receiver is built to cope with."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Profile
from wplnc_sim.phy.sounding import Sounder
from wplnc_sim.tools.arrays import Array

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

    def rate(self, samples_per_symbol: int) -> int:
        """The samples a symbol that are worth keeping apart."""
        return samples_per_symbol if self.is_fractional else 1

    def sounder(self, sent: Array, rate: int) -> Sounder:
        """For these (senders, n) known points. It searches within the bounds."""
        return Sounder(sent, rate, self.longest_delay, self.most_taps)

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
