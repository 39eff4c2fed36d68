"""What NumPy has too, for kernels: numba's general versions take long to compile."""

from typing import Any

from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.jit import inlined


@inlined
def fill(values: Array, value: Any) -> None:
    """For a contiguous array with any number of axes."""
    flat = values.flat
    for i in range(values.size):
        flat[i] = value


@inlined
def largest(values: Array) -> int:
    """Of a few integers, none of them negative."""
    most = 0
    for i in range(values.size):
        most = max(most, values[i])
    return most
