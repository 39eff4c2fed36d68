"""One cluster of received samples for each symbol pair."""

from dataclasses import dataclass

import numpy as np

from wplnc_sim.arrays import Array, Floats, Samples
from wplnc_sim.learning import em
from wplnc_sim.learning.noise_model import total_variance
from wplnc_sim.phy.alphabet import normalise_log_probs
from wplnc_sim.phy.noise import complex_noise

# Boundaries lie where samples are rare, so replay widens the noise by up to this factor.
_WIDEST_REPLAY = 2.0


@dataclass(frozen=True)
class Clusters:
    centres: Array
    """(pairs,) complex128."""
    noise: Array
    """(4, components): the I and Q of the mean, the variance and the weight of each Gaussian."""

    @property
    def deviation(self) -> float:
        return float(np.sqrt(total_variance(self.noise)))

    def posteriors(self, samples: Samples) -> Floats:
        """(pairs, n). Fast; probabilities stop falling at about 1e-26."""
        out = np.empty((len(self.centres), len(samples)), np.float32)
        em.posteriors(samples, self.centres, self.noise, out)
        return out

    def log_posteriors(self, samples: Samples) -> Array:
        """(n, pairs), in float64 and at any range."""
        offsets = samples[:, None] - self.centres
        scores = [
            np.log(weight / variance) - np.abs(offsets - complex(real, imag)) ** 2 / variance
            for real, imag, variance, weight in self.noise.T
        ]
        return normalise_log_probs(np.logaddexp.reduce(scores))

    def replay(self, rng: np.random.Generator, count: int) -> Samples:
        """Made-up samples around every centre."""
        real, imag, variance, weight = self.noise
        k = rng.choice(len(weight), count, p=weight) if len(weight) > 1 else 0
        widening = 1 + (_WIDEST_REPLAY - 1) * rng.random(count) ** 2
        offsets = complex_noise(rng, count) * (np.sqrt(variance[k]) * widening)
        pairs = (np.arange(count) + rng.integers(len(self.centres))) % len(self.centres)
        samples = (self.centres[pairs] + (real[k] + 1j * imag[k])) + offsets
        return np.asarray(samples, np.complex64)
