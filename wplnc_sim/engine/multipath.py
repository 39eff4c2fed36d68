"""Links with a delay, echoes or several antennas, and the radios that hear them."""

from collections.abc import Sequence

import numpy as np

from wplnc_sim.engine.link import Link, Path, Span
from wplnc_sim.engine.radio import Medium, Radio
from wplnc_sim.engine.signals import Reception, Transmission
from wplnc_sim.phy.impairments import Impairment, apply_to_train
from wplnc_sim.phy.multipath import Profile, merged
from wplnc_sim.phy.noise import fill_with_noise, noise_key
from wplnc_sim.phy.superposition import add_pulses, add_signal
from wplnc_sim.tools.arrays import Samples

MOST_SAMPLES = 2**26
"""In one reception, over all antennas."""


class MultipathLink(Link):
    """One direction of a link. Each tap at each antenna is a path, with a gain of its own.

    As a plain `Link` it stands for the first of them.
    """

    def __init__(self, profile: Profile, paths: Sequence[Path], outages: Sequence[Span]) -> None:
        first = paths[0].link
        super().__init__(first.amplitude, first.fading, outages, first.period)
        self.profile = profile
        self._paths = paths

    @property
    def paths(self) -> Sequence[Path]:
        return self._paths


class MultipathRadio(Radio):
    """It takes `rate` samples a symbol, at each of its antennas."""

    def __init__(
        self, medium: Medium, name: str, rng: np.random.Generator, antennas: int, rate: int
    ) -> None:
        super().__init__(medium, name, rng)
        self.further_receivers: list[list[Impairment]] = []
        """The impairments of each antenna after the first."""
        self._rate = rate
        self._noise_keys = [self._noise_key, *(noise_key(rng) for _ in range(antennas - 1))]

    def _fill(self, heard: Reception, noise_deviation: float) -> None:
        rate = self._rate
        rows, count = heard.train.shape
        shape = (len(self._noise_keys), rows, count * rate)
        if shape[0] * shape[2] > MOST_SAMPLES:
            raise ValueError(f"one reception holds at most {MOST_SAMPLES} samples")
        first = heard.start * rate
        period = self._medium.period * rate
        raw = np.empty(shape, np.complex64)
        for key, train in zip(self._noise_keys, raw, strict=True):
            fill_with_noise(key, first, period, train)
        if noise_deviation != 1:
            raw *= np.float32(noise_deviation)
        for sender in self._neighbours:
            for sent in sender._sent:
                self._add(sender.name, sent, heard, raw)
        if self.receiver:
            for antenna, chain in enumerate([self.receiver, *self.further_receivers]):
                raw[antenna] = apply_to_train(chain, raw[antenna], first, period)
        for sent in self._sent:
            begins, ends = (max(time - heard.start, 0) * rate for time in (sent.start, sent.end))
            raw[:, :, begins:ends] = 0
        heard.raw = raw
        heard.train = merged(raw[0], rate)

    def _add(self, sender: str, sent: Transmission, heard: Reception, raw: Samples) -> None:
        """A pulse has the gains of the time at which it was sent."""
        link = self.links[sender]
        end = heard.start + heard.train.shape[1]
        first = max(sent.start, heard.start - link.profile.tail)
        count = min(sent.end, end) - first
        if count <= 0:
            return
        train = link.cut(sent.train, sent.start, sent.end)
        if sent.start == heard.start and sent.end <= end and train is sent.train:
            heard.headers[sender] = sent.header
        rate = self._rate
        train = np.ascontiguousarray(train[:, first - sent.start :][:, :count])
        arrival = (first - heard.start) * rate + int(link.profile.delay * rate)
        for antenna, tap, path in link.paths:
            gains = path.gains(first, count, len(train))
            if rate == 1 and gains.shape[1] == 1:
                add_signal(raw[antenna], train, gains, arrival + tap)
            else:
                add_pulses(raw[antenna], train, gains, arrival + tap * rate, rate)
