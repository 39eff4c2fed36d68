"""One cluster of received samples for each symbol pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wplnc_sim.learning import em, moving
from wplnc_sim.learning.noise_model import total_variance
from wplnc_sim.phy.alphabet import normalise_log_probs
from wplnc_sim.phy.noise import NoiseSource, random_bits
from wplnc_sim.tools.arrays import Array, Floats, Samples
from wplnc_sim.tools.jit import kernel

# Boundaries lie where samples are rare, so replay widens the noise by up to this factor.
_WIDEST_REPLAY = 2.0


class Observed(NamedTuple):
    """Real samples, each with the centre of the cluster that it belongs to."""

    samples: Samples
    centres: Array

    def part(self, which: slice | Array) -> "Observed":
        return Observed(self.samples[which], self.centres[which])


@dataclass(frozen=True)
class Clusters:
    """Where each pair's samples land, and the one shape in which they all scatter."""

    centres: Array
    """(pairs,) complex128."""
    noise: Array
    """(4, components): the I and Q of the mean, the variance and the weight of each Gaussian."""

    @cached_property
    def deviation(self) -> float:
        """The root mean square of that scatter."""
        return float(np.sqrt(total_variance(self.noise)))

    def at(self, places: slice | Array) -> "Clusters":
        return self

    def centres_at(self, pairs: Array, places: Array) -> Array:
        return np.asarray(self.centres[pairs])

    def posteriors(self, samples: Samples) -> Floats:
        """(pairs, n). Fast; probabilities stop falling at about 1e-26."""
        out = np.empty((len(self.centres), len(samples)), np.float32)
        em.posteriors(samples, self.centres, self.noise, out)
        return out

    def log_posteriors(self, samples: Samples) -> Array:
        """(n, pairs), in float64 and at any range."""
        pairs = np.arange(len(self.centres))
        offsets = samples[:, None] - self.centres_at(pairs, np.arange(len(samples))[:, None])
        scores = [
            np.log(weight / variance) - np.abs(offsets - complex(real, imag)) ** 2 / variance
            for real, imag, variance, weight in self.noise.T
        ]
        return normalise_log_probs(np.logaddexp.reduce(scores))

    def replay(self, source: NoiseSource, count: int) -> Samples:
        """Made-up samples around every centre."""
        return self._around(self.centres, _WIDEST_REPLAY, source, count)

    def offsets(self, source: NoiseSource, count: int) -> Samples:
        """Made-up offsets from a centre, spread exactly as the clusters take real ones to be."""
        return self._around(np.zeros(1, complex), 1.0, source, count)

    def _around(self, centres: Array, widest: float, source: NoiseSource, count: int) -> Samples:
        samples = source.draw(count)
        _spread(source.key, source.advance(count), centres, self.noise, widest, samples)
        return samples

    def assign(self, samples: Samples, rng: np.random.Generator) -> Observed:
        """Draws each sample's cluster by its probability. The likeliest would clip the tails."""
        pairs = np.empty(len(samples), np.int64)
        _draw_pairs(self.posteriors(samples), rng.random(len(samples)), pairs)
        return Observed(samples, self.centres_at(pairs, np.arange(len(samples))))


@dataclass(frozen=True)
class MovingClusters(Clusters):
    """Those of certain samples, each with gains of its own. `centres` are their mean places."""

    gains: Array
    """(senders, n)."""
    points: Array
    """(senders, pairs)."""

    def at(self, places: slice | Array) -> "MovingClusters":
        """For only those of the samples."""
        gains = np.ascontiguousarray(self.gains[:, places])
        return MovingClusters(self.centres, self.noise, gains, self.points)

    def centres_at(self, pairs: Array, places: Array) -> Array:
        by_sender = zip(self.gains, self.points, strict=True)
        return np.asarray(sum(gains[places] * points[pairs] for gains, points in by_sender))

    def posteriors(self, samples: Samples) -> Floats:
        out = np.empty((len(self.centres), len(samples)), np.float32)
        pairs = np.full(len(samples), em.UNKNOWN, np.int32)
        unused = np.empty_like(self.gains), np.empty(len(self.gains))
        moving.expect(samples, pairs, self.points, self.noise, self.gains, *unused, out)
        return out


@kernel
def _draw_pairs(probabilities: Floats, dice: Array, drawn: Array) -> None:
    for i in range(dice.size):
        pair = 0
        left = dice[i] - probabilities[0, i]
        while left > 1e-6 and pair + 1 < len(probabilities):
            pair += 1
            left -= probabilities[pair, i]
        drawn[i] = pair


@kernel
def _spread(
    key: int, position: int, centres: Array, noise: Array, widest: float, samples: Samples
) -> None:
    """Moves unit noise to a random component of a random cluster, widened at random."""
    for i in range(samples.size):
        dice = np.int64(random_bits(key, position + i) >> np.uint64(16))
        k = 0
        left = ((dice & 0xFFFF) + 0.5) / 2**16 - noise[3, 0]
        while left > 0 and k + 1 < noise.shape[1]:
            k += 1
            left -= noise[3, k]
        widening = 1 + (widest - 1) * ((dice >> 16 & 0xFFFF) / 2**16) ** 2
        centre = centres[(dice >> 32) * centres.size >> 16] + complex(noise[0, k], noise[1, k])
        samples[i] = centre + np.sqrt(noise[2, k]) * widening * samples[i]
