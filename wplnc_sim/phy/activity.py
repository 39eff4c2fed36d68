"""Tells which of some known senders are on the air, from the sum of their pilots.

Senders are taken in one by one, each time the one that explains most of what is left (orthogonal
least squares). With P pilots, the k-th has the evidence (P - k) ln(left before / left after). For a
silent sender in Gaussian noise that is exponential with mean 1, whatever the noise level, so one
threshold holds at any SNR. There may be more senders than pilots, as long as few are active.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wplnc_sim.phy.estimation import NOISE_FLOOR
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel

FALSE_ALARM_RATE = 1e-3
"""The share of receptions in which some silent sender is to be taken for an active one."""

# The other pilots are needed to tell the noise level.
_MOST_SENDERS_A_PILOT = 0.75
# A row with less than this share of its energy outside those taken cannot be told from them.
_LEAST_NEW_ENERGY = 1e-6


class Activity(NamedTuple):
    """The strongest sender comes first."""

    rows: list[int]
    gains: Array


class ActivityDetector:
    """`pilots` is (senders, P): the points that each sender begins its frames with."""

    def __init__(self, pilots: Array) -> None:
        self.pilots = np.asarray(pilots, complex)
        self._conjugates = self.pilots.conj()
        senders, self._count = self.pilots.shape
        self._most = min(senders, int(_MOST_SENDERS_A_PILOT * self._count))
        self._threshold = math.log(max(senders, 1) / FALSE_ALARM_RATE)

    @cached_property
    def _gram(self) -> Array:
        return np.asarray(self._conjugates @ self.pilots.T)

    def detect(self, samples: Samples) -> Activity:
        """From (P,) samples."""
        correlations = self._conjugates @ samples
        order, left = self._ranked(self._gram, correlations, samples, self._most)
        evidence = (self._count - 1 - np.arange(len(order))) * np.log(left[:-1] / left[1:])
        # Among many equal senders the first few explain little, so look at the whole path.
        taken = int(np.argmax(np.cumsum([0, *(evidence - self._threshold)])))
        return self._pruned(order[:taken], correlations, float(left[taken]))

    def measure(self, samples: Samples, rows: Sequence[int]) -> Activity:
        """For senders that are known to be active. Leaves out any that the pilots cannot tell."""
        told = np.array(rows, int)
        correlations = self._conjugates @ samples
        gram = self._gram[told[:, None], told]
        order, _ = self._ranked(gram, correlations[told], samples, len(told))
        return self._pruned(told[order], correlations, left=None)

    def _ranked(
        self, gram: Array, correlations: Array, samples: Samples, most: int
    ) -> tuple[Array, Array]:
        """The senders in the order of taking, and the energy left at first and after each."""
        wide = samples.astype(complex)
        order = np.empty(most, np.int64)
        left = np.full(most + 1, np.vdot(wide, wide).real)
        basis = np.empty((most, len(gram)), complex)
        unexplained = gram.diagonal().real.copy()
        taken = _take_greedily(gram, correlations.copy(), unexplained, basis, order, left)
        return order[:taken], np.maximum(left[: taken + 1], NOISE_FLOOR * (left[0] + 1))

    def _pruned(self, rows: Array, correlations: Array, left: float | None) -> Activity:
        """Drops those that were taken early, and that the later ones have made needless."""
        while len(rows):
            inverse = np.linalg.inv(self._gram[rows[:, None], rows])
            gains = inverse @ correlations[rows]
            powers = np.abs(gains) ** 2
            explained = powers / inverse.diagonal().real
            weakest = explained.argmin()
            freedom = self._count - len(rows)
            if left is None or freedom * math.log1p(explained[weakest] / left) > self._threshold:
                strongest_first = np.argsort(-powers, kind="stable")
                return Activity(rows[strongest_first].tolist(), gains[strongest_first])
            left += explained[weakest]
            rows = np.delete(rows, weakest)
        return Activity([], np.zeros(0, complex))


@kernel
def _take_greedily(
    gram: Array, correlations: Array, unexplained: Array, basis: Array, order: Array, left: Array
) -> int:
    """Gram-Schmidt on inner products alone. Returns how many senders it could take.

    `correlations` and `unexplained` follow each row's part outside the rows taken so far.
    """
    senders = len(correlations)
    for step in range(len(order)):
        best = -1
        most = -1.0
        for row in range(senders):
            if unexplained[row] > _LEAST_NEW_ENERGY * gram[row, row].real:
                power = correlations[row].real ** 2 + correlations[row].imag ** 2
                if power > most * unexplained[row]:
                    most = power / unexplained[row]
                    best = row
        if best < 0:
            return step
        order[step] = best
        left[step + 1] = left[step] - most
        scale = 1 / math.sqrt(unexplained[best])
        along = correlations[best] * scale
        for row in range(senders):
            basis[step, row] = gram[best, row] * scale
        for earlier in range(step):
            overlap = basis[earlier, best].conjugate() * scale
            for row in range(senders):
                basis[step, row] -= overlap * basis[earlier, row]
        for row in range(senders):
            share = basis[step, row]
            correlations[row] -= share.conjugate() * along
            unexplained[row] -= share.real**2 + share.imag**2
    return len(order)
