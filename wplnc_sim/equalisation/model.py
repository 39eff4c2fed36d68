"""What a receiver believes of its senders' channels: their impulse responses, and the noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wplnc_sim.equalisation.basis import BASIS_ERROR, STEPS, Basis, convolved, correlated
from wplnc_sim.equalisation.noise import NOISE_FLOOR, plain_noise
from wplnc_sim.equalisation.taps import energy
from wplnc_sim.equalisation.trellis import Lags
from wplnc_sim.phy.multipath import by_phase, merged
from wplnc_sim.phy.superposition import add_pulses
from wplnc_sim.tools.arrays import Array, Floats, Samples
from wplnc_sim.tools.jit import kernel


class Support(NamedTuple):
    """Where each sender's taps lie: one symbol apart from its delay on, or as a `basis` says."""

    delays: tuple[int, ...]
    """In samples; or with a basis, in its `STEPS`."""
    lengths: tuple[int, ...]
    """How many taps each sender has."""
    rate: int = 1
    """Samples a symbol."""
    basis: Basis | None = None

    @classmethod
    def flat(cls, senders: int) -> "Support":
        return cls((0,) * senders, (1,) * senders)

    def lags(self, origin: int | None = None) -> tuple[Lags, ...]:
        """Returns each sender's lags, on a symbol clock that starts at the sample `origin`.

        By default the clock follows the earliest sender.
        """
        origin = min(self.delays) if origin is None else origin
        return tuple(
            ((delay - origin) // self.rate, -((origin - delay) // self.rate) + length - 1)
            for delay, length in zip(self.delays, self.lengths, strict=True)
        )

    @property
    def tail(self) -> int:
        """For how many symbols a signal is still heard after it has been sent."""
        if self.basis is not None:
            return self.basis.lags(max(self.delays)) - 1
        return max(last for _, last in self.lags(0))

    @property
    def lead(self) -> int:
        """The symbols by which the pulse itself delays its peak."""
        return 0 if self.basis is None else self.basis.pulse.lead

    @property
    def noise_floor(self) -> float:
        """The share of the signal's power below which these taps cannot describe it."""
        is_approximate = self.basis is not None and self.basis.ofdm is None
        return BASIS_ERROR if is_approximate else NOISE_FLOOR

    @property
    def onsets(self) -> tuple[int, ...]:
        """The sample from which each sender's first symbol is heard at its best."""
        if self.basis is None:
            return self.delays
        return tuple((self.lead * STEPS + delay) * self.rate // STEPS for delay in self.delays)

    def responses(self) -> Floats:
        """Returns (senders, taps, rate, lags): what a tap of 1 gives in each sample."""
        if self.basis is not None:
            return self.basis.responses(self.delays)
        firsts, shares = self.spans(0, tuple(range(self.rate)))
        shape = (len(self.delays), max(self.lengths), self.rate, self.tail + 1)
        responses = np.zeros(shape, np.float32)
        for (sender, phase), first in np.ndenumerate(firsts):
            taps = np.arange(self.lengths[sender])
            responses[sender, taps, phase, first + taps] = shares[phase]
        return responses

    def edges(self, origin: int) -> tuple[int, ...]:
        """Returns the samples of a symbol time at which it, or some sender's pulse, begins."""
        return tuple(sorted({0, *((delay - origin) % self.rate for delay in self.delays)}))

    def spans(self, origin: int, edges: tuple[int, ...]) -> tuple[Array, Array]:
        """Describes the spans into which `edges` cut a symbol time.

        Returns (senders, spans), the lag of each sender's first tap in each; and (spans,), the
        share of a tap's amplitude that each holds.
        """
        whole, part = np.divmod(np.array(self.delays)[:, None] - origin, self.rate)
        # Until its next pulse begins, a sender's previous one is still heard.
        return whole + (np.array(edges) < part), np.sqrt(np.diff([*edges, self.rate]) / self.rate)


class Offsets(NamedTuple):
    """What a synchroniser has found in one frame."""

    carriers: Array
    """(senders,): in cycles a symbol."""
    dc: Array
    """(antennas,): in each sample."""


class ChannelModel(NamedTuple):
    """The belief about one frame. A flat link has one antenna and one tap."""

    taps: Array
    """(senders, antennas, taps, 1); or, where they change, the last axis has each symbol sent.

    Taps beyond a sender's length are zero.
    """
    support: Support
    noise: Array
    """(1 or antennas, 4, components), as in `equalisation.noise`."""
    points: Array | None = None
    """(senders, pairs): the points as they were learned, if they are not the nominal ones."""

    @property
    def powers(self) -> Array:
        """(senders, antennas): summed over the taps, and averaged over time."""
        return np.asarray((np.abs(self.taps) ** 2).sum(axis=2).mean(axis=2))

    def during(self, start: int, stop: int | None) -> "ChannelModel":
        """Returns the model for only those of the symbols."""
        if self.taps.shape[3] == 1:
            return self
        return self._replace(taps=np.ascontiguousarray(self.taps[..., start:stop]))

    def timings(self) -> Array:
        """Returns (senders,): each one's delay, or that of its strongest path, in symbols."""
        delays, _, rate, basis = self.support
        if basis is None:
            return np.asarray(np.array(delays) / rate)
        middle = self.taps[..., self.taps.shape[3] // 2]
        return np.array(
            [d / STEPS + basis.strongest_path(own) for d, own in zip(delays, middle, strict=True)]
        )

    def steady(self) -> "ChannelModel":
        """Returns the model with each tap held at its mean."""
        if self.taps.shape[3] == 1:
            return self
        return self._replace(taps=self.taps.mean(axis=3, keepdims=True))

    def resized(self, lengths: Sequence[int]) -> "ChannelModel":
        """Returns it with that many taps for each sender. New ones are zero."""
        if tuple(lengths) == self.support.lengths:
            return self
        taps = np.zeros((*self.taps.shape[:2], max(lengths), self.taps.shape[3]), complex)
        for sender, count in enumerate(map(min, lengths, self.support.lengths)):
            taps[sender, :, :count] = self.taps[sender, :, :count]
        return self._replace(taps=taps, support=self.support._replace(lengths=tuple(lengths)))

    def trimmed(self, least_power: float = 0) -> "ChannelModel":
        """Returns it without any sender's last taps that have no more than that power."""
        matters = (np.abs(self.taps) ** 2).sum(axis=1).max(axis=2) > least_power
        return self.resized([np.flatnonzero(each).max(initial=0).item() + 1 for each in matters])

    def signal(self, sent: Array, samples: int) -> Samples:
        """Returns the (antennas, samples) that (senders, n) points give without noise."""
        delays, lengths, rate, basis = self.support
        if basis is not None:
            views = convolved(self.taps, sent, basis.responses(delays), -(-samples // rate))
            return np.ascontiguousarray(views.swapaxes(1, 2).reshape(len(views), -1)[:, :samples])
        signal = np.zeros((self.taps.shape[1], samples), np.complex64)
        taps, points = np.ascontiguousarray(self.taps), sent.astype(np.complex64, order="C")
        _add_echoes(signal, points, taps, delays, lengths, rate)
        return signal

    def matched_filter(self, samples: Array, count: int) -> Array:
        """Returns (senders, count): the samples correlated with each symbol's impulse response."""
        delays, lengths, rate, basis = self.support
        conjugates = self.taps[..., :count].conj()
        if basis is not None:
            views, taps = by_phase(samples, rate), self.taps.shape[2]
            by_tap = correlated(views, basis.responses(delays), taps, count)
            return np.asarray((conjugates * by_tap).sum(axis=(1, 2)))
        outputs = np.zeros((len(delays), count), complex)
        for sender, delay in enumerate(delays):
            by_symbol = merged(samples[:, delay:], rate)
            for tap in range(lengths[sender]):
                heard = by_symbol[:, tap : tap + count]
                n = heard.shape[1]
                outputs[sender, :n] += (conjugates[sender, :, tap, :n] * heard).sum(axis=0)
        return outputs

    def gram(self) -> Array:
        """Returns (1 or symbols, senders, senders): what one symbol adds to each matched filter."""
        if self.support.basis is not None:
            responses = self.support.responses()[:, : self.taps.shape[2]]
            overlaps = np.einsum("skvl,tmvl->sktm", responses, responses)
            terms = (self.taps.conj(), overlaps, self.taps)
            return np.asarray(np.einsum("sakn,sktm,tamn->nst", *terms, optimize=True))
        origin = min(self.support.delays)
        firsts, shares = self.support.spans(origin, self.support.edges(origin))
        senders, antennas, taps, times = self.taps.shape
        pulses = np.zeros((senders, len(shares), antennas, firsts.max() + taps, times), complex)
        for (sender, span), first in np.ndenumerate(firsts):
            pulses[sender, span, :, first : first + taps] = shares[span] * self.taps[sender]
        by_time = pulses.reshape(senders, -1, times).transpose(2, 0, 1)
        return np.asarray(by_time.conj() @ by_time.swapaxes(1, 2))


@kernel
def _add_echoes(
    signal: Samples,
    sent: Samples,
    taps: Array,
    delays: tuple[int, ...],
    lengths: tuple[int, ...],
    rate: int,
) -> None:
    for sender, antenna in np.ndindex(taps.shape[:2]):
        heard, points = signal[antenna : antenna + 1], sent[sender : sender + 1]
        for tap in range(lengths[sender]):
            gains = taps[sender, antenna, tap : tap + 1]
            add_pulses(heard, points, gains, delays[sender] + tap * rate, rate)


@dataclass(slots=True)
class ChannelState:
    """An estimator's belief about a batch of frames, in Gaussian noise.

    A first axis of length 1 stands for all frames.
    """

    taps: Array
    """(frames, senders, antennas, taps, 1 or symbols sent)."""
    noise: Array
    """(frames,): the variance in one sample."""
    supports: Sequence[Support]
    offsets: Sequence[Offsets] | None = None
    """Those that were found in each frame. The taps already turn with its carriers."""

    @classmethod
    def of_one(cls, model: ChannelModel, offsets: Offsets | None = None) -> "ChannelState":
        noise = model.noise[0, 2, :1]
        return cls(model.taps[None], noise, (model.support,), offsets and (offsets,))

    @classmethod
    def stacked(cls, models: Sequence[ChannelModel]) -> "ChannelState":
        """Joins one model for each frame, of taps that hold still."""
        longest = max(each.taps.shape[2] for each in models)
        taps = np.zeros((len(models), *models[0].taps.shape[:2], longest, 1), complex)
        for row, model in zip(taps, models, strict=True):
            row[:, :, : model.taps.shape[2]] = model.taps
        noise = np.array([each.noise[0, 2, 0] for each in models])
        return cls(taps, noise, [each.support for each in models])

    def of(self, row: int) -> ChannelModel:
        """Returns the model of one frame."""
        support = self.supports[row % len(self.supports)]
        taps = np.ascontiguousarray(self.taps[row % len(self.taps), :, :, : max(support.lengths)])
        power = energy(taps) / (taps.shape[1] * taps.shape[3])
        variance = max(self.noise.item(row % len(self.noise)), support.noise_floor * power)
        return ChannelModel(taps, support, plain_noise(variance)[None])
