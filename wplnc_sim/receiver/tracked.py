"""`csi: tracked`: gains that are fitted to the whole frame, and may move within it."""

import numpy as np

from wplnc_sim.learning import em
from wplnc_sim.learning.following import Follower
from wplnc_sim.learning.noise_model import plain_noise
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.phy.estimation import NOISE_FLOOR
from wplnc_sim.tools.arrays import Array, Samples

_ITERATIONS = 15
_NOISE_ROUNDS = 2


def tracked_channel(samples: Samples, known: Array, points: Array, pilots: Channel) -> Channel:
    """Over the payload. `known` are the pairs of the pilots, and `pilots` what those alone give."""
    pairs = np.full(len(samples), em.UNKNOWN, np.int32)
    pairs[: len(known)] = known
    first = pilots.gains[:, 0].copy()
    floor = NOISE_FLOOR * (1 + np.vdot(first, first).real)
    steady = first.copy()
    scatter = pilots.noise
    for _ in range(_NOISE_ROUNDS):
        _, found, _ = em.fit_gains(
            samples, pairs, points, plain_noise(scatter), steady, _ITERATIONS
        )
        scatter = max(found, floor)
    follower = Follower(samples, pairs, points, plain_noise(pilots.noise), floor / pilots.noise)
    curves = follower.curves(steady, first, scatter / pilots.noise)
    if curves is None:
        return Channel(steady[:, None], scatter)
    return Channel(curves.gains[:, len(known) :], curves.widening * pilots.noise)
