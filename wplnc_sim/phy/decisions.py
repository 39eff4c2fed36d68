"""Decisions on the sum of known constellations in Gaussian noise.

A pair's score is -|y - sum of gain * point|^2 / noise. Up to four fixed centres are held in
registers. Anything else goes through a frame in tiles, with the samples along the inner axis, so
that every loop vectorises and stays in cache.
"""

from typing import Any, NamedTuple

import numpy as np

from wplnc_sim.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.jit import inlined, kernel
from wplnc_sim.phy.alphabet import Alphabet, normalise_log_probs
from wplnc_sim.phy.fastmath import exp_negative, f32, larger, smaller

TILE = 256
_SYMBOL = np.dtype(np.uint8)


class Channel(NamedTuple):
    """What a model-based receiver believes: estimated from the pilots, or true."""

    gains: Array
    """(senders, 1), or (senders, n) where the gains change within the frame. complex128."""
    noise: float
    """Total variance."""


def pair_log_probs(samples: Samples, alphabet: Alphabet, channel: Channel) -> Array:
    """The exact posterior of every pair, (n, pairs), in float64."""
    offsets = samples[:, None] - channel.gains.T @ alphabet.points
    return normalise_log_probs(-(offsets.real**2 + offsets.imag**2) / channel.noise)


def most_probable_labels(samples: Samples, alphabet: Alphabet, channel: Channel) -> Symbols:
    """The label whose pairs' probabilities add up to the most."""
    decided = np.empty(len(samples), _SYMBOL)
    _decide(samples, channel.gains, alphabet.points, alphabet.labels, 1 / channel.noise, decided)
    return decided


def nearest_labels(samples: Samples, alphabet: Alphabet, channel: Channel) -> Symbols:
    """The label of the nearest pair."""
    decided = np.empty(len(samples), _SYMBOL)
    _decide(samples, channel.gains, alphabet.points, alphabet.labels, 0.0, decided)
    return decided


@kernel
def _decide(
    samples: Samples, gains: Array, points: Array, labels: Symbols, sharp: float, decided: Symbols
) -> None:
    """Sums over pairs at the inverse noise variance `sharp`; at 0, takes the nearest pair."""
    if gains.shape[0] != points.shape[0] or gains.shape[1] not in (1, samples.size):
        raise ValueError("the channel needs a row a sender, of one gain or of one for each sample")
    sums = sharp > 0 and points.shape[0] > 1
    if gains.shape[1] > 1 or labels.size > 4:
        _decide_in_tiles(samples, gains, points, labels, sharp if sums else 0.0, decided)
        return
    c0, c1 = _centre(gains, points, 0), _centre(gains, points, 1)
    if labels.size == 2:
        for i in range(samples.size):
            decided[i] = _distance(samples[i], c1) < _distance(samples[i], c0)
        return
    c2, c3 = _centre(gains, points, 2), _centre(gains, points, 3)
    if sums:
        # A solvable map of two symbols each joins pairs 0 and 3, and pairs 1 and 2.
        decay, flipped = f32(-sharp), labels[0] == 1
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
        low, high = l1 if d1 < d0 else l0, l3 if d3 < d2 else l2
        decided[i] = high if smaller(d2, d3) < smaller(d0, d1) else low


@inlined
def _centre(gains: Array, points: Array, pair: int) -> Any:
    centre = 0j
    for sender in range(points.shape[0]):
        centre += gains[sender, 0] * points[sender, pair]
    return np.complex64(centre)


@inlined
def _distance(y: Any, centre: Any) -> Any:
    dx, dy = y.real - centre.real, y.imag - centre.imag
    return dx * dx + dy * dy


@kernel
def _decide_in_tiles(
    samples: Samples, gains: Array, points: Array, labels: Symbols, sharp: float, decided: Symbols
) -> None:
    y = np.empty((2, TILE), f32)
    moving = np.zeros((4, TILE), f32)
    scores = np.empty((labels.size, TILE), f32)
    work = np.empty((4, TILE), f32)
    for start in range(0, samples.size, TILE):
        n = min(TILE, samples.size - start)
        split_axes(samples[start:], y, n)
        if gains.shape[1] == 1:
            _score_fixed(y, gains, points, scores, n)
        else:
            _score_moving(y, gains, start, points, moving, scores, n)
        _best_labels(scores, sharp, labels, work, decided[start:], n)


@inlined
def split_axes(samples: Samples, axes: Floats, n: int) -> None:
    for i in range(n):
        axes[0, i] = samples[i].real
        axes[1, i] = samples[i].imag


@inlined
def _score_fixed(y: Floats, gains: Array, points: Array, scores: Floats, n: int) -> None:
    for pair in range(points.shape[1]):
        centre = _centre(gains, points, pair)
        for i in range(n):
            dx, dy = y[0, i] - centre.real, y[1, i] - centre.imag
            scores[pair, i] = -(dx * dx + dy * dy)


@inlined
def _score_moving(
    y: Floats, gains: Array, start: int, points: Array, g: Floats, scores: Floats, n: int
) -> None:
    # A lone sender leaves the second pair of rows in `g` at zero.
    for sender in range(points.shape[0]):
        row = gains[sender, start:]
        for i in range(n):
            g[2 * sender, i] = row[i].real
            g[2 * sender + 1, i] = row[i].imag
    for pair in range(points.shape[1]):
        ar, ai = f32(points[0, pair].real), f32(points[0, pair].imag)
        br, bi = f32(points[-1, pair].real), f32(points[-1, pair].imag)
        for i in range(n):
            dx = y[0, i] - (g[0, i] * ar - g[1, i] * ai + g[2, i] * br - g[3, i] * bi)
            dy = y[1, i] - (g[0, i] * ai + g[1, i] * ar + g[2, i] * bi + g[3, i] * br)
            scores[pair, i] = -(dx * dx + dy * dy)


@inlined
def column_maxima(scores: Floats, top: Floats, n: int) -> None:
    for i in range(n):
        top[i] = larger(scores[0, i], scores[-1, i])
    for row in range(1, scores.shape[0] - 1, 2):
        for i in range(n):
            top[i] = larger(top[i], larger(scores[row, i], scores[row + 1, i]))


@kernel
def _best_labels(
    scores: Floats, sharp: float, labels: Symbols, work: Floats, decided: Symbols, n: int
) -> None:
    """By the sum of exp(sharp * score) over a label's rows; at 0, by its best row."""
    top, total, best, chosen = work[0], work[1], work[2], work[3]
    column_maxima(scores, top, n)
    scale = f32(sharp)
    for i in range(n):
        total[i] = best[i] = chosen[i] = 0
    for label in range(labels.max() + 1):
        for row in range(labels.size):
            if labels[row] == label and sharp:
                for i in range(n):
                    total[i] += exp_negative((scores[row, i] - top[i]) * scale)
            elif labels[row] == label:
                for i in range(n):
                    total[i] = larger(total[i], f32(scores[row, i] == top[i]))
        # Labels rise, so a maximum stands in for a conditional store, which would not vectorise.
        for i in range(n):
            chosen[i] = larger(chosen[i], f32(label) if total[i] > best[i] else f32(0))
            best[i], total[i] = larger(best[i], total[i]), 0
    for i in range(n):
        decided[i] = np.int32(chosen[i])


def labels_from_scores(scores: Floats, labels: Symbols) -> Symbols:
    """The most probable labels, from (rows, n) log-probabilities and each row's label."""
    n = scores.shape[1]
    decided = np.empty(n, _SYMBOL)
    _best_labels(scores, 1.0, labels, np.empty((4, n), f32), decided, n)
    return decided
