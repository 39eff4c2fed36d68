"""Learns the shape of whatever surrounds a cluster's centre: noise, interference, distortion.

The model is a mixture of round Gaussians, in the layout of `em`. It has one component unless the
residuals pay for more by the Bayesian information criterion.
"""

import numpy as np

from wplnc_sim.learning import em
from wplnc_sim.tools.arrays import Array

_ITERATIONS = 60
_FEWEST_SAMPLES_PER_COMPONENT = 32


def fit_noise(residuals: Array, most_components: int, floor: float) -> tuple[Array, int]:
    """The best mixture for these residuals, and how many densities it took to find."""
    fitter = _Fitter(residuals, floor)
    power = max(float(np.mean(np.abs(residuals) ** 2)), floor)
    best = noise = plain_noise(power)
    best_score = fitter.likelihood(best) - 0.5 * np.log(len(residuals))
    most_components = min(most_components, len(residuals) // _FEWEST_SAMPLES_PER_COMPONENT)
    candidates = [noise] if most_components else []
    # Four clumps in a square look round to two components, so one failure does not end it.
    while candidates and candidates[0].shape[1] <= min(most_components, 4 * best.shape[1]):
        score, noise = max(map(fitter.refine, candidates), key=lambda fit: fit[0])
        if score > best_score:
            best = noise
            best_score = score
        candidates = [_split_apart(noise, residuals), _split_by_width(noise)]
    return best, fitter.densities


def plain_noise(variance: float) -> Array:
    """One Gaussian, around the centre itself."""
    return np.array([[0.0], [0.0], [variance], [1.0]])


def total_variance(noise: Array) -> float:
    if noise.shape[1] == 1:
        return float(noise[2, 0])
    means = noise[0] + 1j * noise[1]
    return float(noise[3] @ (noise[2] + np.abs(means - noise[3] @ means) ** 2))


def _split_apart(noise: Array, residuals: Array) -> Array:
    nearest = np.abs(residuals[:, None] - (noise[0] + 1j * noise[1])).argmin(axis=1)
    halves = []
    for k, (real, imag, variance, weight) in enumerate(noise.T):
        longest_axis = np.angle(np.sum((residuals[nearest == k] - complex(real, imag)) ** 2)) / 2
        step = np.sqrt(variance / 2) * np.exp(1j * longest_axis)
        halves += [[real + s.real, imag + s.imag, variance / 2, weight / 2] for s in (step, -step)]
    return np.array(halves).T.copy()


def _split_by_width(noise: Array) -> Array:
    narrow = np.array([[1], [1], [0.5], [0.85]])
    wide = np.array([[1], [1], [4], [0.15]])
    return np.hstack([noise * narrow, noise * wide])


class _Fitter:
    def __init__(self, residuals: Array, floor: float) -> None:
        self._residuals = residuals.astype(np.complex64)
        self._pairs = np.zeros(len(residuals), np.int32)
        self._floor = floor
        self.densities = 0

    def likelihood(self, noise: Array) -> float:
        self._sums = np.empty((1, noise.shape[1], 4))
        self.densities += noise.shape[1] * len(self._residuals)
        return em.expect(self._residuals, self._pairs, np.zeros(1, complex), noise, self._sums)

    def refine(self, noise: Array) -> tuple[float, Array]:
        """Runs EM from `noise`. Returns the information criterion, higher being better."""
        # A component may not shrink onto a few samples.
        floor = max(self._floor, 1e-3 * noise[2].min())
        likelihood = -np.inf
        for _ in range(_ITERATIONS):
            before = likelihood
            likelihood = self.likelihood(noise)
            mass, *moments = self._sums[0].T
            real, imag, power = moments / mass
            variance = np.maximum(power - real**2 - imag**2, floor)
            noise = np.array([real, imag, variance, mass / mass.sum()])
            if likelihood - before < 0.3:
                break
        if mass.min() < 4:
            return -np.inf, noise
        return likelihood - (noise.size - 1) / 2 * np.log(len(self._residuals)), noise
