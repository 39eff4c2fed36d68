"""Works out a reception's samples: noise, plus each transmission through its link."""

from collections.abc import Sequence

import numpy as np

from wplnc_sim.channel.impairments import Impairment, apply_to_batch
from wplnc_sim.channel.link import Link
from wplnc_sim.channel.shaping import Shaper
from wplnc_sim.channel.signals import Reception, Transmission
from wplnc_sim.channel.witness import Arrival
from wplnc_sim.phy.multipath import merged
from wplnc_sim.phy.noise import fill_with_noise, noise_key
from wplnc_sim.phy.superposition import add_pulses
from wplnc_sim.tools.arrays import Samples

MOST_SAMPLES = 2**26
"""In one reception, over all antennas."""

Signal = tuple[Transmission, Link, bool]
"""The last says whether it begins with the reception, and is heard whole."""


class Mixer:
    """One radio's. It takes `rate` samples a symbol at each of its antennas."""

    def __init__(
        self, rng: np.random.Generator, antennas: int, rate: int, shaper: Shaper | None
    ) -> None:
        self.rate = rate
        self.impairments: list[list[Impairment]] = []
        """Those behind each antenna, if there are any."""
        self._shaper = shaper
        self._noise_keys = [noise_key(rng) for _ in range(antennas)]
        self._keeps_raw = antennas * rate > 1 or shaper is not None

    def fill(
        self,
        heard: Reception,
        signals: Sequence[Signal],
        own: Sequence[Transmission] = (),
        noise_deviation: float = 1,
        arrivals: list[Arrival] | None = None,
    ) -> None:
        """It hears nothing during its `own` transmissions.

        Any `arrivals` are worked out from the same gains, since a user's fading may keep state.
        """
        rate = self.rate
        start = heard.start
        first, period = start * rate, heard.period * rate
        antennas = self._room_for(heard) if self._keeps_raw else (heard.train,)
        for antenna, key in enumerate(self._noise_keys):
            fill_with_noise(key, first, period, antennas[antenna])
            if noise_deviation != 1:
                antennas[antenna][:] *= np.float32(noise_deviation)
        is_plain = arrivals is None and not self._keeps_raw
        for sent, link, is_whole in signals:
            if is_whole and is_plain and not link.tail:
                rows, count = sent.batch.shape
                add_pulses(heard.train, sent.batch, link.paths[0].gains(start, count, rows), 0, 1)
            else:
                self._add(sent, link, heard, antennas, arrivals)
        if self.impairments:
            for samples, chain in zip(antennas, self.impairments, strict=True):
                samples[:] = apply_to_batch(chain, samples, first, period)
        for sent in own:
            begin, stop = (max(time - start, 0) * rate for time in (sent.start, sent.end))
            for samples in antennas:
                samples[:, begin:stop] = 0
        if self._keeps_raw:
            matched = merged if self._shaper is None else self._shaper.pulse.matched
            heard.train = matched(antennas[0], rate)

    def _add(
        self,
        sent: Transmission,
        link: Link,
        heard: Reception,
        antennas: Sequence[Samples],
        arrivals: list[Arrival] | None,
    ) -> None:
        """Adds all that reaches a reception of one transmission, over each of its link's paths."""
        rate = self.rate
        if self._shaper is not None:
            power = self._shaper.add(antennas, heard.start, rate, sent, link)
            if arrivals is not None:
                arrivals.append(_shaped_arrival(sent, link, power))
            return
        # A pulse has the gains of the time at which it was sent.
        begins, batch = _part_heard(sent, link, heard)
        rows, count = batch.shape
        delay = (begins - heard.start) * rate + (link.profile.delay_at(rate) if link.tail else 0)
        if arrivals is not None:
            is_cut = link.is_cut(sent.start, sent.end)
            arrivals.append(Arrival(sent.sender, begins, np.zeros(count), is_cut))
        for path in link.paths:
            gains = path.gains(begins, count, rows)
            add_pulses(antennas[path.antenna], batch, gains, delay + path.tap * rate, rate)
            if arrivals is not None:
                arrivals[-1].powers[:] += np.abs(gains[0] * batch[0]) ** 2 / len(antennas)

    def _room_for(self, heard: Reception) -> Sequence[Samples]:
        """Gives the reception room for all its samples, and returns each antenna's part of it."""
        rows, count = heard.train.shape
        shape = (len(self._noise_keys), rows, count * self.rate)
        if shape[0] * shape[2] > MOST_SAMPLES:
            raise ValueError(f"one reception holds at most {MOST_SAMPLES} samples")
        heard.raw = np.empty(shape, np.complex64)
        return list(heard.raw)


def _shaped_arrival(sent: Transmission, link: Link, power: float) -> Arrival:
    """Spreads the mean `power` of a link's paths evenly over a transmission."""
    count = sent.end - sent.start
    level = power * np.sum(np.abs(sent.batch[0]) ** 2) / (count * sent.rate)
    levels = link.cut(np.full((1, count), level), sent.start, sent.end)[0]
    return Arrival(sent.sender, sent.start, levels, link.is_cut(sent.start, sent.end))


def _part_heard(sent: Transmission, link: Link, heard: Reception) -> tuple[int, Samples]:
    """Returns the start and the symbols of what reaches a reception, past any outage."""
    end = heard.start + heard.train.shape[1]
    batch = link.cut(sent.batch, sent.start, sent.end)
    first = max(sent.start, heard.start - link.tail)
    return first, np.ascontiguousarray(batch[:, first - sent.start : end - sent.start])
