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
    worth_in_state = {place: size**power for power, place in enumerate(reversed(held))}

    def parts(places: list[tuple[int, int]]) -> Array:
        table = np.zeros((2, 1), np.int64)
        for sender, lag in places:
            in_next_state = worth_in_state.get((sender, lag + 1), 0)
            in_pair = size ** (len(lags) - 1 - sender) if lag == pair_lag else 0
            steps = np.outer([in_next_state, in_pair], np.arange(size))
            table = (table[:, :, None] + steps[:, None]).reshape(2, -1)
        return table.astype(np.uint32)

    last_lag = max(span[-1] for span in spans)
    return Trellis(np.array(inputs + held), pair_lag, last_lag, parts(held), parts(inputs))
