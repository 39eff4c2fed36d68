"""A network that learns what the clusters get wrong.

It is trained to tell real samples from samples that the clusters make up around the same centre.
The log-odds of such a classifier are ln(true density / the clusters' density), which is just what
must be added to a pair's score. It sees a sample only relative to a centre, so what it has learned
holds when the channel moves, and its size does not depend on the number of pairs.
"""

import math

import numpy as np

from wplnc_sim.learning.clusters import Clusters, Observed
from wplnc_sim.learning.mlp import Optimizer
from wplnc_sim.phy.noise import NoiseSource
from wplnc_sim.tools.arrays import Array, Floats, Samples
from wplnc_sim.tools.jit import kernel

FEATURES = 5
OUTPUTS = 2
REAL_SAMPLES_PER_EPOCH = 128
# In noise deviations. Offsets are squeezed to within this, so that nothing is extrapolated far.
_FURTHEST_OFFSET = 4.0
# A pair that the clusters find less likely than this is left as they scored it.
_LEAST_PROBABILITY = 1e-6
# In nats, on samples that it was not trained on: how far it must lead the clusters to be used.
_PROOF = 8.0
# Held-out samples over which that lead is forgotten.
_EVIDENCE_MEMORY = 2048


class Correction:
    """`optimizer` holds a network of `FEATURES` inputs, whose outputs mean made up and real."""

    def __init__(self, optimizer: Optimizer, rng: np.random.Generator) -> None:
        self.network = optimizer.network
        self.evidence = 0.0
        """How much better than chance it has lately told held-out samples apart, in nats."""
        self._optimizer = optimizer
        self._noise = NoiseSource(rng)

    @property
    def fits_better(self) -> bool:
        return self.evidence > _PROOF

    def epoch(self, clusters: Clusters, observed: Observed, rate: float) -> float:
        """One pass over these samples and as many made-up ones. Returns the mean loss."""
        inputs = self._real_and_made_up(clusters, observed)
        targets = np.zeros((OUTPUTS, inputs.shape[1]), np.float32)
        targets[1, 0::2] = 1
        targets[0, 1::2] = 1
        return self._optimizer.epoch(inputs, targets, rate)

    def examine(self, clusters: Clusters, held_out: Observed) -> None:
        """Adds to the evidence, from samples that the network has not been trained on."""
        log_odds = self._log_odds(self._real_and_made_up(clusters, held_out))
        log_odds[0::2] *= -1
        lead = log_odds.size * math.log(2) - float(np.logaddexp(0, log_odds, dtype=float).sum())
        remembered = self.evidence * math.exp(-len(held_out.samples) / _EVIDENCE_MEMORY)
        # Bounded below, so that a poor start is soon forgiven.
        self.evidence = max(remembered + lead, -_PROOF)

    def apply(self, clusters: Clusters, samples: Samples, scores: Array) -> None:
        """Corrects the clusters' log-probabilities, (pairs, n), in place."""
        plausible = scores > math.log(_LEAST_PROBABILITY)
        pairs, places = np.nonzero(plausible & (plausible.sum(axis=0) > 1))
        inputs = _features(clusters, samples[places], clusters.centres_at(pairs, places))
        scores[pairs, places] += self._log_odds(inputs)

    def _log_odds(self, inputs: Floats) -> Floats:
        made_up, real = self.network.logits(inputs)
        return np.asarray(real - made_up)

    def _real_and_made_up(self, clusters: Clusters, observed: Observed) -> Floats:
        """Inputs in which each real sample is followed by one made up around the same centre."""
        samples = np.repeat(observed.samples, 2)
        samples[1::2] = observed.centres + clusters.offsets(self._noise, len(observed.samples))
        return _features(clusters, samples, np.repeat(observed.centres, 2))


def _features(clusters: Clusters, samples: Samples, centres: Array) -> Floats:
    features = np.empty((FEATURES, len(samples)), np.float32)
    _describe(samples, centres, clusters.deviation, clusters.centres, features)
    return features


@kernel
def _describe(
    samples: Samples, centres: Array, deviation: float, every_centre: Array, features: Floats
) -> None:
    """The offset from the centre along I and Q, then outwards and around; and the centre's size."""
    power = deviation**2
    for centre in every_centre:
        power += (centre.real**2 + centre.imag**2) / every_centre.size
    for i in range(samples.size):
        offset = (samples[i] - centres[i]) / deviation
        offset /= np.sqrt(1 + (offset.real**2 + offset.imag**2) / _FURTHEST_OFFSET**2)
        size = np.sqrt(centres[i].real ** 2 + centres[i].imag ** 2 + deviation**2)
        turned = offset * centres[i].conjugate() / size
        features[0, i] = offset.real
        features[1, i] = offset.imag
        features[2, i] = turned.real
        features[3, i] = turned.imag
        features[4, i] = 2 * (size / np.sqrt(power) - 1)
