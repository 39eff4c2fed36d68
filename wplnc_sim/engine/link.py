"""What a link does to a signal."""

import numpy as np

from wplnc_sim.arrays import Array, Samples
from wplnc_sim.jit import kernel
from wplnc_sim.phy.fading import Fading


class Link:
    """Multiplies by sqrt(snr) * gain * fading(t)."""

    def __init__(self, amplitude: complex, fading: Fading | None = None) -> None:
        self.fading = fading
        self._amplitude = amplitude
        self._gains = np.array([amplitude], complex)
        self._window: tuple[int, int] | None = None

    def gains(self, start: int, count: int) -> Array:
        """One for each symbol, or just one if they are all the same."""
        if self.fading is not None and self._window != (start, count):
            factors = np.asarray(self.fading.gains(start, count), complex).reshape(-1)
            if len(factors) not in (1, count) or not np.isfinite(factors.sum()):
                raise ValueError(
                    f"{type(self.fading).__name__}.gains must return 1 or {count} finite numbers"
                )
            self._gains, self._window = self._amplitude * factors, (start, count)
        return self._gains

    def carry(self, samples: Samples, start: int, into: Samples) -> None:
        """Adds what arrives of `samples`, sent from `start`, to `into`."""
        _add_scaled(into, samples, self.gains(start, len(samples)))


@kernel
def _add_scaled(into: Samples, samples: Samples, gains: Array) -> None:
    if gains.size == 1:
        gain = np.complex64(gains[0])
        for i in range(samples.size):
            into[i] += gain * samples[i]
    else:
        for i in range(samples.size):
            into[i] += np.complex64(gains[i]) * samples[i]
