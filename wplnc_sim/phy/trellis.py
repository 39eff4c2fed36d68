"""The trellis of several senders' symbols over a channel with memory.

A *branch* is every symbol that one symbol time depends on. The newest of each sender are its
*input*, and the older ones its *state*. A branch must also hold one whole pair, that is the same
symbol number of every sender, so senders that arrive far apart need a long state.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wplnc_sim.phy.multipath import Lags
from wplnc_sim.tools.arrays import Array

MAX_STATES = 4096

Place = tuple[int, int]
"""A sender and a lag."""


class Trellis(NamedTuple):
    """A branch's next state and its pair are each a part from its state plus one from its input."""

    places: Array
    """(symbols in a branch, 2): the sender and the lag of each. The input's come first."""
    pair_lag: int
    last_lag: int
    of_state: Array
    """(2, states): the parts of the next state and of the pair."""
    of_input: Array
    """(2, inputs): the same."""
    of_next: Array
    """(2, states): read backwards, the next state's parts of a branch's state and of its input."""
    of_way: Array
    """(2, inputs): the other parts, for each of the ways into a next state."""


def memory(lags: Sequence[Lags]) -> int:
    """How many symbols a state holds."""
    return _memory_around(lags, _pair_lag(lags))


def _memory_around(lags: Sequence[Lags], pair_lag: int) -> int:
    return sum(max(last, pair_lag) - min(first, pair_lag) for first, last in lags)


def _pair_lag(lags: Sequence[Lags]) -> int:
    ends = sorted({end for each in lags for end in each})
    return min(ends, key=lambda lag: _memory_around(lags, lag))


@lru_cache(maxsize=128)
def trellis(size: int, lags: tuple[Lags, ...]) -> Trellis:
    """For senders with `size` points each."""
    pair_lag = _pair_lag(lags)
    spans = [range(min(first, pair_lag), max(last, pair_lag) + 1) for first, last in lags]
    inputs = [(sender, span[0]) for sender, span in enumerate(spans)]
    held = [(sender, lag) for sender, span in enumerate(spans) for lag in span[1:]]
    in_state = _worths(size, held)
    in_input = _worths(size, inputs)
    in_pair = _worths(size, [(sender, pair_lag) for sender in range(len(lags))])
    in_next = {(sender, lag - 1): worth for (sender, lag), worth in in_state.items()}
    oldest = [(sender, span[-1]) for sender, span in enumerate(spans)]
    return Trellis(
        places=np.array(inputs + held),
        pair_lag=pair_lag,
        last_lag=max(lag for _, lag in oldest),
        of_state=_parts(size, held, in_next, in_pair),
        of_input=_parts(size, inputs, in_next, in_pair),
        of_next=_parts(size, [(sender, lag - 1) for sender, lag in held], in_state, in_input),
        of_way=_parts(size, oldest, in_state, in_input),
    )


def _worths(size: int, places: list[Place]) -> dict[Place, int]:
    """Of each place, as a digit of the number that they make together. The first is the highest."""
    return {place: size**power for power, place in enumerate(reversed(places))}


def _parts(size: int, places: list[Place], *worths: dict[Place, int]) -> Array:
    """(worths, combinations): what each combination of symbols at `places` adds to each number."""
    table = np.zeros((len(worths), 1), np.int64)
    for place in places:
        steps = np.outer([each.get(place, 0) for each in worths], np.arange(size))
        table = (table[:, :, None] + steps[:, None]).reshape(len(worths), -1)
    return table.astype(np.uint32)
