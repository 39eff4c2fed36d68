"""Fits a channel model to a whole frame, pilots and payload. `csi: tracked` and learners use it."""

import math
from typing import NamedTuple

import numpy as np

from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.burst import Burst
from wplnc_sim.equalisation.choice import equaliser_for
from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import plain_noise, total_variance, widened
from wplnc_sim.equalisation.taps import energy, squared_distance
from wplnc_sim.equalisation.trellis import state_count
from wplnc_sim.learning.ambiguities import moves_far
from wplnc_sim.learning.following import Follower
from wplnc_sim.tools.arrays import Array

MOST_MOVING_TAPS = 2**22
"""In one frame: its symbols times all senders' taps at all antennas."""

# In nats: how much likelier a fresh start must be to displace the track.
_HYSTERESIS = 2.0
# Taps that moved by less than this share of the noise since the last frame hold still within one.
_CALM = 0.05
# Up to this many branches, every sender is given room for as many taps as any may have.
_CHEAP_TRELLIS = 256
# A tap with less than this share of the noise's power is not worth a larger trellis.
_FAINT = 0.01
# Standard deviations of the pilots' mean square.
_BEYOND_CHANCE = 3
_OUTWEIGHING = 1.25


class Track(NamedTuple):
    """A frame's channel, as the whole frame shows it."""

    steady: ChannelModel
    """The best taps that hold still, in noise that is wide enough for any movement."""
    moving: ChannelModel | None
    """Taps that move, if they fit better."""
    densities: int
    """How many Gaussian densities it took to find."""

    @property
    def best(self) -> ChannelModel:
        return self.moving or self.steady


def can_move(burst: Burst, bounds: ChannelBounds) -> bool:
    """Returns whether a value of each tap for each of the burst's symbols is within the limit."""
    return len(burst.sizes) * bounds.antennas * bounds.most_taps * burst.length <= MOST_MOVING_TAPS


