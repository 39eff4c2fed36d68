"""A learner's belief about a drifting channel, kept from frame to frame.

Each frame is fitted as under `csi: tracked`, but from the taps that the frames before it left, and
with the points and the noise that `distortion` has learned. A Kalman filter blends the taps.
"""

import math
from collections.abc import Sequence

import numpy as np

from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.burst import Burst
from wplnc_sim.equalisation.changes import steady_stretches
from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import plain_noise, total_variance
from wplnc_sim.equalisation.taps import held
from wplnc_sim.learning.distortion import DistortionLearner
from wplnc_sim.learning.following import Follower
from wplnc_sim.learning.frame_tracking import (
    Track,
    can_move,
    rounding_limit,
    track_frame,
    with_room,
)
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.jit import kernel

_OPERATIONS_PER_DENSITY = 30
# The filter has forgotten all before that many stretches of known symbols.
_STRETCHES_BLENDED = 16
_ENOUGH_PILOTS = 16
_ENOUGH_FOR_DELAYS = 256
# Times the squared error that noise alone gives the pilots' taps.
_JUMP = 10


class ChannelTracker:
    """Learns from known symbols, and then follows frames whose payloads it does not know."""

    def __init__(
        self, alphabet: Alphabet, bounds: ChannelBounds, most_components: int, is_ofdm: bool
    ) -> None:
        self.distortion = DistortionLearner(alphabet, bounds, most_components, is_ofdm)
        self._bounds = bounds
        self._model: ChannelModel | None = None
        shape = (len(alphabet.shape), bounds.antennas, bounds.most_taps)
        self._variances = np.zeros((2, *shape))
        """For each tap: its error's variance, and how far it has been seen to wander in a frame."""
        self._variances[0] = np.inf
        self._densities = 0

    @property
    def model(self) -> ChannelModel:
        """The steady taps. Its noise is wider while frames scatter more than known symbols do."""
        assert self._model is not None
        return self._model

    @property
    def operations(self) -> int:
        return _OPERATIONS_PER_DENSITY * (self._densities + self.distortion.densities)

    def learn(self, bursts: Sequence[Burst], coherence: int | None = None) -> None:
        """Takes in bursts that are all preamble.

        With a `coherence`, one set of taps serves for at most that many symbols, and changes are
        looked for. Without, it serves for a whole burst.
        """
        stretches: list[tuple[Burst, ChannelModel]] = []
        sounded = self._model
        for burst in bursts:
            found = [slice(0, burst.length)]
            if coherence is not None:
                found = steady_stretches(burst, self._bounds, coherence)
            if self._bounds.longest_delay and len(found) > 1:
                # A short stretch could mistake the delays.
                sounded = self._sounded(
                    burst.part(0, min(burst.length, _ENOUGH_FOR_DELAYS)), sounded
                )
            for each in found:
                part = burst.part(each.start, each.stop)
                sounded = self._sounded(part, sounded)
                stretches.append((part, sounded))
            own = stretches[-len(found) :]
            is_split = len(found) > math.ceil(burst.length / (coherence or burst.length))
            drifting = (
                self._drifting(burst, [model for _, model in own])
                if is_split and can_move(burst, self._bounds)
                else None
            )
            for each, (part, steady) in zip(found, own, strict=True):
                self.distortion.keep(
                    part, drifting.during(each.start, each.stop) if drifting else steady
                )
        self.distortion.refit(fitted_pieces=min(len(stretches), len(self.distortion)))
        for part, sounded in stretches[-_STRETCHES_BLENDED:]:
            self._blend(self._fitted(part, self._with_distortion(sounded)), part.length)

    def track(self, burst: Burst) -> ChannelModel | None:
        """Moves the model onto one frame. Returns that frame's own, if its taps move within it."""
        if self.distortion.noise is None and len(self.distortion):
            self.distortion.refit()
        if self._model is None:
            self.learn([burst.without_payload()])
        believed = self._with_distortion(self.model)
        pilots = burst.preamble.length
        if self._bounds.has_memory and pilots >= self._bounds.fewest_for_taps(len(burst.sizes)):
            sounded = self._sounded(burst, believed)
            believed = believed.resized(sounded.support.lengths)
            if sounded.support != believed.support or _has_jumped(believed, sounded, pilots):
                believed = self._with_distortion(sounded)
        track = track_frame(burst, self._bounds, believed)
        self._densities += track.densities
        model = track.best
        if pilots >= _ENOUGH_PILOTS and self._would_mislead(track, believed):
            self._blend(self._fitted(burst.without_payload(), track.steady), pilots)
            model = self.model
        else:
            self._blend(track.steady, burst.length)
        if pilots >= self._bounds.lags:
            self.distortion.keep(burst, model.during(0, pilots))
            if self.distortion.is_outdated:
                self.distortion.refit()
        return track.moving

    def state(self) -> dict[str, Array]:
        if self._model is None:
            return {}
        delays = np.array(self._model.support.delays)
        return {"taps": self._model.taps, "delays": delays} | self.distortion.state()

    def restore(self, state: dict[str, Array], taught: ChannelModel | None) -> None:
        """Takes a stored state. Where that is silent, the model that was `taught` serves."""
        self.distortion.restore(state)
        self._model = taught
        if taught is not None and not len(self.distortion):
            self.distortion.noise = taught.noise
        if "taps" in state and (taught is not None or len(self.distortion)):
            # The shapes will give the noise.
            noise = np.ones((1, 4, 1))
            self._model = stored_model(state | {"noise": noise}, self._bounds)

    def _would_mislead(self, track: Track, believed: ChannelModel) -> bool:
        """Returns whether a frame's payload would bend steady taps a little further each time.

        Unknown symbols pull taps apart to spread pairs along a saturated cluster, and turn echoes
        to mimic a tone or a distortion. Pilots do neither. A jump still takes the whole frame.
        """
        if track.moving is not None:
            return False
        if not self._bounds.has_memory:
            return self.distortion.is_saturated
        if believed.noise.shape[2] == 1 or track.steady.support != believed.support:
            return False
        gap = float(np.sum(np.abs(track.steady.taps - believed.taps) ** 2))
        return gap < total_variance(believed.noise)

    def _drifting(self, known: Burst, steady: Sequence[ChannelModel]) -> ChannelModel | None:
        """Returns taps that move smoothly, if they leave less than its stretches' steady ones do.

        Otherwise a strong signal's drift within each stretch would be learned as noise.
        """
        variance = float(np.median([total_variance(each.noise) for each in steady]))
        model = steady[-1]._replace(noise=plain_noise(variance)[None])
        follower = Follower(known, model, rounding_limit(model))
        fit = follower.fit(held(model.taps, known.length), 1.0)
        self._densities += follower.densities
        return model._replace(taps=fit.taps) if fit.noise_scale < 1 else None

    def _fitted(self, known: Burst, start: ChannelModel) -> ChannelModel:
        """Returns the taps that suit known symbols best, in the model's noise."""
        follower = Follower(known, start, least_noise_scale=1)
        taps = follower.steady(start.taps).taps
        self._densities += follower.densities
        return start._replace(taps=taps)

    def _sounded(self, burst: Burst, earlier: ChannelModel | None) -> ChannelModel:
        sounded = burst.sounded(self._bounds, earlier and earlier.support)
        return with_room(sounded, burst, self._bounds, earlier)

    def _with_distortion(self, model: ChannelModel) -> ChannelModel:
        assert self.distortion.noise is not None
        return ChannelModel(
            model.taps, model.support, self.distortion.noise, self.distortion.points
        )

    def _blend(self, measured: ChannelModel, symbols: int) -> None:
        earlier = self._model
        if earlier is None or earlier.support.delays != measured.support.delays:
            earlier = measured
            self._variances[0] = np.inf
        taps = earlier.resized(measured.support.lengths).taps.copy()
        error = total_variance(measured.noise) / symbols
        _kalman_step(taps, self._variances, measured.taps, error)
        self._model = measured._replace(taps=taps)


