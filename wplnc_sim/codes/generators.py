"""What follows from a convolutional code's generators. Each is an integer with a bit a tap."""

import heapq
from collections.abc import Sequence
from functools import reduce


def is_catastrophic(generators: Sequence[int]) -> bool:
    """Whether a few wrong coded bits can cause any number of wrong decoded ones.

    That is so when the generators, as polynomials over GF(2), share a factor other than a delay.

    >>> is_catastrophic([0o6, 0o5]), is_catastrophic([0o7, 0o5])
    (True, False)
    """
    return reduce(_common_factor, generators).bit_count() > 1


def _common_factor(first: int, second: int) -> int:
    """Euclid's algorithm for polynomials."""
    while second:
        while (shift := first.bit_length() - second.bit_length()) >= 0:
            first ^= second << shift
        first, second = second, first
    return first


def free_distance(generators: Sequence[int]) -> int:
    """The fewest coded bits in which two codewords differ.

    It is the weight of the lightest path that leaves the zero state and returns to it.

    >>> free_distance([0o171, 0o133])
    10
    """
    newest_bit = 1 << (max(generators).bit_length() - 1)

    def weight_of(register: int) -> int:
        return sum((register & taps).bit_count() % 2 for taps in generators)

    paths = [(weight_of(newest_bit), newest_bit >> 1)]
    visited = set()
    while True:
        weight, state = heapq.heappop(paths)
        if state == 0:
            return weight
        if state not in visited:
            visited.add(state)
            for register in (state, state | newest_bit):
                heapq.heappush(paths, (weight + weight_of(register), register >> 1))
