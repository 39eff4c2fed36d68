"""Decisions on the sum of known constellations in Gaussian noise.

A pair's score is -|y - sum of gain * point|^2 / noise. The kernels work through a frame in
tiles, with the samples along the inner axis, so that every loop vectorises and stays in cache.
"""

from typing import NamedTuple

import numpy as np

from wplnc_sim.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.jit import kernel
from wplnc_sim.phy.alphabet import Alphabet, normalise_log_probs
from wplnc_sim.phy.fastmath import exp_negative, f32

TILE = 256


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
    if alphabet.label_count == alphabet.size:
        return nearest_labels(samples, alphabet, channel)
    return _decide_frame(samples, alphabet, channel, 1 / channel.noise)


def nearest_labels(samples: Samples, alphabet: Alphabet, channel: Channel) -> Symbols:
    """The label of the nearest pair."""
    return _decide_frame(samples, alphabet, channel, 0.0)


def _decide_frame(samples: Samples, alphabet: Alphabet, channel: Channel, sharp: float) -> Symbols:
    decided = np.empty(len(samples), np.uint8)
    _decide(samples, channel.gains, alphabet.points, alphabet.labels, sharp, decided)
    return decided


@kernel
def _decide(
    samples: Samples, gains: Array, points: Array, labels: Symbols, sharp: float, decided: Symbols
) -> None:
    """Sums over pairs at the inverse noise variance `sharp`; at 0, takes the nearest pair."""
    pairs = labels.size
    y = np.empty((2, TILE), f32)
    moving = np.zeros((4, TILE), f32)
    scores = np.empty((pairs, TILE), f32)
    work = np.empty((2 + labels.max(), TILE), f32)
    for start in range(0, samples.size, TILE):
        n = min(TILE, samples.size - start)
        split_axes(samples[start:], y, n)
        if gains.shape[1] == 1:
            _score_fixed(y, gains, points, scores, n)
        else:
            _score_moving(y, gains, start, points, moving, scores, n)
        if sharp:
            best_label_by_sum(scores, f32(sharp), labels, work, decided[start:], n)
        else:
            _best_row(scores, labels, work, decided[start:], n)


@kernel
def split_axes(samples: Samples, axes: Floats, n: int) -> None:
    for i in range(n):
        axes[0, i] = samples[i].real
        axes[1, i] = samples[i].imag


@kernel
def _score_fixed(y: Floats, gains: Array, points: Array, scores: Floats, n: int) -> None:
    for pair in range(points.shape[1]):
        centre = 0j
        for sender in range(points.shape[0]):
            centre += gains[sender, 0] * points[sender, pair]
        real, imag = f32(centre.real), f32(centre.imag)
        for i in range(n):
            dx, dy = y[0, i] - real, y[1, i] - imag
            scores[pair, i] = -(dx * dx + dy * dy)


@kernel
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


@kernel
def column_maxima(scores: Floats, top: Floats, n: int) -> None:
    for i in range(n):
        top[i] = scores[0, i]
    for row in range(1, scores.shape[0]):
        for i in range(n):
            top[i] = scores[row, i] if scores[row, i] > top[i] else top[i]


@kernel
def best_label_by_sum(
    scores: Floats, sharp: np.float32, labels: Symbols, work: Floats, decided: Symbols, n: int
) -> None:
    """Picks the label with the largest sum of exp(sharp * score). `work` is (labels + 1, n)."""
    top, sums = work[-1], work[:-1]
    column_maxima(scores, top, n)
    for label in range(sums.shape[0]):
        for i in range(n):
            sums[label, i] = 0
    for row in range(labels.size):
        label = labels[row]
        for i in range(n):
            sums[label, i] += exp_negative((scores[row, i] - top[i]) * sharp)
    column_maxima(sums, top, n)
    for label in range(sums.shape[0]):
        for i in range(n):
            decided[i] = label if sums[label, i] == top[i] else decided[i]


@kernel
def _best_row(scores: Floats, labels: Symbols, work: Floats, decided: Symbols, n: int) -> None:
    top = work[0]
    column_maxima(scores, top, n)
    for row in range(labels.size):
        label = labels[row]
        for i in range(n):
            decided[i] = label if scores[row, i] == top[i] else decided[i]


def labels_from_scores(scores: Floats, labels: Symbols) -> Symbols:
    """The most probable labels, from (rows, n) log-probabilities and each row's label."""
    n = scores.shape[1]
    decided = np.zeros(n, np.uint8)
    work = np.empty((int(labels.max()) + 2, n), f32)
    best_label_by_sum(scores, f32(1), labels, work, decided, n)
    return decided
