"""Estimates each sender's delay and taps from known symbols, by least squares.

Delays and numbers of taps are chosen for one sender at a time, round after round, by an
information criterion: a further tap must explain clearly more than noise would. Without memory
there is nothing to choose, and one matrix serves every frame.
"""

import math
from typing import Any

import numpy as np

from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.model import ChannelModel, ChannelState, Support
from wplnc_sim.equalisation.noise import NOISE_FLOOR, plain_noise
from wplnc_sim.phy.scatter import scatter
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import inlined, kernel

PENALTY_PER_GAIN = 2.5
"""In nats, for each complex number that is fitted. Noise alone earns that in 8% of frames."""

# In nats: how much better another delay must fit to displace the one that was believed.
_HYSTERESIS = 8.0
_BLIND_HYSTERESIS = 1e6
_MOST_ROUNDS = 8
_DEPENDENT = 1e-9
_NO_POINTS = np.zeros((1, 1), complex)


def separable(sent: Array) -> bool:
    """Returns whether these (senders, n) points determine every sender's gain."""
    return sent.shape[1] >= len(sent) and bool(np.linalg.matrix_rank(sent, 1e-6) == len(sent))


def delayed(sent: Array, lags: int) -> Array:
    """Returns (senders * lags, n): (senders, n) points, later by each lag, after silence."""
    senders, count = sent.shape
    copies = np.zeros((senders, lags, count), complex)
    for lag in range(min(lags, count)):
        copies[:, lag, lag:] = sent[:, : count - lag]
    return copies.reshape(senders * lags, count)


class Sounder:
    """A channel estimator for one preamble: the (senders, n) points that were `sent`.

    If unknown symbols came before those, the samples that they may reach are left out.
    """

    def __init__(self, sent: Array, bounds: ChannelBounds, is_cut_before: bool = False) -> None:
        self._sent = sent
        self._bounds = bounds
        senders, count = sent.shape
        self._has_memory = bounds.has_memory
        if self._has_memory:
            self._used = slice(min(bounds.lags - 1, count - 1) * is_cut_before, count)
            columns = delayed(sent, bounds.lags)[:, self._used]
            self._matched = columns.conj()
            self._overlaps = (self._matched @ columns.T).reshape((senders, bounds.lags) * 2)
            has_enough = count >= bounds.fewest_pilots(senders)
            self._hysteresis = _HYSTERESIS if has_enough else _BLIND_HYSTERESIS
        else:
            self.inverse = np.ascontiguousarray(np.linalg.pinv(sent))
            self._supports = (Support.flat(senders),)

    def state(self, samples: Samples, payload: int = 0, points: Array = _NO_POINTS) -> ChannelState:
        """Estimates each frame of (antennas, frames, samples).

        On flat links, the noise is no less than the scatter of that many `payload` symbols around
        the sums of (senders, pairs) `points`.
        """
        if self._has_memory:
            return self._searched_state(samples, None)
        antennas, frames, _ = samples.shape
        taps = np.empty((frames, len(self._sent), antennas, 1, 1), complex)
        noise = np.empty(frames)
        sound_without_memory(samples, self._sent, self.inverse, payload, points, taps, noise)
        return ChannelState(taps, noise, self._supports)

    def model(self, samples: Samples, incumbent: Support | None = None) -> ChannelModel:
        """Estimates one frame's (antennas, samples).

        It keeps the delays of the `incumbent`, unless others fit clearly better on a preamble that
        is long enough to tell.
        """
        if self._has_memory:
            state = self._searched_state(samples[:, None], incumbent)
        else:
            state = self.state(np.ascontiguousarray(samples[:, None, : self._sent.shape[1]]))
        support = state.supports[0]
        taps = np.ascontiguousarray(state.taps[0, :, :, : max(support.lengths)])
        return ChannelModel(taps, support, plain_noise(state.noise[0])[None])

    def _searched_state(self, samples: Samples, incumbent: Support | None) -> ChannelState:
        """Finds the delays and taps of each frame of (antennas, frames, samples)."""
        longest_delay, most_taps, antennas, rate = self._bounds[:4]
        senders, frames = len(self._sent), samples.shape[1]
        used = samples[..., self._used.start * rate : self._used.stop * rate]
        heard = np.ascontiguousarray(used.swapaxes(0, 1), complex)
        matches = self._matched @ heard.reshape(frames, antennas, -1, rate)
        shapes = np.zeros((frames, 2, senders), np.int64)
        taps = np.zeros((frames, senders, antennas, most_taps, 1), complex)
        noise = np.empty(frames)
        _with_memory(
            heard.reshape(frames, -1),
            matches.reshape(frames, antennas, senders, -1, rate),
            self._overlaps,
            longest_delay * rate,
            np.array(incumbent.delays if incumbent else (-1,) * senders),
            self._hysteresis,
            shapes,
            taps,
            noise,
        )
        supports = [
            Support(tuple(delays), tuple(lengths), rate) for delays, lengths in shapes.tolist()
        ]
        return ChannelState(taps, noise, supports)


