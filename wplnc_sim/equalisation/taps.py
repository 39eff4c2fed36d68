"""Small sums over taps and samples. On so few values, NumPy's calls cost more than their work."""

import numpy as np

from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.jit import kernel


@kernel
def energy(values: Array) -> float:
    total = 0.0
    for value in values.flat:
        total += value.real**2 + value.imag**2
    return total


@kernel
def squared_distance(values: Array, others: Array) -> float:
    ones, twos = values.ravel(), others.ravel()
    total = 0.0
    for i in range(ones.size):
        difference = ones[i] - twos[i]
        total += difference.real**2 + difference.imag**2
    return total


@kernel
def held(taps: Array, symbols: int) -> Array:
    """Returns steady (senders, antennas, taps, 1) with a value for each of so many symbols."""
    over_time = np.empty((taps.size, symbols), np.complex128)
    for row, tap in enumerate(taps.flat):
        for i in range(symbols):
            over_time[row, i] = tap
    return over_time.reshape((*taps.shape[:3], symbols))