def _has_jumped(believed: ChannelModel, sounded: ChannelModel, pilots: int) -> bool:
    """Returns whether the pilots lie too far off for the belief to be worth starting from."""
    gap = float(np.sum(np.abs(believed.taps - sounded.taps) ** 2))
    return bool(pilots * gap > _JUMP * believed.taps.size * total_variance(sounded.noise))


def stored_model(arrays: dict[str, Array], bounds: ChannelBounds) -> ChannelModel:
    """Returns the model that `arrays` hold, cut down to the bounds."""
    delays = tuple(arrays["delays"].clip(0, bounds.latest).tolist())
    taps = arrays["taps"].astype(complex).reshape(len(delays), bounds.antennas, -1, 1)
    taps = np.ascontiguousarray(taps[:, :, : bounds.most_taps])
    support = bounds.support(delays, taps.shape[2])
    noise = np.ascontiguousarray(arrays["noise"], float)
    points = arrays["points"].astype(complex) if "points" in arrays else None
    return ChannelModel(taps, support, noise, points).trimmed()


def distance_between(before: ChannelModel, now: ChannelModel, alphabet: Alphabet) -> float:
    """Returns the furthest that a pair's signal has moved, in deviations of the present noise."""
    if before.support.delays != now.support.delays:
        return math.inf
    before = before.resized(now.support.lengths)
    old, new = (alphabet.points if each.points is None else each.points for each in (before, now))
    return math.sqrt(_longest_move(before.taps, old, now.taps, new) / total_variance(now.noise))


@kernel
def _longest_move(old_taps: Array, old_points: Array, taps: Array, points: Array) -> float:
    longest = 0.0
    for pair in range(points.shape[1]):
        square = 0.0
        for antenna, tap in np.ndindex(taps.shape[1], taps.shape[2]):
            move = 0j
            for sender in range(len(points)):
                move += taps[sender, antenna, tap, 0] * points[sender, pair]
                move -= old_taps[sender, antenna, tap, 0] * old_points[sender, pair]
            square += move.real**2 + move.imag**2
        longest = max(longest, square)
    return longest


@kernel
def _kalman_step(taps: Array, variances: Array, measured: Array, error: float) -> None:
    senders, antennas, count, _ = taps.shape
    for sender in range(senders):
        for antenna in range(antennas):
            for tap in range(count):
                variance, wander = variances[:, sender, antenna, tap]
                innovation = measured[sender, antenna, tap, 0] - taps[sender, antenna, tap, 0]
                excess = abs(innovation) ** 2 - (variance + error)
                wander += 0.2 * (max(excess, -error) - wander)
                # A jump is followed at once, without waiting for the average to rise.
                jump = abs(innovation) ** 2 - 4 * (variance + error)
                kalman_gain = 1 / (1 + error / (variance + max(0.0, wander, jump)))
                taps[sender, antenna, tap, 0] += kalman_gain * innovation
                variances[0, sender, antenna, tap] = kalman_gain * error
                variances[1, sender, antenna, tap] = wander
