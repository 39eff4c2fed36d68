"""Low-density parity-check codes."""

from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import model_validator

from wplnc_sim.codes import belief
from wplnc_sim.codes.alist import Order, read_alist
from wplnc_sim.codes.base import Code, CodeSetup, code
from wplnc_sim.codes.matrices import Checks, wimax_576_288
from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.errors import BadValueError
from wplnc_sim.tools.params import about
from wplnc_sim.tools.registry import Spec

_SUREST_LLR = 40


class _LdpcSpec(Spec):
    @model_validator(mode="after")
    def _one_matrix(self: Any) -> Any:
        if self.name is not None and self.alist is not None:
            raise BadValueError("give either name or alist")
        if self.alist is None and self.alist_order is not None:
            raise BadValueError("would affect nothing without alist", "alist_order")
        if self.alist is None:
            object.__setattr__(self, "name", "wimax_576_288")
        return self


@code("ldpc", _LdpcSpec)
class Ldpc(Code):
    """Systematic, with sum-product belief propagation."""

    def __init__(
        self,
        setup: CodeSetup,
        name: Annotated[Literal["wimax_576_288"] | None, about("A built-in code")] = None,
        alist: Annotated[Path | None, about("In place of name: a parity-check matrix")] = None,
        iterations: Annotated[int, about("At most", ge=1, le=10_000)] = 100,
        alist_order: Annotated[
            Order | None, about("Of the file's lists; by default the fewer are the checks")
        ] = None,
    ) -> None:
        self.n, checks = wimax_576_288() if alist is None else read_alist(alist, alist_order)
        self._parity_places, self._data_places, self._equations = _systematic(self.n, checks)
        self.k, self._iterations = len(self._data_places), iterations
        if not self.k:
            raise BadValueError("these checks leave no bit free to carry data", "alist")
        self.starts = np.cumsum([0, *map(len, checks)]).astype(np.uint32)
        self.bits = np.fromiter(chain.from_iterable(checks), np.uint32)

    def encode(self, bits: Symbols) -> Symbols:
        word = np.zeros(64 * self._equations.shape[1], np.uint8)
        word[self._data_places] = bits
        overlaps = np.bitwise_xor.reduce(
            self._equations & np.packbits(word).view(np.uint64), axis=1
        )
        word[self._parity_places] = np.bitwise_count(overlaps) & 1
        return word[: self.n]

    def decode(self, llrs: Array, may_stop: bool = True) -> Symbols:
        odds = np.exp(llrs.clip(-_SUREST_LLR, _SUREST_LLR), dtype=float)
        word = belief.propagate(odds, self.starts, self.bits, self._iterations, may_stop)
        return word[self._data_places]

    def decode_pairs(self, probabilities: Array) -> Symbols:
        chances = np.ascontiguousarray(probabilities.T, float) + np.exp(-_SUREST_LLR)
        word = belief.propagate_pairs(chances, self.starts, self.bits, self._iterations)
        return word[self._data_places]


@lru_cache(maxsize=4)
def _systematic(n: int, checks: Checks) -> tuple[Array, Array, Array]:
    """Gauss-Jordan elimination from the last bit back, which drops redundant checks.

    Returns where parity and data bits stand, and each parity bit's equation, packed.
    """
    packed = np.zeros((len(checks), -(-n // 64) * 8), np.uint8)
    for row, bits in zip(packed, checks, strict=True):
        row[:] = np.packbits(np.bincount(np.array(bits, int), minlength=8 * len(row)))
    words, is_free = packed.view(np.uint64), np.ones(len(checks), bool)
    pivots = {}
    for bit in range(n - 1, -1, -1):
        rows = np.flatnonzero(packed[:, bit // 8] & (128 >> bit % 8))
        if len(free := rows[is_free[rows]]):
            pivots[bit], is_free[free[0]] = free[0], False
            words[rows[rows != free[0]]] ^= words[free[0]]
    parity = np.array(list(pivots), int)
    return parity, np.setdiff1d(np.arange(n), parity), words[list(pivots.values())]
