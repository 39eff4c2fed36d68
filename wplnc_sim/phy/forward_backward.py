"""The probability of each pair, given a whole frame: the algorithm of Bahl et al. (1974).

Pilots before the payload and silence after it are known, and count. A long frame is worked in
pieces, of which only the first state is kept, so memory stays small for any trellis.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wplnc_sim.phy.fastmath import exp_negative, f32, smaller
from wplnc_sim.phy.trellis import Trellis
from wplnc_sim.tools.arrays import Array, Floats, Samples, Symbols
from wplnc_sim.tools.jit import inlined, kernel

_BRANCHES_AT_ONCE = 2**21
# Samples are float32: a distance below this share of the signal's power is rounding.
_LEAST_NOISE = 1e-12
# Standard deviations of a mean square: by chance, Gaussian noise does not get this far.
_BEYOND_CHANCE = 6
# No state is ever ruled out, so that no sum can be zero and no number denormal.
_LEAST_CHANCE = 1e-100
_ANY_STATE = -1
_MOST_UNROLLED = 4


class Observations(NamedTuple):
    """One frame, and all that its receiver believes of it."""

    views: Samples
    """(views, symbol times), from the payload's first. Those that were not heard may be missing."""
    gains: Array
    """(senders, views, lags, 1), or the last axis has the pilots and then the payload."""
    noise: float
    points: Array
    """(senders, size): each one's constellation."""
    pilots: Array
    """(senders, pilots): the points that came before the payload."""
    length: int
    """Of payload symbols."""
    trellis: Trellis


def posteriors(seen: Observations, groups: Array, group_count: int) -> Array:
    """(count, group_count): the pairs' probabilities, added up by the (pairs,) `groups`."""
    trellis = seen.trellis
    sums = np.zeros((seen.length + trellis.last_lag, group_count))
    backward = np.ones(trellis.of_state.shape[1])
    for piece, weights, forward in _pieces_backwards(seen):
        _backward(
            weights,
            forward,
            trellis.of_state,
            trellis.of_input,
            groups,
            backward,
            sums[piece],
            *_sizes(trellis),
        )
    return sums[trellis.pair_lag : trellis.pair_lag + seen.length]


def drawn_pairs(seen: Observations, rng: np.random.Generator) -> Array:
    """(length,): one whole sequence of pairs, drawn by its probability."""
    trellis = seen.trellis
    pairs = np.empty(seen.length + trellis.last_lag, np.int64)
    dice = rng.random(len(pairs))
    state = _ANY_STATE
    for piece, weights, forward in _pieces_backwards(seen):
        state = _draw_backwards(
            weights, forward, trellis.of_state, trellis.of_input, state, dice[piece], pairs[piece]
        )
    return pairs[trellis.pair_lag : trellis.pair_lag + seen.length]


def _sizes(trellis: Trellis) -> tuple[Any, Any]:
    """Two sequences, as long as there are states and inputs.

    A tuple's length is part of its type, so the loops over a small trellis are compiled unrolled.
    """
    states = trellis.of_state.shape[1]
    inputs = trellis.of_input.shape[1]
    if 1 < states <= _MOST_UNROLLED and inputs <= _MOST_UNROLLED:
        return (0,) * states, (0,) * inputs
    return trellis.of_state[0], trellis.of_input[0]


