"""What follows from a convolutional code's generators and its puncturing pattern.

A generator is an integer with a bit for each tap. A pattern has a row for each generator and a
column for each step of its period, with 1 where that output is sent. A *node* of the trellis is a
step of the period together with a state.
"""

import heapq
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import product

Pattern = tuple[tuple[int, ...], ...]
_Node = tuple[int, int]


def unpunctured(generators: Sequence[int]) -> Pattern:
    return ((1,),) * len(generators)


def is_catastrophic(generators: Sequence[int], pattern: Pattern) -> bool:
    """Whether a few wrong coded bits can cause any number of wrong decoded ones.

    That is so when the encoder can go round a loop of states other than zero, sending only zeros.

    >>> is_catastrophic([0o6, 0o5], ((1,), (1,))), is_catastrophic([0o7, 0o5], ((1,), (1,)))
    (True, False)
    """
    states = range(1, 1 << (max(generators).bit_length() - 1))
    silent = {
        node: [after for weight, after in _branches(generators, pattern, node) if weight == 0]
        for node in product(range(len(pattern[0])), states)
    }
    try:
        TopologicalSorter(silent).prepare()
    except CycleError:
        return True
    return False


def free_distance(generators: Sequence[int], pattern: Pattern) -> int:
    """The fewest sent bits in which two codewords differ.

    It is the weight of the lightest path that leaves the zero state, at any step of the period,
    and returns to it.

    >>> free_distance([0o171, 0o133], ((1, 0, 1), (1, 1, 0)))
    5
    """
    paths: list[tuple[int, _Node]] = []
    for step in range(len(pattern[0])):
        _, leaving = _branches(generators, pattern, (step, 0))
        heapq.heappush(paths, leaving)
    visited = set()
    while True:
        weight, node = heapq.heappop(paths)
        if node[1] == 0:
            return weight
        if node not in visited:
            visited.add(node)
            for added, after in _branches(generators, pattern, node):
                heapq.heappush(paths, (weight + added, after))


def _branches(
    generators: Sequence[int], pattern: Pattern, node: _Node
) -> Iterator[tuple[int, _Node]]:
    """For an input of 0 and then of 1: how many ones are sent, and the node that follows."""
    step, state = node
    newest_bit = 1 << (max(generators).bit_length() - 1)
    sent = [taps for taps, row in zip(generators, pattern, strict=True) if row[step]]
    for register in (state, state | newest_bit):
        weight = sum((register & taps).bit_count() % 2 for taps in sent)
        yield weight, ((step + 1) % len(pattern[0]), register >> 1)
