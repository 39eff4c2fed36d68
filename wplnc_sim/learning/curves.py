"""Fits taps to a frame by expectation-maximisation: steady ones, or ones that change smoothly.

A tap that moves is a polynomial in time. Its degree is chosen anew in every step, by an information
criterion, so a tap that holds still stays a constant. A long frame is cut into pieces.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from wplnc_sim.equalisation.equaliser import Equaliser, Expectation
from wplnc_sim.equalisation.flat import FlatEqualiser, expect_flat
from wplnc_sim.equalisation.sounding import PENALTY_PER_GAIN
from wplnc_sim.phy.fastmath import f32
from wplnc_sim.tools.arrays import Array, Floats
from wplnc_sim.tools.jit import inlined, kernel

_LONGEST_PIECE = 1536
# With fewer symbols for each term of each sender, the curves would follow the noise.
_SYMBOLS_FOR_A_TERM = 12
# Rounding keeps a step from explaining all of the scatter that it seems to.
_LEAST_SCATTER_LEFT = 1e-4
_AMPLE_PROFIT = 1e6
# A step that multiplies the scatter by this has overshot, and is taken again more shortly.
_OVERSHOT = 1.3
_RETREAT = 3
_STRIDES = (0.05, 3.0)

Expect = Callable[[Array, float], Expectation]
"""The E step. It takes the taps, and the factor by which to widen the noise."""


class Effort(NamedTuple):
    """How closely a fit is to be worked out."""

    terms: int
    """The most in one curve."""
    steps: int
    promise: float
    """In nats: a step that promises less ends the search."""
    noise_scale: float
    """Unless it changes the noise by more than this share."""


THOROUGH = Effort(terms=14, steps=25, promise=0.3, noise_scale=0.1)
ONE_STEP = THOROUGH._replace(steps=1, promise=math.inf, noise_scale=math.inf)


class Fit(NamedTuple):
    taps: Array
    """(senders, antennas, taps, 1 or symbols)."""
    noise_scale: float
    """The factor on the noise that suits what the taps leave unexplained."""
    score: float
    """The log-likelihood, less the price of the terms and of any jumps between pieces."""


class Climb(NamedTuple):
    """A fit, and how it came about."""

    fit: Fit
    steps: int
    """How many E steps it took."""
    curvature: Array
    """That of the last."""
    terms: float
    """How many the taps' curves have in all."""
    curves: int
    """How many of the taps are not zero."""
    rise: float
    """By how much the last M step was expected to raise the log-likelihood."""


def fit_taps(
    equaliser: Equaliser,
    start: Array,
    noise_scale: float,
    least_noise_scale: float,
    effort: Effort = THOROUGH,
) -> Climb:
    """Climbs from the `start`. The taps may move only if that has a value for each symbol."""
    start = np.ascontiguousarray(start)
    bases = polynomials(start.shape, effort.terms)
    search = (start, float(noise_scale), float(least_noise_scale), effort, bases)
    if isinstance(equaliser, FlatEqualiser):
        found = _compiled_climb(equaliser.flat, None, *search)
    else:
        found = _climb(None, equaliser.e_step, *search)
    return Climb(Fit(*found[:3]), *found[3:])


def _climb(
    flat: Any,
    expect: Expect | None,
    taps: Array,
    noise_scale: float,
    least_noise_scale: float,
    effort: Effort,
    bases: Floats,
) -> tuple[Array, float, float, int, Array, float, int, float]:
    """Runs as plain Python, given an E step as `expect`; or compiled, given a `flat` burst.

    Returns the fields of a `Fit`, and then the other fields of a `Climb`.
    """
    stride = 1.0
    last = Fit(taps, math.inf, -math.inf)
    last_move = taps
    terms = rise = 0.0
    curves = 0
    for steps in range(1, effort.steps + 1):
        if expect is None:
            gradient, curvature, likelihood, scatter, samples = expect_flat(flat, taps, noise_scale)
        else:
            gradient, curvature, likelihood, scatter, samples = expect(taps, noise_scale)
        factor, gain = _rescaling(scatter, samples, least_noise_scale / noise_scale)
        here = Fit(taps, noise_scale * factor, likelihood + gain)
        if here.noise_scale > _OVERSHOT * last.noise_scale:
            stride /= _RETREAT
            taps, noise_scale = _moved(last.taps, last_move, stride), last.noise_scale
            continue
        move, terms, curves, promise, rise = smoothed_step(taps, gradient, curvature, bases)
        left = max(scatter - rise / samples, _LEAST_SCATTER_LEFT * scatter)
        factor, gain = _rescaling(left, samples, least_noise_scale / noise_scale)
        noise_scale *= factor
        if promise < effort.promise and abs(factor - 1) < effort.noise_scale:
            last = Fit(_moved(taps, move, 1.0), noise_scale, likelihood + rise + gain)
            break
        if steps > 1:
            stride = _next_stride(stride, last_move, move)
        last, last_move = here, move
        taps = _moved(taps, move, stride)
    price = PENALTY_PER_GAIN * terms + _price_of_jumps(last.taps, curvature)
    return last.taps, last.noise_scale, last.score - price, steps, curvature, terms, curves, rise