def _pieces_backwards(seen: Observations) -> Iterator[tuple[slice, Floats, Array]]:
    """Each piece of the frame with what `_go_forward` gives for it, from the last to the first."""
    trellis = seen.trellis
    states = trellis.of_state.shape[1]
    steps = seen.length + trellis.last_lag
    length = max(_BRANCHES_AT_ONCE // (states * trellis.of_input.shape[1]), 1)
    pieces = [slice(first, min(first + length, steps)) for first in range(0, steps, length)]
    beginnings = [np.ones(states)]
    for piece in pieces[:-1]:
        _, forward = _go_forward(seen, piece, beginnings[-1])
        beginnings.append(forward[-1].copy())
    for piece in reversed(pieces):
        yield piece, *_go_forward(seen, piece, beginnings.pop())


def _go_forward(seen: Observations, piece: slice, beginning: Array) -> tuple[Floats, Array]:
    """Each step's (states, inputs) likelihoods, and the states' chances before and after each."""
    trellis = seen.trellis
    steps = piece.stop - piece.start
    weights = np.empty((steps, len(beginning), trellis.of_input.shape[1]), f32)
    _weigh(
        seen.views,
        seen.gains,
        seen.noise,
        seen.points,
        seen.pilots,
        seen.length,
        trellis.places,
        piece.start,
        weights,
        *_sizes(trellis),
    )
    forward = np.zeros((steps + 1, len(beginning)))
    forward[0] = beginning
    _forward(weights, trellis.of_next, trellis.of_way, forward, *_sizes(trellis))
    return weights, forward


@kernel
def _weigh(
    views: Samples,
    gains: Array,
    noise: float,
    points: Array,
    pilots: Array,
    count: int,
    places: Array,
    first: int,
    weights: Floats,
    each_state: Any,
    each_input: Any,
) -> None:
    """Fills (steps, states, inputs) from step `first` on. Each step's best branch gets 1."""
    steps = len(weights)
    states = len(each_state)
    inputs = len(each_input)
    senders = len(points)
    view_count = len(views)
    power = noise
    for gain in gains.ravel():
        power += (gain.real**2 + gain.imag**2) / gains.shape[3]
    # On this scale no square overflows, at any SNR.
    scale = 1 / math.sqrt(power)
    of_state = np.empty((view_count, states), np.complex64)
    of_input = np.empty((view_count, inputs), np.complex64)
    last_lag = places[:, 1].max()
    distances = weights.reshape(steps, -1)
    distances[:] = 0
    heard = min(steps, views.shape[1] - first)
    unexplained = 0.0
    for step in range(heard):
        time = first + step
        if step == 0 or gains.shape[3] > 1 or time <= last_lag or time >= count:
            _add_up(gains, scale, points, pilots, count, places[:senders], time, of_input)
            _add_up(gains, scale, points, pilots, count, places[senders:], time, of_state)
        for view in range(view_count):
            sample = views[view, time] * f32(scale)
            for state in range(states):
                left = sample - of_state[view, state]
                for new in range(inputs):
                    weights[step, state, new] += _square(left - of_input[view, new])
        nearest = distances[step, 0]
        for branch in range(states * inputs):
            nearest = smaller(nearest, distances[step, branch])
        for branch in range(states * inputs):
            distances[step, branch] -= nearest
        unexplained += nearest
    # What the model leaves out acts as noise. Too sharp a likelihood would rule the truth out.
    believed = max(noise / power, _LEAST_NOISE)
    samples = max(heard, 1) * view_count
    if unexplained / samples > believed * (1 + _BEYOND_CHANCE / math.sqrt(samples)):
        believed = unexplained / samples
    decay = f32(-1 / believed)
    flat = weights.reshape(-1)
    for i in range(flat.size):
        flat[i] = exp_negative(flat[i] * decay)


@inlined
def _square(offset: Any) -> Any:
    return offset.real * offset.real + offset.imag * offset.imag


@kernel
def _add_up(
    gains: Array,
    scale: float,
    points: Array,
    pilots: Array,
    count: int,
    places: Array,
    time: int,
    sums: Samples,
) -> None:
    """Fills (views, combinations) with what the symbols at these places add up to."""
    size = points.shape[1]
    sums[:, 0] = 0
    filled = 1
    for place in range(len(places)):
        sender = places[place, 0]
        lag = places[place, 1]
        symbol = time - lag
        in_frame = pilots.shape[1] + symbol
        is_payload = 0 <= symbol < count
        known = pilots[sender, in_frame] if symbol < 0 <= in_frame else 0j
        moment = min(max(in_frame, 0), gains.shape[3] - 1)
        for view in range(len(sums)):
            gain = gains[sender, view, lag, moment] * scale
            for earlier in range(filled - 1, -1, -1):
                base = sums[view, earlier]
                for choice in range(size):
                    point = points[sender, choice] if is_payload else known
                    sums[view, earlier * size + choice] = base + gain * point
        filled *= size


@kernel
def _forward(
    weights: Floats, of_next: Array, of_way: Array, chances: Array, each_state: Any, each_input: Any
) -> None:
    steps = len(weights)
    states = len(each_state)
    inputs = len(each_input)
    for step in range(steps):
        # Scaling by the sum before a step, not after it, lets the division overlap the rest.
        total = 0.0
        for state in range(states):
            total += chances[step, state]
        scale = 1 / total
        for following in range(states):
            reached = 0.0
            for way in range(inputs):
                state = of_next[0, following] + of_way[0, way]
                new = of_next[1, following] + of_way[1, way]
                reached += chances[step, state] * weights[step, state, new]
            chances[step + 1, following] = reached * scale + _LEAST_CHANCE


@kernel
def _backward(
    weights: Floats,
    forward: Array,
    of_state: Array,
    of_input: Array,
    groups: Symbols,
    backward: Array,
    sums: Array,
    each_state: Any,
    each_input: Any,
) -> None:
    """`backward` comes in as that after the last step, and goes out as that before the first."""
    steps = len(weights)
    states = len(each_state)
    inputs = len(each_input)
    before = np.empty(states)
    for step in range(steps - 1, -1, -1):
        total = 0.0
        for state in range(states):
            total += backward[state]
        joint = 0.0
        for state in range(states):
            chance = forward[step, state]
            following = of_state[0, state]
            pair = of_state[1, state]
            onward = 0.0
            for new in range(inputs):
                through = weights[step, state, new] * backward[following + of_input[0, new]]
                sums[step, groups[pair + of_input[1, new]]] += chance * through
                onward += through
            before[state] = onward
            joint += chance * onward
        scale = 1 / total
        for state in range(states):
            backward[state] = before[state] * scale + _LEAST_CHANCE
        scale = 1 / joint
        for group in range(sums.shape[1]):
            sums[step, group] *= scale


@kernel
def _draw_backwards(
    weights: Floats,
    forward: Array,
    of_state: Array,
    of_input: Array,
    reached: int,
    dice: Array,
    pairs: Array,
) -> int:
    """Draws the branches that lead to the state `reached`, and returns the state they start in."""
    steps, states, inputs = weights.shape
    for step in range(steps - 1, -1, -1):
        total = 0.0
        left = dice[step]
        origin = 0
        for state in range(states):
            for new in range(inputs):
                if reached in (_ANY_STATE, np.int64(of_state[0, state] + of_input[0, new])):
                    chance = forward[step, state] * weights[step, state, new]
                    total += chance
                    share = chance / total
                    # Each takes over by its share of all so far. What is left of the die is reused.
                    if left < share or share == 1:
                        left /= share
                        origin = state
                        pairs[step] = of_state[1, state] + of_input[1, new]
                    else:
                        left = (left - share) / (1 - share)
        reached = origin
    return reached
