"""A frame as it was heard, with all that its receiver knows of what was sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.model import ChannelModel, ChannelState, Support
from wplnc_sim.equalisation.sounding import Sounder
from wplnc_sim.equalisation.timing import BandLimitedSounder
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.phy.multipath import merged
from wplnc_sim.phy.ofdm import Ofdm
from wplnc_sim.tools.arrays import Array, Floats, Samples

NO_SAMPLES = np.zeros((1, 0), np.complex64)


class Preamble:
    """The known symbols that a burst begins with: its pilots, or training symbols."""

    def __init__(self, points: Array, pairs: Array | None = None) -> None:
        self.points = np.ascontiguousarray(points, complex)
        """(senders, length)."""
        self.pairs = pairs
        """(length,): the pair that each carries. None if the points are no constellation's."""
        self.length: int = points.shape[1]
        self._sounders: dict[tuple[ChannelBounds, bool], Sounder] = {}

    @classmethod
    def of_rows(
        cls, alphabet: Alphabet, layout: TxFormat, rows: Sequence[int], length: int
    ) -> "Preamble":
        """Returns the first known symbols of senders that use these pilot `rows`."""
        senders = zip(rows, alphabet.shape, strict=True)
        pairs = alphabet.pairs([layout.known_symbols(row, length, size) for row, size in senders])
        pairs.flags.writeable = False
        return cls(alphabet.points[:, pairs], pairs)

    def part(self, start: int, stop: int) -> "Preamble":
        if start == 0 and stop >= self.length:
            return self
        pairs = None if self.pairs is None else self.pairs[start:stop]
        return Preamble(self.points[:, start:stop], pairs)

    def sounder(self, bounds: ChannelBounds, is_cut_before: bool = False) -> Sounder:
        if (bounds, is_cut_before) not in self._sounders:
            kind = Sounder if bounds.basis is None else BandLimitedSounder
            self._sounders[bounds, is_cut_before] = kind(self.points, bounds, is_cut_before)
        return self._sounders[bounds, is_cut_before]


class Burst(NamedTuple):
    """A preamble, and then a payload of unknown symbols. Training symbols are all preamble."""

    samples: Samples
    """(antennas, samples), from the first symbol's start to as much of the tail as was heard."""
    rate: int
    """Samples a symbol."""
    preamble: Preamble
    points: Array
    """(senders, pairs): what each sender puts on the air for each pair of the payload."""
    sizes: tuple[int, ...]
    """How many points each sender may have sent: 1 for a sender whose payload is `known`."""
    payload: int = 0
    """How many symbols follow the preamble."""
    ofdm: Ofdm | None = None
    """The payload's waveform. A preamble is always sent on a single carrier."""
    known: Array | None = None
    """(payload,): the points of that sender, if there is one."""
    prior: Floats | None = None
    """(pairs, payload): log-probabilities, where not every pair is equally likely."""
    is_cut_before: bool = False
    """Whether other symbols were sent before it, and not silence."""
    is_cut_after: bool = False
    carriers: Array | None = None
    """(senders,): any offsets that were found, in cycles a symbol. Taps leave them out."""
    first: int = 0
    """The symbols that have gone by since the carriers' phases were 0."""

    @classmethod
    def of_frame(cls, alphabet: Alphabet, layout: TxFormat, pilots: Preamble) -> "Burst":
        """Returns a frame of that format, with no samples yet."""
        payload = layout.air.payload_symbols
        return cls(NO_SAMPLES, 1, pilots, alphabet.points, alphabet.shape, payload, layout.ofdm)

    @property
    def length(self) -> int:
        """The symbol times that it was sent in."""
        payload = self.payload if self.ofdm is None else self.ofdm.airtime(self.payload)
        return self.preamble.length + payload

    def boundary(self, time: int) -> int:
        """Returns the first symbol time, from that one on, at which it can be cut."""
        beyond = time - self.preamble.length
        if self.ofdm is not None and beyond > 0:
            time += -beyond % self.ofdm.airtime(1)
        return min(time, self.length)

    def part(self, start: int, stop: int) -> "Burst":
        """Returns the symbols that were sent between two boundaries."""
        first, last = self._payload_before(start), self._payload_before(stop)
        return self._replace(
            samples=self.samples[:, start * self.rate :],
            preamble=self.preamble.part(start, stop),
            payload=last - first,
            known=None if self.known is None else self.known[first:last],
            prior=None if self.prior is None else self.prior[:, first:last],
            is_cut_before=self.is_cut_before or start > 0,
            is_cut_after=self.is_cut_after or stop < self.length,
            first=self.first + start,
        )

    def _payload_before(self, time: int) -> int:
        beyond = max(time - self.preamble.length, 0)
        if self.ofdm is not None:
            beyond = beyond // self.ofdm.airtime(1) * self.ofdm.capacity
        return min(beyond, self.payload)

    def without_payload(self) -> "Burst":
        return self.part(0, self.preamble.length)

    def preamble_as_payload(self) -> "Burst":
        """Returns the preamble as if its symbols were unknown, to test a detector on."""
        return self.without_payload()._replace(
            preamble=self.preamble.part(0, 0), payload=self.preamble.length, ofdm=None
        )

    def known_points(self, model: ChannelModel) -> Array:
        """Returns the preamble's points, as the model has learned them."""
        if model.points is None or self.preamble.pairs is None:
            return self.preamble.points
        return model.points.take(self.preamble.pairs, axis=1)

    def on_air(self, preamble: Array, payload: Array) -> Array:
        """Returns the (senders, length) that are sent for these points, and for any known ones."""
        if self.known is not None:
            payload = payload.astype(complex)
            payload[self.sizes.index(1)] = self.known
        if self.ofdm is not None and self.payload:
            payload = self.ofdm.modulate(payload)
        return np.concatenate([preamble, payload], axis=1)

    def decided(self, pairs: Array) -> "Burst":
        """Returns it as all preamble, with those pairs taken for its payload."""
        sent = self.on_air(self.preamble.points, self.points[:, pairs])
        before = self.preamble.pairs
        if self.ofdm is None and self.known is None and before is not None:
            preamble = Preamble(sent, np.concatenate([before, pairs]))
        else:
            preamble = Preamble(sent)
        return self._replace(preamble=preamble, payload=0, known=None, prior=None)

    def rotations(self, count: int) -> Array:
        """Returns (senders, count): the factor that its carrier puts on each symbol."""
        assert self.carriers is not None
        return np.asarray(
            np.exp(2j * np.pi * np.outer(self.carriers, self.first + np.arange(count)))
        )

    def rotated(self, sent: Array) -> Array:
        """Returns its first (senders, n) points as their carrier offsets rotate them."""
        return sent if self.carriers is None else sent * self.rotations(sent.shape[1])

    def with_carriers(self, model: ChannelModel) -> ChannelModel:
        """Returns the model with taps that rotate as its carriers do."""
        if self.carriers is None:
            return model
        taps = model.during(0, self.length).taps
        return model._replace(taps=taps * self.rotations(self.length)[:, None, None])

    def sounded(self, bounds: ChannelBounds, incumbent: Support | None = None) -> ChannelModel:
        """Returns the least-squares estimate from its preamble. See `Sounder.model`."""
        preamble = self.preamble
        if self.carriers is not None:
            preamble = Preamble(self.rotated(preamble.points))
        return preamble.sounder(bounds, self.is_cut_before).model(self.samples, incumbent)


