"""Follows each gain and its slope through a frame, forwards from the pilots: a Kalman filter.

It measures a few samples at a time, on soft decisions. Its result is rough, but near enough for
`curves` to start from when the gains move too far for any one value to serve.
"""

import numpy as np

from wplnc_sim.learning.moving import expect
from wplnc_sim.phy.fastmath import f32
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

_STEP = 16


@kernel
def follow_forwards(
    samples: Samples,
    pairs: Array,
    points: Array,
    noise: Array,
    first: Array,
    pace: float,
    gains: Array,
) -> None:
    """Fills (senders, n) `gains`, from the `first` ones. It expects `pace` radians a symbol."""
    senders = len(points)
    power = 0.0
    for sender in range(senders):
        power += (first[sender].real ** 2 + first[sender].imag ** 2) / senders
    power += noise[2, 0]
    # For each sender: its gain and its slope; and their variances and covariance.
    state = np.empty((2, senders), np.complex128)
    doubts = np.empty((3, senders))
    for sender in range(senders):
        state[0, sender] = first[sender]
        state[1, sender] = 0
        doubts[0, sender] = noise[2, 0] / _STEP + power * (pace * _STEP) ** 2
        doubts[1, sender] = power * pace**2
        doubts[2, sender] = 0
    wander = power * pace**3 * _STEP
    widened = noise.copy()
    stiffness = np.empty(senders)
    no_posteriors = np.empty((0, 0), f32)
    for start in range(0, samples.size, _STEP):
        n = min(_STEP, samples.size - start)
        predicted = np.empty((senders, n), np.complex128)
        pulls = np.empty((senders, n), np.complex128)
        unsure = 0.0
        for sender in range(senders):
            unsure += doubts[0, sender]
            for i in range(n):
                predicted[sender, i] = state[0, sender] + state[1, sender] * (i - (_STEP - 1) / 2)
        for k in range(noise.shape[1]):
            widened[2, k] = noise[2, k] + unsure
        step = slice(start, start + n)
        expect(
            samples[step], pairs[step], points, widened, predicted, pulls, stiffness, no_posteriors
        )
        for sender in range(senders):
            surprise = 0j
            for i in range(n):
                surprise += pulls[sender, i] * (1 / (n * stiffness[sender]))
            of_gain = doubts[0, sender]
            of_both = doubts[2, sender]
            expected = of_gain + 1 / (n * stiffness[sender])
            state[0, sender] += of_gain / expected * surprise
            state[1, sender] += of_both / expected * surprise
            for i in range(n):
                offset = i - (_STEP - 1) / 2
                gains[sender, start + i] = state[0, sender] + state[1, sender] * offset
            of_slope = doubts[1, sender] - of_both**2 / expected
            of_both *= 1 - of_gain / expected
            of_gain *= 1 - of_gain / expected
            state[0, sender] += _STEP * state[1, sender]
            doubts[0, sender] = of_gain + 2 * _STEP * of_both + _STEP**2 * of_slope
            doubts[1, sender] = of_slope + wander
            doubts[2, sender] = of_both + _STEP * of_slope
