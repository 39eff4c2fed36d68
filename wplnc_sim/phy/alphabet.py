"""Everything that a receiver's senders can put on the air together, and what each means."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Protocol

import numpy as np

from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.tools.arrays import Array, Symbols

MAX_PAIRS = 4096
"""That a detector is asked to weigh for each sample: two senders of 64 points."""
MAX_COMBINATIONS_OF_MANY = 256
"""The same for three senders or more."""


def most_senders(points: int) -> int:
    """How many senders with that many points each a receiver can detect at once."""
    most = 2 if points**2 <= MAX_PAIRS else 1
    while points ** (most + 1) <= MAX_COMBINATIONS_OF_MANY:
        most += 1
    return most


class Labelling(Protocol):
    """A network map, as far as an alphabet needs one."""

    def labels_of(self, symbols: Sequence[Symbols] | Array) -> Symbols: ...


Part = tuple[int, ...] | Labelling | None
"""The places of some senders, for the XOR of their symbols; or rows."""


class Alphabet:
    """Every combination of one symbol from each sender, and the label that it stands for.

    A combination is called a *pair* however many senders there are. If the second has M points,
    pair `a * M + b` is the first sender's symbol `a` with the second's `b`, and so on for more.
    `labels` has the label of each pair, and `label_count` says how many different ones there are.
    """

    def __init__(
        self, constellations: Sequence[Constellation], hnc: Labelling | None = None
    ) -> None:
        self.constellations = tuple(constellations)
        self.shape = tuple(each.size for each in constellations)
        self.size = math.prod(self.shape)
        """The number of pairs."""
        self.symbols: Array = np.indices(self.shape).reshape(len(self.shape), -1)
        """(senders, pairs): the symbol that each sender contributes."""
        self.points: Array = np.array(
            [each.points[row] for each, row in zip(constellations, self.symbols, strict=True)]
        )
        """(senders, pairs): the point that each sender contributes."""
        self.part: Part = None
        """What the label is for now, in place of the map."""
        self._labellings: dict[Part, tuple[Symbols, int]] = {}
        """The labels and their count, under each map or part that it has used."""
        self.use(hnc)

    def use(self, hnc: Labelling | None) -> None:
        """With None the label is the XOR. A relay whose map changes calls this for each frame."""
        self._hnc = hnc
        self.use_part(self.part)

    def use_part(self, part: Part) -> None:
        """With None, the map applies to all senders again."""
        self.part = part
        key = part or self._hnc
        if key not in self._labellings:
            labels = self.labels_of(self.symbols).astype(np.uint8)
            self._labellings[key] = labels, int(labels.max()) + 1
        self.labels: Symbols = self._labellings[key][0]
        """(pairs,): the hierarchical symbol of each pair."""
        self.label_count = self._labellings[key][1]
        """How many different labels there are."""
        self.label_bits = (self.label_count - 1).bit_length()
        """The bits that a label takes."""

    def labels_of(self, symbols: Sequence[Symbols] | Array) -> Symbols:
        """For one array of symbols a sender, all of one shape."""
        part = self.part or self._hnc or tuple(range(len(self.shape)))
        if not isinstance(part, tuple):
            return part.labels_of(symbols)
        # Symbols of unequal sizes share their first bits.
        largest = max(self.shape[place] for place in part)
        scales = [(place, largest // self.shape[place]) for place in part]
        return reduce(xor, [symbols[k] * scale if scale > 1 else symbols[k] for k, scale in scales])

    def pairs(self, symbols: Sequence[Symbols]) -> Array:
        """The pair indices for one row of symbols a sender."""
        return np.asarray(np.ravel_multi_index(tuple(symbols), self.shape))

    def label_log_probs(self, pair_log_probs: Array) -> Array:
        """Sums (n, pairs) log-probabilities into (n, labels)."""
        return _log_sums(pair_log_probs, [self.labels == k for k in range(self.label_count)])

    def llrs(self, pair_log_probs: Array) -> Array:
        """ln P(0)/P(1) for each bit of the label, (n, bits), first bit first."""
        shifts = range(self.label_bits - 1, -1, -1)
        ones = [self.labels >> shift & 1 == 1 for shift in shifts]
        zeros = [~mask for mask in ones]
        return np.asarray(_log_sums(pair_log_probs, zeros) - _log_sums(pair_log_probs, ones))


def _log_sums(log_probs: Array, masks: list[Array]) -> Array:
    by_pair = _by_pair(np.asarray(log_probs, float))
    return np.stack([_log_sum(by_pair[mask]) for mask in masks], axis=1)


def _by_pair(scores: Array) -> Array:
    """NumPy reduces many times faster across rows than along a short last axis."""
    return np.ascontiguousarray(scores.T)


def _log_sum(rows: Array) -> Array:
    top = rows.max(axis=0, initial=-np.inf)
    sums = np.exp(rows - np.maximum(top, -np.finfo(float).max)).sum(axis=0)
    # A sum is under 1 only where all are impossible.
    return np.asarray(top + np.log(np.maximum(sums, 1)))


def best_scores(scores: Array) -> Array:
    """Returns the largest of each row of (n, pairs)."""
    return np.asarray(_by_pair(scores).max(axis=0))


def normalise_log_probs(scores: Array) -> Array:
    """Shifts each row of (n, pairs) so that its probabilities add up to 1."""
    by_pair = _by_pair(scores)
    by_pair = by_pair - by_pair.max(axis=0)
    return np.ascontiguousarray((by_pair - np.log(np.exp(by_pair).sum(axis=0))).T)
