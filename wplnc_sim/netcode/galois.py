"""Arithmetic in the field of 4,096 elements. Adding and subtracting are both XOR."""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import pairwise
from operator import xor

BITS = 12
SIZE = 1 << BITS
# x^12 + x^6 + x^4 + x + 1, whose root's powers are all the elements but 0.
_POLYNOMIAL = 0x1053


@cache
def _tables() -> tuple[list[int], dict[int, int]]:
    """Powers of the root, and their logarithms."""
    powers = [1]
    while len(powers) < SIZE - 1:
        doubled = powers[-1] << 1
        powers.append(doubled ^ _POLYNOMIAL if doubled >= SIZE else doubled)
    return powers, {power: exponent for exponent, power in enumerate(powers)}


def multiply(first: int, second: int) -> int:
    powers, logarithms = _tables()
    if not (first and second):
        return 0
    return powers[(logarithms[first] + logarithms[second]) % (SIZE - 1)]


def divide(dividend: int, divisor: int) -> int:
    powers, logarithms = _tables()
    return multiply(dividend, powers[-logarithms[divisor]])


def weighted_powers(value: int, place: int, count: int) -> list[int]:
    """value * place^j, for j from 0 to `count` - 1."""
    terms = [value]
    while len(terms) < count:
        terms.append(multiply(terms[-1], place))
    return terms


def values_at(places: Sequence[int], sums: Sequence[int]) -> list[int] | None:
    """The values whose `weighted_powers` at these different places add up to `sums`, if any do.

    There is at most one answer, as long as there are no more places than sums.

    >>> first, second = weighted_powers(100, 1, 3), weighted_powers(7, 2, 3)
    >>> values_at([1, 2], [a ^ b for a, b in zip(first, second)])
    [100, 7]
    """
    if not places:
        return None if any(sums) else []
    first, *others = places
    # This takes out the first value, and multiplies each other by its place less the first's.
    without_first = [later ^ multiply(first, earlier) for earlier, later in pairwise(sums)]
    scaled = values_at(others, without_first)
    if scaled is None:
        return None
    values = [divide(value, place ^ first) for value, place in zip(scaled, others, strict=True)]
    return [reduce(xor, values, sums[0]), *values]
