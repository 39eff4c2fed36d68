"""The probability of each decision region under Gaussian noise.

Rays leave each noiseless point. Noise of total variance 1 has P(radius > r) = exp(-r^2), so a
ray's share of a region is exact once bisection has found where the decision changes. Only the
mean over the rays is approximate, and its relative error does not grow as the rate falls.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.tools.arrays import Array, Samples

DecisionMap = Callable[[Samples], Array]

# Errors rarer than exp(-49) = 5e-22 are not counted.
_RADII = np.linspace(1e-4, 7, 71)
_BISECTIONS = 12
_RAYS = 360
# Beyond 16 points at a relay or 64 on a link, where each decision costs far more.
_FEWER_RAYS = 72
_MOST_CELLS_AT_FULL_RAYS = 8192


def label_probabilities(
    decide: DecisionMap, centres: Array, label_count: int, rays: int | None = None
) -> Array:
    """(centres, labels): how likely each decision is when each centre is sent."""
    if rays is None:
        rays = _RAYS if len(centres) * label_count <= _MOST_CELLS_AT_FULL_RAYS else _FEWER_RAYS
    directions = np.exp(2j * np.pi * (np.arange(rays) + 0.5) / rays)
    distinct, places = distinct_centres(centres)
    return np.array([_around(decide, each, directions, label_count) for each in distinct])[places]


def distinct_centres(centres: Array) -> tuple[Array, Array]:
    """The different ones, and each centre's place among them.

    At equal gains, the 4,096 pairs of 64-QAM fall on 225 points.
    """
    _, first, places = np.unique(np.round(centres, 9), return_index=True, return_inverse=True)
    return np.asarray(centres)[first], places


def _around(decide: DecisionMap, centre: complex, directions: Array, label_count: int) -> Array:
    def labels_at(offsets: Array) -> Array:
        samples = (centre + offsets).astype(np.complex64)
        return np.asarray(decide(samples.ravel())).reshape(samples.shape)

    labels = labels_at(directions[:, None] * _RADII)
    total: Array = np.bincount(labels[:, 0], minlength=label_count).astype(float)
    ray, step = np.nonzero(labels[:, 1:] != labels[:, :-1])
    if len(ray):
        inner = labels[ray, step]
        outer = labels[ray, step + 1]
        low = _RADII[step]
        high = _RADII[step + 1]
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            inside = labels_at(directions[ray] * middle) == inner
            low = np.where(inside, middle, low)
            high = np.where(inside, high, middle)
        beyond = np.exp(-(((low + high) / 2) ** 2))
        total += np.bincount(outer, beyond, label_count) - np.bincount(inner, beyond, label_count)
    return total / len(directions)


def symbol_error_rate(decide: DecisionMap, alphabet: Alphabet, gains: Any) -> Any:
    """The exact error rate of any decision map. `gains` include sqrt(snr); the noise is 1.

    They are (senders,); or (..., senders), for an array of rates.
    """
    wrong = alphabet.labels[:, None] != np.arange(alphabet.label_count)

    def rate_at(one: Array) -> float:
        table = label_probabilities(decide, one @ alphabet.points, alphabet.label_count)
        return float((table * wrong).sum() / alphabet.size)

    gains = np.asarray(gains)
    return rate_at(gains) if gains.ndim == 1 else np.apply_along_axis(rate_at, -1, gains)