@kernel
def sound_without_memory(
    samples: Samples,
    sent: Array,
    inverse: Array,
    payload: int,
    points: Array,
    taps: Array,
    noise: Array,
) -> None:
    antennas, frames, _ = samples.shape
    senders, known = sent.shape
    gains = taps.reshape(frames, senders, antennas)
    for row in range(frames):
        power = 1.0
        residual = 0.0
        for antenna in range(antennas):
            heard = samples[antenna, row]
            for sender in range(senders):
                gain = 0j
                for i in range(known):
                    gain += heard[i] * inverse[i, sender]
                gains[row, sender, antenna] = gain
                power += gain.real**2 + gain.imag**2
            for i in range(known):
                left = complex(heard[i])
                for sender in range(senders):
                    left -= gains[row, sender, antenna] * sent[sender, i]
                residual += left.real**2 + left.imag**2
        noise[row] = max(residual / (antennas * max(known - senders, 1)), NOISE_FLOOR * power)
        if payload and antennas == 1:
            seen = scatter(samples[0, row, known : known + payload], points, gains[row])
            noise[row] = max(noise[row], seen)


@kernel
def _with_memory(
    heard: Array,
    matches: Array,
    overlaps: Array,
    longest_delay: int,
    incumbent: Array,
    hysteresis: float,
    shapes: Array,
    taps: Array,
    noise: Array,
) -> None:
    frames, senders, antennas, most_taps, _ = taps.shape
    samples = heard.shape[1]
    gains = np.empty((senders * most_taps, antennas), np.complex128)
    for row in range(frames):
        energy = 0.0
        for i in range(samples):
            energy += heard[row, i].real ** 2 + heard[row, i].imag ** 2
        left = _search(
            matches[row],
            overlaps,
            max(energy, NOISE_FLOOR),
            samples,
            longest_delay,
            incumbent,
            hysteresis,
            shapes[row],
            gains,
        )
        fitted = 0
        for sender in range(senders):
            for tap in range(shapes[row, 1, sender]):
                for antenna in range(antennas):
                    taps[row, sender, antenna, tap, 0] = gains[fitted, antenna]
                fitted += 1
        noise[row] = left / max(samples - antennas * fitted, 1)