_compiled_climb = kernel(_climb)


@kernel
def _moved(taps: Array, move: Array, stride: float) -> Array:
    moved = np.empty(taps.shape, np.complex128)
    old, change = taps.ravel().view(np.float64), move.ravel().view(np.float64)
    new = moved.ravel().view(np.float64)
    for i in range(new.size):
        new[i] = old[i] + stride * change[i]
    return moved


@kernel
def _rescaling(scatter: float, samples: int, least: float) -> tuple[float, float]:
    """Returns the best factor on the noise, and what that adds to the log-likelihood."""
    factor = max(scatter, least)
    if factor > _OVERSHOT:
        # In noise that is far too narrow, the trellis's floors have already raised the likelihood.
        return factor, 0.0
    return factor, samples * (scatter * (1 - 1 / factor) - math.log(factor))


@kernel
def _next_stride(stride: float, before: Array, move: Array) -> float:
    """Returns the secant rule's multiple of a move (Barzilai and Borwein, 1988).

    Plain steps are too short where symbols are in doubt, and too long where taps are correlated.
    """
    old, new = before.ravel().view(np.float64), move.ravel().view(np.float64)
    length = shrinkage = 0.0
    for i in range(old.size):
        length += old[i] * old[i]
        shrinkage += old[i] * (old[i] - new[i])
    shortest, longest = _STRIDES
    return min(max(stride * length / shrinkage, shortest), longest) if shrinkage > 0 else 1.0


@kernel
def _price_of_jumps(taps: Array, curvature: Array) -> float:
    """Without it, a piece with no pilots could as well be turned by a symmetry of the points."""
    senders, antennas, count, symbols = taps.shape
    price = 0.0
    for piece in range(1, piece_count(symbols)):
        seam = _edge(piece, symbols)
        for sender, antenna, tap in np.ndindex(senders, antennas, count):
            jump = taps[sender, antenna, tap, seam] - taps[sender, antenna, tap, seam - 1]
            price += (jump.real**2 + jump.imag**2) * curvature[antenna, 0, 0]
    return _SYMBOLS_FOR_A_TERM * price


@kernel
def smoothed_step(
    taps: Array, gradient: Array, curvature: Array, bases: Floats
) -> tuple[Array, float, int, float, float]:
    """The M step: moves the taps onto curves through `taps + gradient / curvature`.

    Where senders have several taps, one that does not pay for a single term becomes zero. Returns
    the move; the `terms` and `curves` of a `Climb`; the move's squared length, weighted by the
    curvature, which is its promise; and the `rise`.
    """
    senders, antennas, count, symbols = taps.shape
    move = np.empty(taps.shape, np.complex128)
    axes = np.empty((2, bases.shape[2]), f32)
    coefficients = np.empty((2, bases.shape[1]), f32)
    terms = promise = along = 0.0
    curves = 0
    for piece, sender, antenna, tap in np.ndindex(piece_count(symbols), senders, antennas, count):
        first = _edge(piece, symbols)
        n = _edge(piece + 1, symbols) - first
        basis = bases[bases.shape[2] - n]
        now = taps[sender, antenna, tap, first:]
        slopes = gradient[sender, antenna, tap, first:]
        moves = move[sender, antenna, tap, first:]
        precision = curvature[antenna, 0, 0]
        variance = 1 / precision
        # Only the departure from this is worked in single precision, so steady taps lose nothing.
        origin = now[0]
        for i in range(n):
            axes[0, i] = now[i].real - origin.real + slopes[i].real * variance
            axes[1, i] = now[i].imag - origin.imag + slopes[i].imag * variance
        _analyse(axes, basis, n, coefficients)
        kept = _terms_that_pay(coefficients, origin * math.sqrt(n), precision, count > 1)
        _synthesise(coefficients, kept, basis, n, axes)
        origin = origin if kept else 0j
        square = 0.0
        for i in range(n):
            real = origin.real - now[i].real + axes[0, i]
            imag = origin.imag - now[i].imag + axes[1, i]
            moves[i] = complex(real, imag)
            square += real * real + imag * imag
            along += real * slopes[i].real + imag * slopes[i].imag
        terms += kept
        curves += piece == 0 and kept > 0
        promise += square * precision
    return move, terms, curves, promise, 2 * along - promise


