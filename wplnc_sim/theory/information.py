"""What no code can beat on the two-way relay. All in bits a symbol, comparable with goodput."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wplnc_sim.phy.alphabet import Alphabet, normalise_log_probs
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.hnc import default_hnc, hnc_map

_NODES_AN_AXIS = 40


class Limits(NamedTuple):
    hierarchical: float
    """I(label; Y): the highest rate of each sender under separate decoding."""
    pair: float
    """I(both symbols; Y): twice the rate of each, if the relay is to decode both."""
    cut_set: float
    """On both directions' goodput together, for any signals: the weaker link's capacity."""


def limits(
    modulation: str | Sequence[complex], snr_db: float, h: complex = 1, hnc: str | None = None
) -> Limits:
    """By Gauss-Hermite quadrature over the noise.

    >>> [round(bits, 3) for bits in limits("bpsk", 20)]
    [1.0, 1.5, 6.658]
    """
    points = constellation(modulation)
    alphabet = Alphabet([points, points], hnc_map(hnc or default_hnc(modulation), points))
    centres = 10 ** (snr_db / 20) * np.array([1, h]) @ alphabet.points
    axis, axis_weights = np.polynomial.hermite.hermgauss(_NODES_AN_AXIS)
    noise, weights = (
        (axis[:, None] + 1j * axis).ravel(),
        np.outer(axis_weights, axis_weights).ravel() / np.pi,
    )
    doubts = np.zeros(2)
    for pair, centre in enumerate(centres):
        posterior = normalise_log_probs(-(np.abs((centre + noise)[:, None] - centres) ** 2))
        label = np.logaddexp.reduce(posterior[:, alphabet.labels == alphabet.labels[pair]], axis=1)
        doubts -= np.array([label, posterior[:, pair]]) @ weights / math.log(2) / alphabet.size
    cut_set = math.log2(1 + 10 ** (snr_db / 10) * min(1, abs(h)) ** 2)
    bits = points.bits_per_symbol
    return Limits(float(bits - doubts[0]), float(2 * bits - doubts[1]), cut_set)