@dataclass(slots=True)
class BurstBatch:
    """Frames that differ only in their samples, and in what is known of their payloads."""

    samples: Samples
    """(antennas, frames, samples)."""
    rate: int
    template: Burst
    """What they have in common."""
    start: int
    """The time at which the first began, in symbols."""
    length: int
    """The symbol times that each was sent in."""
    known: Array | None = None
    """(frames, payload)."""
    period: int = 0
    """From each frame's start to the next one's."""

    def at_rate(self, rate: int) -> "BurstBatch":
        """Returns them with fewer samples a symbol."""
        if rate == self.rate:
            return self
        antennas, frames, count = self.samples.shape
        samples = merged(self.samples.reshape(-1, count), self.rate // rate)
        return replace(self, samples=samples.reshape(antennas, frames, -1), rate=rate)

    def taken_as(self, template: Burst, known: Array | None = None) -> "BurstBatch":
        """Returns the same samples as frames of another make."""
        return BurstBatch(
            self.samples, self.rate, template, self.start, self.length, known, self.period
        )

    def without_dc(self, state: ChannelState) -> "BurstBatch":
        """Returns them less any DC offsets that were found with that state."""
        if state.offsets is None:
            return self
        dc = np.array([each.dc for each in state.offsets], np.complex64)
        return replace(self, samples=self.samples - dc.T[..., None])

    def without_payloads(self) -> "BurstBatch":
        """Returns them for an estimator that is not to judge the noise by their payloads."""
        return self.taken_as(self.template._replace(payload=0))

    def only(self, row: int) -> "BurstBatch":
        """Returns a batch of that frame alone."""
        samples = np.ascontiguousarray(self.samples[:, row : row + 1])
        known = None if self.known is None else self.known[row : row + 1]
        start = self.start + row * self.period
        return BurstBatch(samples, self.rate, self.template, start, self.length, known, self.period)

    def of(self, row: int) -> Burst:
        burst = Burst(self.samples[:, row], self.rate, *self.template[2:])
        return burst if self.known is None else burst._replace(known=self.known[row])