@inlined
def _search(
    matches: Array,
    overlaps: Array,
    energy: float,
    samples: int,
    longest_delay: int,
    incumbent: Array,
    hysteresis: float,
    shapes: Array,
    gains: Array,
) -> float:
    """Fills `shapes` with delays and tap counts, and `gains`. Returns the energy that is left."""
    antennas, senders, _, rate = matches.shape
    most_taps = len(gains) // senders
    columns = np.empty((len(gains), 2), np.int64)
    factor = np.empty((len(gains), len(gains)), np.complex128)
    explained = np.empty(len(gains))
    floor = NOISE_FLOOR * energy
    for _ in range(_MOST_ROUNDS):
        has_changed = False
        for sender in range(senders):
            others = _list_columns(shapes, rate, sender, columns)
            best = (math.inf, 0, 0)
            for delay in range(longest_delay + 1):
                for tap in range(most_taps):
                    columns[others + tap, 0] = sender
                    columns[others + tap, 1] = delay + tap * rate
                first = others if delay else 0
                _fit(
                    matches,
                    overlaps,
                    columns[: others + most_taps],
                    first,
                    factor,
                    gains,
                    explained,
                )
                for count in range(1, most_taps + 1):
                    left = max(energy - explained[others + count - 1], floor)
                    cost = samples * math.log(left) + PENALTY_PER_GAIN * antennas * count
                    cost -= hysteresis if delay == incumbent[sender] else 0
                    if cost < best[0]:
                        best = (cost, delay, count)
            has_changed |= shapes[0, sender] != best[1] or shapes[1, sender] != best[2]
            shapes[0, sender] = best[1]
            shapes[1, sender] = best[2]
        if not has_changed or senders == 1:
            break
    count = _list_columns(shapes, rate, senders, columns)
    _fit(matches, overlaps, columns[:count], 0, factor, gains, explained)
    for row in range(count - 1, -1, -1):
        for antenna in range(antennas):
            gain = gains[row, antenna]
            for later in range(row + 1, count):
                gain -= factor[later, row].conjugate() * gains[later, antenna]
            gains[row, antenna] = gain * factor[row, row]
    return max(energy - explained[count - 1], floor)


@inlined
def _list_columns(shapes: Array, rate: int, skipped: int, columns: Array) -> int:
    """A column is one tap: its sender, and its delay in samples. Returns their number."""
    count = 0
    for sender in range(shapes.shape[1]):
        for tap in range(0 if sender == skipped else shapes[1, sender]):
            columns[count, 0] = sender
            columns[count, 1] = shapes[0, sender] + tap * rate
            count += 1
    return count


@inlined
def _fit(
    matches: Array,
    overlaps: Array,
    columns: Array,
    first: int,
    factor: Array,
    whitened: Array,
    explained: Array,
) -> None:
    """Carries a Cholesky factor on from column `first`. Its diagonal is stored inverted.

    `explained[k]` becomes the energy that the columns up to k account for.
    """
    antennas, _, _, rate = matches.shape
    for row in range(first, len(columns)):
        sender = columns[row, 0]
        whole, part = divmod(columns[row, 1], rate)
        for column in range(row + 1):
            overlap = _overlap(overlaps, rate, columns[row], columns[column])
            rest = overlap
            for k in range(column):
                rest -= factor[row, k] * factor[column, k].conjugate()
            if column < row:
                factor[row, column] = rest * factor[column, column]
            else:
                # A column that the others already account for gets a gain of zero.
                is_new = rest.real > _DEPENDENT * overlap.real
                factor[row, row] = 1 / math.sqrt(rest.real) if is_new else 0.0
        explained[row] = explained[row - 1] if row else 0.0
        for antenna in range(antennas):
            match = 0j
            for phase in range(rate):
                match += matches[antenna, sender, whole + (phase < part), phase]
            match /= math.sqrt(rate)
            for k in range(row):
                match -= factor[row, k] * whitened[k, antenna]
            match *= factor[row, row]
            whitened[row, antenna] = match
            explained[row] += match.real**2 + match.imag**2


@inlined
def _overlap(overlaps: Array, rate: int, one: Array, other: Array) -> Any:
    """Returns the inner product of two columns, from the overlaps of the pilots at whole lags."""
    whole, part = divmod(one[1], rate)
    other_whole, other_part = divmod(other[1], rate)
    total = 0j
    for phase in range(rate):
        lag = whole + (phase < part)
        other_lag = other_whole + (phase < other_part)
        total += overlaps[one[0], lag, other[0], other_lag]
    return total / rate
