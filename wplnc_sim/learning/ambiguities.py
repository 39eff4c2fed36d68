"""Where a fit of moving taps may have taken a wrong turn, and the other turns to try.

A constellation looks the same when it is turned, and two senders look the same when they change
places. Unknown symbols cannot tell such fits apart, except by how smoothly they join the pilots.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wplnc_sim.equalisation.burst import Burst
from wplnc_sim.equalisation.model import Support
from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.jit import inlined, kernel

LOOK_EVERY = 16
"""Symbols between the moments at which moving taps are looked at."""

# A sender's power over the noise, between which it is in a fade if another is far stronger.
_ALWAYS_FADED = 0.4
_NEVER_FADED = 3.0
_SHARE_IN_A_FADE = 0.2
_WAYS_OUT = 6
# Taps that change by less than this share of their power cannot have been lost track of.
_SMALL_MOVEMENT = 0.09
# Two senders' taps meet where their squared distance is below this share of their powers' sum.
_MEETING = 0.05
_TURNS_TRIED = np.exp(2j * np.pi * np.arange(16) / 16)


@kernel
def moves_far(taps: Array, symbols: int) -> bool:
    """Returns whether, in that many symbols, some sender moves too far to be followed safely."""
    senders, antennas, count, length = taps.shape
    for sender in range(senders):
        power = change = 0.0
        for antenna, tap in np.ndindex(antennas, count):
            over_time = taps[sender, antenna, tap]
            for time in range(0, length - symbols, LOOK_EVERY):
                power += _square(over_time[time])
                change += _square(over_time[time + symbols] - over_time[time])
        if change > _SMALL_MOVEMENT * power:
            return True
    return False


def faded_senders(taps: Array, precision: Array) -> list[int]:
    """Returns the senders that are at some time too weak for their phase to be sure."""
    faded = _faded(taps, precision)
    return [sender for sender in range(len(taps)) if faded >> sender & 1] if faded else []


@kernel
def _faded(taps: Array, precision: Array) -> int:
    """Returns a bit for each sender."""
    senders, antennas, count, symbols = taps.shape
    lowest = np.empty(senders)
    highest = 0.0
    for sender in range(senders):
        lowest[sender] = np.inf
        for time in range(0, symbols, LOOK_EVERY):
            power = 0.0
            for antenna, tap in np.ndindex(antennas, count):
                power += _square(taps[sender, antenna, tap, time]) * precision[antenna, 0, 0]
            lowest[sender], highest = min(lowest[sender], power), max(highest, power)
    least = min(max(_SHARE_IN_A_FADE * highest, _ALWAYS_FADED), _NEVER_FADED)
    faded = 0
    for sender in range(senders):
        faded |= int(lowest[sender] < least) << sender
    return faded


@inlined
def _square(value: complex) -> float:
    return value.real**2 + value.imag**2


@kernel
def _overlaps(taps: Array, precision: Array, first: int) -> Array:
    """Returns (senders, senders, moments): the inner products of their taps, over the noise."""
    senders, antennas, count, symbols = taps.shape
    overlaps = np.zeros((senders, senders, len(range(first, symbols, LOOK_EVERY))), np.complex128)
    for one, other, antenna, tap in np.ndindex(senders, senders, antennas, count):
        for moment in range(overlaps.shape[2]):
            time = first + moment * LOOK_EVERY
            product = taps[one, antenna, tap, time].conjugate() * taps[other, antenna, tap, time]
            overlaps[one, other, moment] += product * precision[antenna, 0, 0]
    return overlaps


def ways_through_a_fade(taps: Array, sender: int, first: Array) -> Iterator[Array]:
    """Yields taps in which that sender leaves its fade in each of a few phases."""
    progress = np.linspace(0, 1, taps.shape[3])
    for turn in range(_WAYS_OUT):
        last = taps[sender, ..., -1:] * np.exp(2j * np.pi * turn / _WAYS_OUT)
        start = taps.copy()
        start[sender] = first[sender] + progress * (last - first[sender])
        yield start


class Crossing(NamedTuple):
    """A singular fade state: one sender's taps meet the other's, times a `turn`."""

    time: int
    one: int
    other: int
    turn: complex


def first_crossing(
    taps: Array, precision: Array, burst: Burst, support: Support, after: int
) -> Crossing | None:
    """Returns the first moment, from `after` on, at which two senders meet and then part."""
    found = []
    for one, other in combinations(range(len(taps)), 2):
        if support.delays[one] == support.delays[other]:
            turns = _turns(burst.points[one].tobytes(), burst.points[other].tobytes())
            moment, turn = _first_meeting(_overlaps(taps, precision, after), one, other, turns)
            if moment >= 0:
                found.append(Crossing(after + LOOK_EVERY * moment, one, other, turn))
    return min(found, key=lambda crossing: crossing.time, default=None)


@kernel
def _first_meeting(overlaps: Array, one: int, other: int, turns: Array) -> tuple[int, complex]:
    """Returns its moment, or -1, and its turn."""
    powers = overlaps[one, one].real + overlaps[other, other].real
    first, its_turn = -1, 0j
    for turn in turns:
        gaps = powers - 2 * (turn * overlaps[one, other]).real
        farthest_later = 0.0
        for moment in range(len(gaps) - 2, -1, -1):
            gap = gaps[moment]
            farthest_later = max(farthest_later, gaps[moment + 1])
            is_nearest = gap <= gaps[moment + 1] and gap <= gaps[max(moment - 1, 0)]
            has_met = gap < _MEETING * powers[moment] and farthest_later > 2 * gap + 1
            if is_nearest and has_met and not 0 <= first < moment:
                first, its_turn = moment, turn
    return first, its_turn


@lru_cache(maxsize=32)
def _turns(one: bytes, other: bytes) -> Array:
    """Returns the turns that bring one sender's points onto the other's."""
    ones, others = (np.unique(np.frombuffer(each, complex)) for each in (one, other))
    misses = np.abs(_TURNS_TRIED[:, None, None] * ones[:, None] - others).min(axis=2).max(axis=1)
    return np.asarray(_TURNS_TRIED[misses < 1e-6] if len(ones) == len(others) else _TURNS_TRIED[:0])


def swapped(taps: Array, crossing: Crossing) -> Array:
    """Returns the taps with the two senders' places changed from the crossing on."""
    time, one, other, turn = crossing
    start = taps.copy()
    start[one, ..., time:] = taps[other, ..., time:] * turn
    start[other, ..., time:] = taps[one, ..., time:] / turn
    return start
