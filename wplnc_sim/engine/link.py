"""What a link does to a signal."""

from collections.abc import Sequence

import numpy as np

from wplnc_sim.phy.fading import Fading
from wplnc_sim.phy.noise import fill_with_noise
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

Span = tuple[int, int]


class Link:
    """Multiplies by sqrt(snr) * gain * fading(t)."""

    def __init__(
        self, amplitude: complex, fading: Fading | None = None, outages: Sequence[Span] = ()
    ) -> None:
        self.outages = outages
        self.fading = fading
        self.amplitude = amplitude
        self._gains = np.array([amplitude], complex)
        self._window: tuple[int, int] | None = None

    def cut(self, samples: Samples, start: int, end: int) -> Samples:
        """What gets through of a transmission; the very same array if all of it does."""
        for down, up in self.outages:
            if down < end and up > start:
                samples = samples.copy()
                samples[max(down - start, 0) : up - start] = 0
        return samples

    def gains(self, start: int, count: int) -> Array:
        """One for each symbol, or just one if they are all the same."""
        if self.fading is not None and self._window != (start, count):
            self._gains = np.multiply(
                self.fading.gains(start, count), self.amplitude, dtype=complex
            ).ravel()
            self._window = start, count
            if len(self._gains) not in (1, count) or not _are_finite(self._gains):
                raise ValueError(
                    f"{type(self.fading).__name__}.gains must return 1 or {count} finite numbers"
                )
        return self._gains


@kernel
def _are_finite(gains: Array) -> bool:
    total = 0.0
    for i in range(gains.size):
        total += gains[i].real + gains[i].imag
    return bool(np.isfinite(total))


@kernel
def add_signal(heard: Samples, samples: Samples, gains: Array) -> None:
    if gains.size == 1:
        gain = np.complex64(gains[0])
        for i in range(samples.size):
            heard[i] += gain * samples[i]
    else:
        for i in range(samples.size):
            heard[i] += np.complex64(gains[i]) * samples[i]


@kernel
def noise_and_signal(noise: Array, heard: Samples, samples: Samples, gains: Array) -> None:
    """Two steps in one call, for the usual reception that one transmission fills."""
    fill_with_noise(noise, heard)
    add_signal(heard, samples, gains)
