"""Finds out how the senders' taps move within one frame, told nothing of how fast they may."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from wplnc_sim.equalisation.burst import Burst
from wplnc_sim.equalisation.choice import equaliser_for
from wplnc_sim.equalisation.equaliser import Equaliser
from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import total_variance
from wplnc_sim.equalisation.sounding import PENALTY_PER_GAIN
from wplnc_sim.equalisation.taps import energy, held
from wplnc_sim.learning.ambiguities import (
    LOOK_EVERY,
    faded_senders,
    first_crossing,
    moves_far,
    swapped,
    ways_through_a_fade,
)
from wplnc_sim.learning.curves import (
    ONE_STEP,
    THOROUGH,
    Effort,
    Fit,
    extend,
    fit_taps,
    piece_count,
)
from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.jit import kernel

# In nats: what moving taps must explain, beyond the price of their terms, to be believed.
_PROOF = 6.0
_LUCK_OF_A_CURVE = 0.15
# A first step that gains less than this will not lead to such a proof, unless a sender is faded.
_HINT = 1.5
# In a fade, a movement that explains little still decides many symbols.
_PROOF_IN_A_FADE = 2.0
# A wrong movement can also explain a little of a distortion. So it must explain this much more
# where the noise is not Gaussian, or stays that many times as wide as it is known to be.
_PROOF_A_SAMPLE = 0.4
_UNEXPLAINED = 1.5
# Steady taps that widen the noise this much are too far off to start from.
_SMEARED = 3.0
# Standard deviations of a mean square.
_BEYOND_CHANCE = 4
_BEYOND_THE_PILOTS = 3
# The walks through a frame, each tried if those before may have lost track: the symbols by which
# it advances, and the terms of its curves. Straight lines are the safer in much noise.
_WALKS = ((128, 3), (64, 2), (32, 3))
_SHORTEST_PACE = 16
_PACES_IN_A_WINDOW = 4
# A step that moves steady taps by less than this share of the noise leaves little to gain, if each
# sender has that many times the noise's power. Steps fall short if it is weaker, or distorted.
_SMALL_STEP = 0.02
_CLEAR = 4.0
_SETTLED = 0.1
_ROUGH = Effort(terms=3, steps=6, promise=4.0, noise_scale=0.5)


class Follower:
    """Fits one burst's taps, on the support and in the noise of a model.

    That noise may be widened to fit, and narrowed down to `least_noise_scale`.
    """

    def __init__(self, burst: Burst, model: ChannelModel, least_noise_scale: float) -> None:
        self.densities = 0
        """How many Gaussian densities it has worked out."""
        self._burst = burst
        self._length = burst.length
        self._model = model
        self._least_noise_scale = least_noise_scale
        self._equaliser = equaliser_for(burst, model)
        self._by_chance = 1 + _BEYOND_CHANCE / math.sqrt(self._length)
        if least_noise_scale < 1:
            # Then the model's noise is only the preamble's estimate.
            self._by_chance += _BEYOND_THE_PILOTS / math.sqrt(burst.preamble.length)

    def is_wide(self, fit: Fit) -> bool:
        """Returns whether the fit leaves more than the model's noise, beyond chance."""
        return fit.noise_scale > self._by_chance

    def steady(self, start: Array) -> Fit:
        """Returns the nearest good fit of taps that hold still."""
        weakest = _weakest_power(start) / total_variance(self._model.noise)
        is_clear = weakest > _CLEAR and self._model.points is None
        effort = _steady_effort(_SMALL_STEP * self._length if is_clear else _SETTLED)
        return self._fit(self._equaliser, start, 1.0, effort)

    def moving(self, steady: Fit, first: Array) -> Fit | None:
        """Returns taps that move, if they explain the burst better than the `steady` ones.

        `first` are the taps at its start.
        """
        still = held(steady.taps, self._length)
        step = fit_taps(self._equaliser, still, steady.noise_scale, 1, ONE_STEP)
        self.densities += self._equaliser.densities
        start, curves = step.fit.taps, step.curves
        constants = curves * piece_count(self._length)
        # Among many curves some earn a term by chance, and each further piece's constant gains 1.
        luck = _LUCK_OF_A_CURVE * max(constants - len(start), 0)
        gain = step.rise - PENALTY_PER_GAIN * (step.terms - constants) - (constants - curves)
        holds_still = step.terms <= constants or gain < 2 * luck + _HINT
        if holds_still and not (self.is_wide(steady) or faded_senders(start, step.curvature)):
            return None
        best = self._followed(start, steady, first)
        precision = step.curvature * steady.noise_scale
        time = self._burst.preamble.length
        while crossing := first_crossing(
            best.taps, precision, self._burst, self._model.support, time
        ):
            best = _better(best, self.fit(swapped(best.taps, crossing), best.noise_scale))
            time = crossing.time + 3 * LOOK_EVERY
        faded = faded_senders(best.taps, precision / best.noise_scale)
        for sender in faded:
            for way in ways_through_a_fade(best.taps, sender, first):
                best = _better(best, self.fit(way, best.noise_scale))
        needed = best.score - luck - (_PROOF_IN_A_FADE if faded else _PROOF)
        is_gaussian = self._model.noise.shape[2] == 1 or self._burst.ofdm is not None
        if not is_gaussian or best.noise_scale * self._least_noise_scale > _UNEXPLAINED:
            needed -= _PROOF_A_SAMPLE * self._length
        if needed < steady.score:
            return None
        if steady.noise_scale > _SMEARED * best.noise_scale and moves_far(
            best.taps, self._length // 2
        ):
            return best
        # The search may only have found better steady taps, or a better width for the noise.
        levelled = self.fit(best.taps.sum(axis=3, keepdims=True) / self._length, best.noise_scale)
        return best if needed > levelled.score else None

    def _followed(self, start: Array, steady: Fit, first: Array) -> Fit:
        """Returns the best fit from the `start`, or from walks if that may have lost track."""
        best = steady
        if steady.noise_scale < _SMEARED:
            best = self.fit(start, steady.noise_scale)
            if not (self.is_wide(best) or moves_far(best.taps, self._length // 2)):
                return best
        for place, (pace, terms) in enumerate(_WALKS):
            walked, noise_scale, narrowest = self._walked(first, pace, _ROUGH._replace(terms=terms))
            rival = self.fit(walked, noise_scale)
            lead = rival.score - best.score
            best = rival if best is steady else _better(best, rival)
            is_confirmed = place and abs(lead) < _PROOF_IN_A_FADE
            is_doubtful = (
                lead < -_PROOF or best.noise_scale > narrowest or moves_far(best.taps, pace)
            )
            if is_confirmed or not is_doubtful:
                break
        return best

    def fit(self, start: Array, noise_scale: float) -> Fit:
        """Returns the nearest good fit. Its taps may move if those at the `start` can."""
        return self._fit(self._equaliser, start, noise_scale, THOROUGH)

    def _fit(self, equaliser: Equaliser, start: Array, noise_scale: float, effort: Effort) -> Fit:
        climb = fit_taps(equaliser, start, noise_scale, self._least_noise_scale, effort)
        self.densities += climb.steps * equaliser.densities
        return climb.fit

    def _walked(self, first: Array, pace: int, effort: Effort) -> tuple[Array, float, float]:
        """Follows the taps forwards from the preamble, by short curves over a sliding window.

        The result is rough, but near enough to start from when they move too far for any one value
        to serve. With it come the last window's noise_scale, and one that the best window shows the
        noise not to exceed.
        """
        burst = self._burst
        taps = held(first, burst.length)
        noise_scale = 1.0
        narrowest = math.inf
        stops = list(self._stops(pace))
        for place, stop in enumerate(stops):
            start = stops[place - _PACES_IN_A_WINDOW] if place >= _PACES_IN_A_WINDOW else 0
            window = equaliser_for(burst.part(start, stop), self._model)
            fit = self._fit(window, taps[..., start:stop], noise_scale, effort)
            noise_scale = fit.noise_scale
            narrowest = min(narrowest, noise_scale * (1 + _BEYOND_CHANCE / math.sqrt(stop - start)))
            following = stops[min(place + 1, len(stops) - 1)]
            extend(fit.taps, taps, start, following)
        return taps, noise_scale, narrowest

    def _stops(self, pace: int) -> Iterator[int]:
        """Yields each window's end. At first they grow by half, since little is known."""
        if stop := self._burst.preamble.length:
            yield stop
        while stop < self._length:
            stop = self._burst.boundary(stop + min(max(stop // 2, _SHORTEST_PACE), pace))
            yield stop


@kernel
def _weakest_power(taps: Array) -> float:
    weakest = np.inf
    for sender in range(len(taps)):
        weakest = min(weakest, energy(taps[sender]))
    return weakest


@lru_cache(maxsize=16)
def _steady_effort(promise: float) -> Effort:
    return THOROUGH._replace(steps=10, promise=promise)


def _better(one: Fit, other: Fit) -> Fit:
    return one if one.score >= other.score else other