def track_from_pilots(burst: Burst, bounds: ChannelBounds, sounded: ChannelModel) -> ChannelModel:
    """Refits what the pilots gave, with no memory of earlier frames."""
    variance = total_variance(sounded.noise)
    start = with_room(sounded, burst, bounds)
    track = track_frame(burst, bounds, start, rounding_limit(sounded))
    # Unknown symbols can bend the taps towards a distortion, such as a converter's grid, and so
    # seem to have less noise than the pilots show.
    best = track.best
    shown = _left_of_preamble(burst, best)
    by_chance = 1 + _BEYOND_CHANCE / math.sqrt(burst.preamble.length * len(burst.samples))
    if shown < by_chance * total_variance(best.noise):
        return best
    # Then the pilots are the better guide, unless the taps move enough to outweigh the distortion.
    start = start._replace(noise=plain_noise(min(shown, variance))[None])
    steady, moving, _ = track_frame(burst, bounds, start)
    if moving is None:
        return sounded
    outweighs = total_variance(steady.noise) > _OUTWEIGHING * total_variance(moving.noise)
    return moving if outweighs or moves_far(moving.taps, burst.length // 2) else sounded


def rounding_limit(model: ChannelModel) -> float:
    """Returns the factor on a model's noise below which only rounding would be left."""
    floor = model.support.noise_floor * (1 + energy(model.taps))
    return min(floor / total_variance(model.noise), 0.5)


def _left_of_preamble(burst: Burst, model: ChannelModel) -> float:
    """Returns the mean power that the model leaves unexplained of the known symbols."""
    heard = burst.samples[:, : burst.preamble.length * burst.rate]
    expected = model.signal(burst.rotated(burst.preamble.points), heard.shape[1])
    return squared_distance(heard, expected) / heard.size


def track_frame(
    burst: Burst, bounds: ChannelBounds, believed: ChannelModel, least_noise_scale: float = 1
) -> Track:
    """Refits a belief.

    By default that stems from earlier frames, and its noise is known. With a `least_noise_scale`
    below 1 it stems from this frame's pilots, and its noise may be narrowed that far.
    """
    track = _on_one_support(burst, bounds, believed, least_noise_scale)
    is_certain = not bounds.longest_delay and min(believed.support.lengths) == bounds.most_taps
    # A band-limited sender's further taps take up any error in its timing.
    if is_certain or bounds.basis is not None:
        return track
    # The whole frame shows faint taps, and a faded sender's delay, better than the pilots do.
    equaliser = equaliser_for(burst, track.best)
    decided = burst.decided(equaliser.probabilities().argmax(axis=0))
    revised = decided.sounded(bounds, believed.support)
    revised = with_room(revised.trimmed(_FAINT * total_variance(revised.noise)), burst, bounds)
    is_longer = np.any(np.greater(revised.support.lengths, believed.support.lengths))
    densities = track.densities + equaliser.densities
    if revised.support.delays != believed.support.delays or is_longer:
        revised = believed._replace(taps=revised.taps, support=revised.support)
        revised = revised._replace(taps=_from_pilots(burst, bounds, revised))
        track = _on_one_support(burst, bounds, revised, least_noise_scale)
        densities += track.densities
    return track._replace(densities=densities)


def _on_one_support(
    burst: Burst, bounds: ChannelBounds, believed: ChannelModel, least_noise_scale: float
) -> Track:
    follower = Follower(burst, believed, least_noise_scale)
    variance = total_variance(believed.noise)
    steady = follower.steady(believed.taps)
    first = believed.taps
    if least_noise_scale == 1:
        # After a jump or a deep fade EM settles on a mirror image. The pilots can tell.
        first = _from_pilots(burst, bounds, believed)
        gap = squared_distance(first, steady.taps)
        if burst.preamble.length * gap > (3 + first.size) * variance:
            rival = follower.steady(first)
            steady = rival if rival.score > steady.score + _HYSTERESIS else steady
        is_calm = squared_distance(steady.taps, believed.taps) < _CALM * variance
        if is_calm and not follower.is_wide(steady):
            return Track(believed._replace(taps=steady.taps), None, follower.densities)
    moving = follower.moving(steady, first) if can_move(burst, bounds) else None
    noise_scale = steady.noise_scale if follower.is_wide(steady) or least_noise_scale < 1 else 1.0
    return Track(
        _refitted(believed, steady.taps, noise_scale),
        moving and _refitted(believed, moving.taps, moving.noise_scale),
        follower.densities,
    )


def _from_pilots(burst: Burst, bounds: ChannelBounds, believed: ChannelModel) -> Array:
    """Returns the taps that the pilots show on the believed support, or else the believed ones."""
    if burst.preamble.length < bounds.fewest_for_taps(len(burst.sizes)):
        return believed.taps
    sounded = burst.sounded(bounds, believed.support)
    if sounded.support.delays != believed.support.delays:
        return believed.taps
    return sounded.resized(believed.support.lengths).taps


def _refitted(model: ChannelModel, taps: Array, noise_scale: float) -> ChannelModel:
    return ChannelModel(taps, model.support, widened(model.noise, noise_scale), model.points)


def with_room(
    model: ChannelModel, burst: Burst, bounds: ChannelBounds, earlier: ChannelModel | None = None
) -> ChannelModel:
    """Returns the model with room for taps that may rise out of a fade, as far as is affordable.

    Where the trellis is large, that is only the taps that mattered in an `earlier` model.
    """
    if not bounds.has_memory:
        return model
    full = model.resized([bounds.most_taps] * len(burst.sizes))
    if burst.ofdm is not None or bounds.basis is not None:
        return full
    if state_count(burst.sizes, full.support.lags()) * math.prod(burst.sizes) <= _CHEAP_TRELLIS:
        return full
    if earlier is not None and earlier.support.delays == model.support.delays:
        mattered = earlier.trimmed(_FAINT * total_variance(earlier.noise)).support.lengths
        model = model.resized(list(map(max, model.support.lengths, mattered)))
    return model
