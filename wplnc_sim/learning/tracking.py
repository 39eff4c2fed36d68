"""Follows the clusters of a drifting channel, from known symbols and unlabelled samples.

A centre is the sum of one point a sender, each times that sender's gain. The gains move from frame
to frame. The points and the noise change slowly, and are learned from known symbols alone: a
wrong decision can never teach them a wrong shape.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wplnc_sim.learning import em
from wplnc_sim.learning.clusters import Clusters, MovingClusters, Observed
from wplnc_sim.learning.following import Follower, widened
from wplnc_sim.learning.noise_model import fit_noise, total_variance
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.changes import steady_stretches
from wplnc_sim.phy.estimation import NOISE_FLOOR, GainEstimator
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

_KNOWN_SYMBOLS_KEPT = 8192
_ITERATIONS = 30
# In nats: how much likelier a fresh start must be to displace the track.
_LOYALTY = 2.0
# In nats: how much likelier wider clusters must make a frame to be used for it.
_WIDENING_PROOF = 10.0
# Gains that moved by less than this share of the noise since the last frame hold still within one.
_CALM = 0.05
_OPERATIONS_PER_DENSITY = 30


class _Known(NamedTuple):
    samples: Samples
    pairs: Array
    gains: Array


class _Fit(NamedTuple):
    gains: Array
    likelihood: float
    scatter: float
    """The mean squared offset of the samples from their centres."""


class ClusterTracker:
    def __init__(self, alphabet: Alphabet, most_components: int) -> None:
        self._alphabet = alphabet
        self._most_components = most_components
        self._points = alphabet.points
        self._gains = np.zeros(len(alphabet.points), complex)
        self._doubts = np.array([[np.inf, 0.0]] * len(self._gains))
        self._noise: Array | None = None
        self._variance = 0.0
        self._widening = 0.0
        """The variance by which the latest frame scattered more than the known symbols."""
        self._clusters: Clusters | None = None
        self.moving: MovingClusters | None = None
        """Those of the latest frame's pilots and payload, if its gains moved within it."""
        self._known: deque[_Known] = deque()
        self._retired: list[_Known] = []
        """Older known symbols, kept because they show pairs that later ones do not."""
        self._kept = self._unused = 0
        self._estimated_pairs: Array | None = None
        self.operations = 0

    @property
    def clusters(self) -> Clusters:
        assert self._noise is not None
        if self._clusters is None:
            self._clusters = Clusters(self._gains @ self._points, self._widened(self._widening))
        return self._clusters

    @property
    def deviation(self) -> float:
        return math.sqrt(self._variance + self._widening)

    def learn(self, samples: Samples, pairs: Array, coherence: int) -> None:
        """Takes in known symbols. One set of gains serves for at most `coherence` of them."""
        pieces = []
        for stretch in steady_stretches(samples, self._points[:, pairs], coherence):
            gains = self._least_squares(samples[stretch], pairs[stretch])
            pieces.append(_Known(samples[stretch], pairs[stretch], gains))
            self._keep(pieces[-1])
        fitted = min(len(pieces), len(self._known))
        self._refit_shapes(fitted_gains=fitted * len(self._gains))
        for piece in pieces:
            fit = self._fit(piece.samples, piece.pairs, piece.gains)
            self._blend(fit.gains, len(piece.samples))

    def track(self, pilots: Samples, pilot_pairs: Array, payload: Samples) -> None:
        """Moves the clusters onto one frame."""
        if self._noise is None and self._known:
            self._refit_shapes()
        elif self._noise is None:
            self.learn(pilots, pilot_pairs, len(pilots))
        samples = np.concatenate([pilots, payload])
        pairs = np.full(len(samples), em.UNKNOWN, np.int32)
        pairs[: len(pilots)] = pilot_pairs
        fit = self._fit(samples, pairs, self._gains)
        restart = self._gains
        if len(pilots) >= len(fit.gains):
            # After a jump or a deep fade EM settles on a mirror image. The pilots can tell.
            restart = self._least_squares(pilots, pilot_pairs)
            gap = restart - fit.gains
            if len(pilots) * np.vdot(gap, gap).real > 5 * self._variance:
                rival = self._fit(samples, pairs, restart)
                fit = rival if rival.likelihood > fit.likelihood + _LOYALTY else fit
        fit = self._widen_for(samples, pairs, fit)
        step = fit.gains - self._gains
        is_calm = not self._widening and np.vdot(step, step).real < _CALM * self._variance
        self.moving = None if is_calm else self._follow(samples, pairs, fit.gains, restart)
        self._blend(fit.gains, len(samples))
        if len(pilots):
            gains = self.moving.gains[:, : len(pilots)].mean(axis=1) if self.moving else fit.gains
            self._keep(_Known(pilots, pilot_pairs, gains))
            if self._unused >= self._kept / 2:
                self._refit_shapes()

    def known(self) -> Observed:
        """The known symbols that it remembers, each with its centre at the time."""
        samples = [piece.samples for piece in self._known]
        centres = [piece.gains @ self._points[:, piece.pairs] for piece in self._known]
        return Observed(np.concatenate(samples), np.concatenate(centres))

    def known_in_order(self) -> tuple[Samples, Array, Clusters]:
        """The same as samples, their pairs, and clusters that follow their gains."""
        samples, pairs, gains = _joined(self._known)
        steady = self.clusters
        gains = np.ascontiguousarray(gains)
        return samples, pairs, MovingClusters(steady.centres, steady.noise, gains, self._points)

    def state(self) -> dict[str, Array]:
        """The known symbols that it remembers, from which all else follows."""
        if not self._known:
            return {}
        samples, pairs, gains = zip(*self._retired, *self._known, strict=True)
        return {
            "samples": np.concatenate(samples),
            "pairs": np.concatenate(pairs),
            "lengths": np.array([len(piece) for piece in samples]),
            "piece_gains": np.array(gains),
            "gains": self._gains.copy(),
        }

    def restore(self, state: dict[str, Array]) -> None:
        if state:
            cuts = np.cumsum(state["lengths"])[:-1]
            samples, pairs = (np.split(state[name], cuts) for name in ("samples", "pairs"))
            for piece in zip(samples, pairs, state["piece_gains"], strict=True):
                self._keep(_Known(*piece))
            self._gains = state["gains"].astype(complex).reshape(self._gains.shape)

    def _least_squares(self, samples: Samples, pairs: Array) -> Array:
        # A frame's pilots are always the same array.
        if pairs is not self._estimated_pairs:
            self._estimated_pairs = pairs
            self._estimator = GainEstimator(self._points[:, pairs])
        return self._estimator.gains(samples)

    def _fit(self, samples: Samples, pairs: Array, start: Array, widening: float = 0) -> _Fit:
        gains = start.copy()
        noise = self._widened(widening)
        likelihood, scatter, iterations = em.fit_gains(
            samples, np.asarray(pairs, np.int32), self._points, noise, gains, _ITERATIONS
        )
        densities = iterations * len(samples) * self._alphabet.size * noise.shape[1]
        self.operations += densities * _OPERATIONS_PER_DENSITY
        return _Fit(gains, likelihood, scatter)

    def _widened(self, variance: float) -> Array:
        assert self._noise is not None
        return self._noise + np.array([[0], [0], [variance], [0]]) if variance else self._noise

    def _widen_for(self, samples: Samples, pairs: Array, fit: _Fit) -> _Fit:
        """A channel that moves within a frame smears its clusters; narrow ones are too sure."""
        self._widening = 0.0
        excess = fit.scatter - self._variance
        if excess > 4 * self._variance / math.sqrt(len(samples)):
            wider = self._fit(samples, pairs, fit.gains, excess)
            if wider.likelihood > fit.likelihood + _WIDENING_PROOF:
                self._widening = excess
                return wider
        return fit

    def _follow(
        self, samples: Samples, pairs: Array, steady: Array, first: Array
    ) -> MovingClusters | None:
        assert self._noise is not None
        follower = Follower(samples, pairs, self._points, self._noise, least_widening=1)
        curves = follower.curves(steady, first, 1 + self._widening / self._variance)
        densities = follower.passes * len(samples) * self._alphabet.size * self._noise.shape[1]
        self.operations += densities * _OPERATIONS_PER_DENSITY
        if curves is None:
            return None
        noise = widened(self._noise, curves.widening)
        return MovingClusters(steady @ self._points, noise, curves.gains, self._points)

    def _blend(self, gains: Array, count: int) -> None:
        _kalman_step(self._gains, self._doubts, gains, self.deviation**2 / count)
        self._clusters = None

    def _keep(self, known: _Known) -> None:
        self._known.append(known)
        self._kept += len(known.samples)
        self._unused += len(known.samples)
        while self._kept - len(self._known[0].samples) >= _KNOWN_SYMBOLS_KEPT:
            oldest = self._known.popleft()
            self._kept -= len(oldest.samples)
            self._retire(oldest, known.pairs)

    def _retire(self, piece: _Known, latest_pairs: Array) -> None:
        """Pilots show only a few of a large constellation's pairs; the training showed them all."""
        if piece.pairs is latest_pairs or np.isin(piece.pairs, latest_pairs).all():
            return
        if sum(len(each.samples) for each in self._retired) < _KNOWN_SYMBOLS_KEPT:
            self._retired.append(piece)

    def _refit_shapes(self, fitted_gains: int = 0) -> None:
        heard, sent, spread = _joined(self._known)
        power = float(np.mean(np.abs(heard.astype(complex)) ** 2))
        floor = max(NOISE_FLOOR * power or NOISE_FLOOR, _grain(heard) ** 2 / 3)
        self._points = self._learn_points(*_joined([*self._retired, *self._known]), floor)
        self._estimated_pairs = self._clusters = None
        residuals = heard - (spread * self._points[:, sent]).sum(axis=0)
        if len(heard) > fitted_gains:
            # Gains fitted to these very samples have soaked up some of their noise.
            residuals *= np.sqrt(len(heard) / (len(heard) - fitted_gains))
        else:
            floor = max(floor, power / 10)
        self._noise, densities = fit_noise(residuals, self._most_components, floor)
        self._variance = total_variance(self._noise)
        self.operations += densities * _OPERATIONS_PER_DENSITY
        self._unused = 0

    def _learn_points(self, heard: Array, sent: Array, gains: Array, floor: float) -> Array:
        """The nominal points, moved only where the evidence pays for the parameters.

        First each sender's own; then one pair at a time, for a receiver that is not linear.
        """
        points = self._alphabet.points.copy()
        for sender, symbols in (
            *enumerate(self._alphabet.symbols),
            (0, np.arange(points.shape[1])),
        ):
            residuals = heard - (gains * points[:, sent]).sum(axis=0)
            residuals -= residuals.mean()
            variance = max(np.mean(np.abs(residuals) ** 2), floor)
            size = symbols.max() + 1
            force = np.zeros(size, complex)
            np.add.at(force, symbols[sent], residuals * gains[sender].conj())
            stiffness = np.bincount(symbols[sent], np.abs(gains[sender]) ** 2, size) + variance
            explained = float(np.sum(np.abs(force) ** 2 / stiffness)) / len(heard)
            # The noise is what the moved points leave over. Chance alone gives about `size`.
            evidence = (len(heard) - size) * np.log(variance / max(variance - explained, floor))
            if evidence > 2 * size + 2 * np.log(len(heard)):
                points[sender] += (force / stiffness)[symbols]
        return points


