"""Estimates each sender's delay and taps from the pilots.

For given delays and numbers of taps, least squares gives the taps. Those are chosen for one sender
at a time, round after round, by an information criterion: a further tap must explain clearly more
than noise would.
"""

import math
from typing import Any

import numpy as np

from wplnc_sim.phy.estimation import NOISE_FLOOR
from wplnc_sim.phy.multipath import Response
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import inlined, kernel

# In nats for each complex gain. Noise alone earns one tap at one antenna this in 8% of frames.
_PRICE_OF_A_GAIN = 2.5
_MOST_ROUNDS = 8
_DEPENDENT = 1e-9


class Sounder:
    """For the (senders, n) points that were `sent`, heard at `rate` samples a symbol.

    It tries delays of up to `longest_delay` symbols, and up to `most_taps` taps.
    """

    def __init__(self, sent: Array, rate: int, longest_delay: int, most_taps: int) -> None:
        senders, self._count = sent.shape
        lags = longest_delay + most_taps
        delayed = np.zeros((senders, lags, self._count), complex)
        for lag in range(min(lags, self._count)):
            delayed[:, lag, lag:] = sent[:, : self._count - lag]
        rows = delayed.reshape(senders * lags, -1)
        self._matched = rows.conj()
        self._overlaps = (self._matched @ rows.T).reshape(senders, lags, senders, lags)
        self._rate = rate
        self._longest_delay = longest_delay * rate
        self._most_taps = most_taps

    def response(self, samples: Samples) -> Response:
        """From (antennas, samples) that begin with the pilots."""
        antennas = len(samples)
        senders, lags = self._overlaps.shape[:2]
        heard = samples[:, : self._count * self._rate].astype(complex)
        matches = self._matched @ heard.reshape(antennas, self._count, self._rate)
        energy = float(np.vdot(heard, heard).real)
        shapes = np.zeros((2, senders), np.int64)
        gains = np.empty((senders * self._most_taps, antennas), complex)
        left = _search(
            matches.reshape(antennas, senders, lags, self._rate),
            self._overlaps,
            max(energy, NOISE_FLOOR),
            heard.size,
            self._longest_delay,
            shapes,
            gains,
        )
        delays, counts = shapes.tolist()
        taps = []
        for count in counts:
            taps.append(gains[:count].T[:, :, None])
            gains = gains[count:]
        freedom = max(heard.size - antennas * sum(counts), 1)
        return Response(tuple(delays), taps, left / freedom)


@kernel
def _search(
    matches: Array,
    overlaps: Array,
    energy: float,
    samples: int,
    longest_delay: int,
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
                    cost = samples * math.log(left) + _PRICE_OF_A_GAIN * antennas * count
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
    """Of two columns, from the overlaps of the pilots at whole lags."""
    whole, part = divmod(one[1], rate)
    other_whole, other_part = divmod(other[1], rate)
    total = 0j
    for phase in range(rate):
        lag = whole + (phase < part)
        other_lag = other_whole + (phase < other_part)
        total += overlaps[one[0], lag, other[0], other_lag]
    return total / rate
