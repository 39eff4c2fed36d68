"""The first stage: finds the frames in a reception, and the preamble that they begin with."""

from functools import cache

from wplnc_sim.channel.signals import Reception
from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.burst import Burst, BurstBatch, Preamble
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.phy.pulses import Pulse
from wplnc_sim.tools.arrays import Samples


def front_end(heard: Reception, pulse: Pulse | None, bounds: ChannelBounds) -> Samples:
    """Returns (antennas, frames, samples): all that a receiver within those bounds can use."""
    if heard.raw is None or bounds.is_flat:
        return heard.train[None]
    if pulse is None or heard.is_filtered:
        return heard.raw
    return past_the_filter(heard.raw, heard.raw.shape[2] // heard.train.shape[1], pulse, bounds)


def past_the_filter(samples: Samples, rate: int, pulse: Pulse, bounds: ChannelBounds) -> Samples:
    """Returns shaped samples at the lowest rate that loses nothing within those bounds.

    Where all paths are whole symbols late, that is the matched filter's output. It is just what
    rectangular pulses would have given.
    """
    return (pulse.matched if bounds.basis is None else pulse.at_own_rate)(samples, rate)


class Synchroniser:
    """Frames begin with the reception, and headers say which pilots each sender used.

    Within the `bounds`, each estimator or learner then finds the timings and carriers for itself.
    """

    def __init__(
        self,
        alphabet: Alphabet,
        layout: TxFormat,
        usual_rows: dict[str, int],
        bounds: ChannelBounds,
    ) -> None:
        self._alphabet = alphabet
        self._layout = layout
        self._length = layout.length - layout.guard
        self._bounds = bounds
        self._is_flat = bounds.is_flat
        self.rows = dict(usual_rows)
        """Those that each sender last used."""
        self._frame = cache(self._new_frame)
        self._expected = self._frame(*self.rows.values())

    def expected(self, heard: Reception) -> Burst:
        """Returns the frame that a reception begins with, but without its samples."""
        count = heard.train.shape[1]
        if count < self._length:
            raise ValueError(f"a frame has {self._length} symbols, but only {count} were heard")
        for sender, header in heard.headers.items():
            if self.rows.get(sender, header.pilot_row) != header.pilot_row:
                self.rows[sender] = header.pilot_row
                self._expected = self._frame(*self.rows.values())
        return self._expected

    def frames(self, heard: Reception) -> BurstBatch:
        template = self.expected(heard)
        samples, rate = heard.train[None], 1
        if heard.raw is not None and not self._is_flat:
            samples = front_end(heard, self._layout.pulse, self._bounds)
            rate = samples.shape[2] // heard.train.shape[1]
        return BurstBatch(samples, rate, template, heard.start, self._length, None, heard.period)

    def training(self, heard: Reception, rows: list[int]) -> BurstBatch:
        """Returns a reception of training symbols, from senders that use these pilot `rows`."""
        count = heard.train.shape[1] - self._layout.pulse_span
        preamble = Preamble.of_rows(self._alphabet, self._layout, rows, count)
        template = self._expected._replace(preamble=preamble, payload=0)
        samples = front_end(heard, self._layout.pulse, self._bounds)
        rate = samples.shape[2] // heard.train.shape[1]
        return BurstBatch(samples, rate, template, heard.start, count)

    def _new_frame(self, *rows: int) -> Burst:
        pilots = Preamble.of_rows(self._alphabet, self._layout, rows, self._layout.pilots)
        return Burst.of_frame(self._alphabet, self._layout, pilots)