@kernel
def _analyse(axes: Floats, basis: Floats, n: int, coefficients: Floats) -> None:
    for term in range(len(basis)):
        real = imag = f32(0)
        for i in range(n):
            real += axes[0, i] * basis[term, i]
            imag += axes[1, i] * basis[term, i]
        coefficients[0, term] = real
        coefficients[1, term] = imag


@inlined
def _terms_that_pay(
    coefficients: Floats, constant: complex, precision: float, may_vanish: bool
) -> int:
    """The `constant` is added to the first coefficient."""
    kept = 0
    profit = 0.0
    most = 0.0 if may_vanish else -np.inf
    for term in range(coefficients.shape[1]):
        value = complex(coefficients[0, term], coefficients[1, term]) + (0j if term else constant)
        # The first term is so large that the others' profits would be lost in its rounding.
        profit += min((value.real**2 + value.imag**2) * precision, _AMPLE_PROFIT) - PENALTY_PER_GAIN
        if profit > most:
            most = profit
            kept = term + 1
    return kept


@inlined
def _synthesise(coefficients: Floats, terms: int, basis: Floats, n: int, axes: Floats) -> None:
    for axis in range(2):
        for i in range(n):
            axes[axis, i] = 0
        for term in range(terms):
            coefficient = coefficients[axis, term]
            for i in range(n):
                axes[axis, i] += coefficient * basis[term, i]


@kernel
def extend(fitted: Array, taps: Array, start: int, stop: int) -> None:
    """Writes the `fitted` taps from `start` on, and carries their last slope on to `stop`."""
    for index in np.ndindex(taps.shape[:3]):
        known = fitted[index]
        slope = known[-1] - known[max(known.size - 2, 0)]
        for i in range(stop - start):
            beyond = max(i + 1 - known.size, 0)
            taps[index][start + i] = known[i - beyond] + slope * beyond


@kernel
def piece_count(symbols: int) -> int:
    return -(-symbols // _LONGEST_PIECE)


@inlined
def _edge(piece: int, symbols: int) -> int:
    """Returns where a piece of that many symbols begins."""
    return piece * symbols // piece_count(symbols)


@lru_cache(maxsize=128)
def polynomials(shape: tuple[int, ...], most_terms: int) -> Floats:
    """Returns (lengths, terms, symbols): orthonormal polynomials of rising degree, for such taps.

    The first are for the longest pieces, and any second for those that are one symbol shorter.
    """
    senders, _, count, symbols = shape
    pieces = piece_count(symbols)
    shortest, longest = symbols // pieces, -(-symbols // pieces)
    affordable = shortest // (senders * max(_SYMBOLS_FOR_A_TERM, 2 * count))
    terms = min(max(affordable, 1), most_terms)
    bases = np.zeros((longest - shortest + 1, terms, longest), np.float32)
    for basis, n in zip(bases, (longest, shortest), strict=False):
        legendre = np.polynomial.legendre.legvander(np.linspace(-1, 1, n), terms - 1)
        orthonormal = np.linalg.qr(legendre)[0].T
        basis[:, :n] = orthonormal * np.sign(orthonormal[:, -1:])
    return bases
