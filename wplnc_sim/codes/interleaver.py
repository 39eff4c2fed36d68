"""The order in which an interleaved frame's coded bits are sent.

It depends on the frame's length alone. Every sender therefore uses the same order, and the XOR of
two interleaved frames is the interleaved XOR, which a relay can decode.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wplnc_sim.tools.arrays import Array


class Interleaver(NamedTuple):
    sent: Array
    """For each place on the air, the coded bit that goes there."""
    restored: Array
    """For each coded bit, its place on the air."""


@lru_cache(maxsize=8)
def interleaver(length: int) -> Interleaver:
    """A fixed pseudo-random permutation."""
    # NumPy keeps a generator's raw output the same from release to release, but not its shuffles.
    sent = np.argsort(np.random.PCG64(length).random_raw(length), kind="stable")
    restored = np.empty_like(sent)
    restored[sent] = np.arange(length)
    return Interleaver(sent, restored)
