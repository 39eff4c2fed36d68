"""Fits gains that change smoothly over a frame, by expectation-maximisation.

Each gain is a polynomial in time. Its degree is chosen anew in every step, by an information
criterion, so a gain that holds still stays a constant. A long frame is cut into pieces.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wplnc_sim.tools.arrays import Array

_LONGEST_PIECE = 1536
_MOST_TERMS = 10
# With fewer samples for each term of each gain, the curves would follow the noise.
_SAMPLES_FOR_A_TERM = 12
# In nats for each complex coefficient. Noise alone earns one this in 8% of frames.
PRICE_OF_A_TERM = 2.5
# In nats: a step that promises less ends the search.
_SETTLED = 0.2
_SETTLED_WIDENING = 0.02
_MOST_STEPS = 12


class Slopes(NamedTuple):
    """What an E step says about the gains that it was given."""

    pulls: Array
    """(gains, n): the log-likelihood's slope by each."""
    stiffness: Array
    """(gains,): its mean curvature in one sample."""
    likelihood: float
    scatter: float
    """Of the samples, over that which was expected."""


Expect = Callable[[Array, float], Slopes]
"""Takes (gains, n), and the factor by which to widen the noise."""


class Curves(NamedTuple):
    gains: Array
    """(gains, n)."""
    score: float
    """The log-likelihood, less the price of the terms and of any jumps between pieces."""
    widening: float
    """The factor on the noise that suits what they leave unexplained."""


def fit_curves(
    expect: Expect, start: Array, widening: float, least_widening: float, may_move: bool = True
) -> Curves:
    """From the (gains, n) `start`."""
    gains = start
    for _ in range(_MOST_STEPS):
        slopes = expect(gains, widening)
        stiffness = slopes.stiffness[:, None]
        smoothed, terms = (smooth if may_move else _level)(
            gains + slopes.pulls / stiffness, stiffness
        )
        moves = smoothed - gains
        promise = np.vdot(moves, moves * stiffness).real
        suited = max(widening * slopes.scatter, least_widening)
        has_settled = promise < _SETTLED and abs(suited / widening - 1) < _SETTLED_WIDENING
        gains = smoothed
        widening = suited
        if has_settled:
            break
    price = PRICE_OF_A_TERM * terms + _price_of_jumps(gains, stiffness)
    return Curves(gains, slopes.likelihood - price, widening)


def _price_of_jumps(gains: Array, stiffness: Array) -> float:
    """Without it, a piece with no pilots could as well be turned by a symmetry of the points."""
    seams = np.array([piece.start for piece in _pieces(gains.shape[1])[1:]], int)
    jumps = gains[:, seams] - gains[:, seams - 1]
    return float(_SAMPLES_FOR_A_TERM * np.vdot(jumps, jumps * stiffness).real)


def smooth(noisy: Array, stiffness: Array) -> tuple[Array, int]:
    """The curves through (gains, n) values of variance 1 / `stiffness`, and their terms' number."""
    smoothed = np.empty_like(noisy)
    terms = 0
    for piece in _pieces(noisy.shape[1]):
        basis = _basis(piece.stop - piece.start, len(noisy))
        coefficients = noisy[:, piece] @ basis.T
        profits = np.cumsum(np.abs(coefficients) ** 2 * stiffness - PRICE_OF_A_TERM, axis=1)
        degrees = profits.argmax(axis=1)
        coefficients[np.arange(len(basis)) > degrees[:, None]] = 0
        smoothed[:, piece] = coefficients @ basis
        terms += int(degrees.sum()) + len(degrees)
    return smoothed, terms


def _level(noisy: Array, stiffness: Array) -> tuple[Array, int]:
    return np.repeat(noisy.mean(axis=1, keepdims=True), noisy.shape[1], axis=1), len(noisy)


@lru_cache(maxsize=16)
def _pieces(count: int) -> list[slice]:
    edges = np.linspace(0, count, -(-count // _LONGEST_PIECE) + 1).astype(int).tolist()
    return [slice(begin, end) for begin, end in pairwise(edges)]


@lru_cache(maxsize=16)
def _basis(count: int, gains: int) -> Array:
    """(terms, count): orthonormal polynomials of rising degree."""
    terms = min(max(count // (_SAMPLES_FOR_A_TERM * gains), 1), _MOST_TERMS)
    polynomials = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), terms - 1)
    return np.ascontiguousarray(np.linalg.qr(polynomials)[0].T, complex)
