"""Finds out how the senders' gains move within one frame, told nothing of how fast they may."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from wplnc_sim.learning import moving
from wplnc_sim.learning.curves import PRICE_OF_A_TERM, Curves, Slopes, fit_curves, smooth
from wplnc_sim.learning.gain_filter import follow_forwards
from wplnc_sim.tools.arrays import Array, Samples

# In radians a symbol: at a million symbols a second, 100 and 500 Hz.
_PACES = (6e-4, 3e-3)
# In nats: what moving gains must explain, beyond the price of their terms, to be believed.
_PROOF = 6.0
# In a fade, a movement that explains little still decides many symbols.
_PROOF_IN_A_FADE = 2.0
# A wrong movement can also explain a little of a distortion. So it must explain this much more
# where the noise is not Gaussian, or stays that many times as wide as it is known to be.
_PROOF_A_SAMPLE = 0.4
_UNEXPLAINED = 1.5
# Gains that stray by less than this share of the noise's variance cannot have been lost track of.
_SMALL_MOVEMENT = 0.1
# A sender's power over the noise, between which it is in a fade if another is far stronger.
_ALWAYS_FADED = 0.4
_NEVER_FADED = 3.0
_SHARE_IN_A_FADE = 0.2
_WAYS_OUT = 6
_LOOK_EVERY = 32
_NO_POSTERIORS = np.empty((0, 0), np.float32)


class Follower:
    """For one frame. `pairs` (int32) holds each sample's pair, or `em.UNKNOWN`.

    `noise` is as in `em`. It may be widened to fit, and narrowed down to `least_widening`.
    """

    def __init__(
        self, samples: Samples, pairs: Array, points: Array, noise: Array, least_widening: float
    ) -> None:
        self.passes = 0
        """E steps over the frame so far."""
        self._samples = samples
        self._pairs = pairs
        self._points = points
        self._noise = noise
        self._least_widening = least_widening

    def curves(self, steady: Array, first: Array, widening: float) -> Curves | None:
        """None unless they explain the frame better than the (senders,) `steady` gains.

        Those leave the noise widened by `widening`. `first` are the gains at the frame's start.
        """
        held = np.repeat(steady[:, None], len(self._samples), axis=1)
        slopes = self._expect(held, widening)
        stiffness = slopes.stiffness[:, None]
        start, terms = smooth(held + slopes.pulls / stiffness, stiffness)
        is_wide = widening > 1 + 4 / math.sqrt(len(self._samples))
        if terms == len(steady) and not is_wide and not _faded(start, slopes.stiffness):
            return None
        best = self._fit(start, widening)
        strays = np.var(best.gains, axis=1) @ slopes.stiffness * widening
        if is_wide or strays > _SMALL_MOVEMENT:
            best = self._best_of(best, (self._filtered(first, pace) for pace in _PACES))
        faded = _faded(best.gains, slopes.stiffness * widening / best.widening)
        for sender in faded:
            best = self._best_of(best, _ways_through_a_fade(best.gains, sender, first[sender]))
        needed = best.score - (_PROOF_IN_A_FADE if faded else _PROOF)
        if self._noise.shape[1] > 1 or best.widening * self._least_widening > _UNEXPLAINED:
            needed -= _PROOF_A_SAMPLE * len(self._samples)
        if needed < slopes.likelihood - PRICE_OF_A_TERM * len(steady):
            return None
        # The search may only have found better steady gains, or a better width for the noise.
        levelled = fit_curves(
            self._expect, best.gains, best.widening, self._least_widening, may_move=False
        )
        return best if needed > levelled.score else None

    def _best_of(self, best: Curves, starts: Iterable[Array]) -> Curves:
        rivals = [self._fit(start, best.widening) for start in starts]
        return max([best, *rivals], key=lambda curves: curves.score)

    def _fit(self, start: Array, widening: float) -> Curves:
        return fit_curves(self._expect, start, widening, self._least_widening)

    def _filtered(self, first: Array, pace: float) -> Array:
        self.passes += 1
        gains = np.empty((len(first), len(self._samples)), complex)
        follow_forwards(self._samples, self._pairs, self._points, self._noise, first, pace, gains)
        return gains

    def _expect(self, gains: Array, widening: float) -> Slopes:
        self.passes += 1
        pulls = np.empty_like(gains)
        stiffness = np.empty(len(gains))
        noise = widened(self._noise, widening)
        likelihood, scatter = moving.expect(
            self._samples, self._pairs, self._points, noise, gains, pulls, stiffness, _NO_POSTERIORS
        )
        return Slopes(pulls, stiffness, likelihood, scatter)


def _faded(gains: Array, stiffness: Array) -> list[int]:
    """The senders that are at some time too weak for their phase to be sure."""
    ratios = np.abs(gains[:, ::_LOOK_EVERY]) ** 2 * stiffness[:, None]
    least = min(max(_SHARE_IN_A_FADE * ratios.max(), _ALWAYS_FADED), _NEVER_FADED)
    faded: list[int] = np.flatnonzero(ratios.min(axis=1) < least).tolist()
    return faded


def _ways_through_a_fade(gains: Array, sender: int, first: complex) -> Iterator[Array]:
    """A constellation looks the same when turned, so a gain may leave a fade in the wrong phase."""
    for turn in range(_WAYS_OUT):
        last = gains[sender, -1] * np.exp(2j * np.pi * turn / _WAYS_OUT)
        start = gains.copy()
        start[sender] = np.linspace(first, last, gains.shape[1])
        yield start


def widened(noise: Array, factor: float) -> Array:
    wider = noise.copy()
    wider[2] *= factor
    return wider