def _joined(pieces: Iterable[_Known]) -> tuple[Samples, Array, Array]:
    """The samples, their pairs, and the gains (senders, samples) at each."""
    samples, pairs, gains = zip(*pieces, strict=True)
    spread = np.repeat(gains, [len(piece) for piece in samples], axis=0).T
    return np.concatenate(samples), np.concatenate(pairs), spread


def _grain(samples: Array) -> float:
    """A coarse converter's step. Components narrower than it would lock onto single levels."""
    levels = np.unique(samples.real).astype(float)
    return float(np.diff(levels).min()) if 1 < len(levels) < len(samples) / 8 else 0.0


@kernel
def _kalman_step(gains: Array, doubts: Array, measured: Array, error: float) -> None:
    """`doubts` holds each gain's variance, and how far it has been seen to wander in a frame."""
    for k in range(gains.size):
        surprise = abs(measured[k] - gains[k]) ** 2
        expected = doubts[k, 0] + error
        doubts[k, 1] += 0.2 * (max(surprise - expected, -error) - doubts[k, 1])
        # A jump is followed at once, without waiting for the average to rise.
        prior = doubts[k, 0] + max(0.0, doubts[k, 1], surprise - 4 * expected)
        trust = 1 / (1 + error / prior)
        gains[k] += trust * (measured[k] - gains[k])
        doubts[k, 0] = trust * error
