"""Decisions on the sum of known constellations in Gaussian noise.

A pair's score is -|y - sum of gain * point|^2 / noise. Up to four fixed centres are held in
registers; anything else is worked in tiles.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wplnc_sim.phy.alphabet import Alphabet, normalise_log_probs
from wplnc_sim.phy.fastmath import exp_negative, f32, smaller
from wplnc_sim.phy.tiles import best_sums, decide_in_tiles, fixed_centre
from wplnc_sim.tools.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.tools.jit import inlined, kernel

_XOR_LIKE = (bytes([0, 1, 1, 0]), bytes([1, 0, 0, 1]))


class Channel(NamedTuple):
    """What a model-based receiver believes: estimated from the pilots, or true."""

    gains: Array
    """(senders, 1), or (senders, n) where the gains change within the frame. complex128."""
    noise: float
    """Total variance."""


@dataclass(slots=True)
class Channels:
    """The same for each frame of a batch. A first axis of length 1 stands for all frames."""

    gains: Array
    """(batch, senders, 1) or (batch, senders, n)."""
    noise: Array
    """(batch,)."""

    def of(self, row: int) -> Channel:
        gains = self.gains[row if len(self.gains) > 1 else 0]
        return Channel(gains, float(self.noise[row if len(self.noise) > 1 else 0]))


def pair_log_probs(samples: Samples, alphabet: Alphabet, channel: Channel) -> Array:
    """The exact posterior of every pair, (n, pairs), in float64."""
    offsets = samples[:, None] - channel.gains.T @ alphabet.points
    return normalise_log_probs(-(offsets.real**2 + offsets.imag**2) / channel.noise)


def most_probable_labels(samples: Samples, alphabet: Alphabet, channel: Channel) -> Symbols:
    """The label whose pairs' probabilities add up to the most."""
    return _decide_frame(samples, alphabet, channel, by_sum=True)


def nearest_labels(samples: Samples, alphabet: Alphabet, channel: Channel) -> Symbols:
    """The label of the nearest pair."""
    return _decide_frame(samples, alphabet, channel, by_sum=False)


def _decide_frame(samples: Samples, alphabet: Alphabet, channel: Channel, by_sum: bool) -> Symbols:
    senders, gains_per_frame = channel.gains.shape
    if senders != len(alphabet.points) or gains_per_frame not in (1, len(samples)):
        raise ValueError("the channel needs a row a sender, of one gain or of one for each sample")
    decided = np.empty(len(samples), np.uint8)
    gains = channel.gains[None]
    noise = np.array([channel.noise], float)
    decide_batch(
        samples[None], 0, gains, noise, alphabet.points, alphabet.labels, by_sum, decided[None]
    )
    return decided


def decide_batch(
    batch: Samples,
    first: int,
    gains: Array,
    noise: Array,
    points: Array,
    labels: Symbols,
    by_sum: bool,
    decided: Symbols,
) -> None:
    """Fills (batch, n) with the most probable or the nearest labels, from sample `first` on."""
    _, senders, gains_per_frame = gains.shape
    # A lone sender's labels have one point each.
    by_sum = by_sum and senders > 1
    # The choice is made here, so that a run compiles only the kernel that it needs.
    if gains_per_frame > 1 or not fits_in_registers(labels, by_sum):
        _batch_in_tiles(batch, first, gains, noise, points, labels, by_sum, decided)
    else:
        _batch_in_registers(batch, first, gains, noise, points, labels, by_sum, decided)


def fits_in_registers(labels: Symbols, by_sum: bool) -> bool:
    """Returns whether `decide_in_registers` can decide on pairs with these labels."""
    return labels.tobytes() in _XOR_LIKE if by_sum else len(labels) <= 4


@kernel
def _batch_in_tiles(
    batch: Samples,
    first: int,
    gains: Array,
    noise: Array,
    points: Array,
    labels: Symbols,
    by_sum: bool,
    decided: Symbols,
) -> None:
    for row in range(decided.shape[0]):
        sharp = 1 / noise[row if noise.size > 1 else 0] if by_sum else 0.0
        samples = batch[row, first : first + decided.shape[1]]
        own_gains = gains[row if len(gains) > 1 else 0]
        decide_in_tiles(samples, own_gains, points, labels, sharp, decided[row])


@kernel
def _batch_in_registers(
    batch: Samples,
    first: int,
    gains: Array,
    noise: Array,
    points: Array,
    labels: Symbols,
    by_sum: bool,
    decided: Symbols,
) -> None:
    for row in range(decided.shape[0]):
        sharp = 1 / noise[row if noise.size > 1 else 0] if by_sum else 0.0
        samples = batch[row, first : first + decided.shape[1]]
        own_gains = gains[row if len(gains) > 1 else 0]
        decide_in_registers(samples, own_gains, points, labels, sharp, decided[row])


@kernel
def decide_in_registers(
    samples: Samples, gains: Array, points: Array, labels: Symbols, sharp: float, decided: Symbols
) -> None:
    """Sums over pairs at the inverse noise variance `sharp`; at 0, takes the nearest pair."""
    c0, c1 = fixed_centre(gains, points, 0), fixed_centre(gains, points, 1)
    if labels.size == 2:
        for i in range(samples.size):
            decided[i] = _distance(samples[i], c1) < _distance(samples[i], c0)
        return
    c2, c3 = fixed_centre(gains, points, 2), fixed_centre(gains, points, 3)
    if sharp > 0:
        # These labels join pairs 0 and 3, and pairs 1 and 2.
        decay = f32(-sharp)
        flipped = labels[0] == 1
        for i in range(samples.size):
            y = samples[i]
            d0, d1, d2, d3 = _distance(y, c0), _distance(y, c1), _distance(y, c2), _distance(y, c3)
            # Each sum is its nearer pair's term times 1 to 2, so a lead of e^1 already decides.
            lead = smaller((smaller(d1, d2) - smaller(d0, d3)) * decay, f32(1))
            inner = exp_negative(lead) * (f32(1) + exp_negative(abs(d1 - d2) * decay))
            decided[i] = (inner > f32(1) + exp_negative(abs(d0 - d3) * decay)) ^ flipped
        return
    l0, l1, l2, l3 = labels[0], labels[1], labels[2], labels[3]
    for i in range(samples.size):
        y = samples[i]
        d0, d1, d2, d3 = _distance(y, c0), _distance(y, c1), _distance(y, c2), _distance(y, c3)
        low = l1 if d1 < d0 else l0
        high = l3 if d3 < d2 else l2
        decided[i] = high if smaller(d2, d3) < smaller(d0, d1) else low


@inlined
def _distance(y: Any, centre: Any) -> Any:
    dx = y.real - centre.real
    dy = y.imag - centre.imag
    return dx * dx + dy * dy


def labels_from_scores(scores: Floats, labels: Symbols) -> Symbols:
    """The most probable labels, from (rows, n) log-probabilities and each row's label."""
    n = scores.shape[1]
    decided = np.empty(n, np.uint8)
    best_sums(scores, 1.0, labels, np.empty((4, n), f32), decided, n)
    return decided
