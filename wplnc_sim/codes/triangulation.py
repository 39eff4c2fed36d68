"""Orders a sparse matrix's checks so that nearly every one gives a new bit from earlier ones.

This is the approximate triangulation of Richardson and Urbanke. A check with one unknown bit gives
that bit. When there is no such check, a bit is *assumed*: it is treated as known from then on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

Checks = Sequence[tuple[int, ...]]


@dataclass
class Triangle:
    steps: list[tuple[int, int]]
    """In order: a check, and the bit that it gives."""
    assumed: list[int]
    """The bits that no step gives, apart from those that were known at the start."""
    leftover: list[int]
    """The checks that give no bit. The steps alone do not make them hold."""


def checks_by_bit(checks: Checks, bit_count: int) -> list[list[int]]:
    by_bit: list[list[int]] = [[] for _ in range(bit_count)]
    for check, bits in enumerate(checks):
        for bit in bits:
            by_bit[bit].append(check)
    return by_bit


def triangulate(checks: Checks, by_bit: list[list[int]], known_count: int) -> Triangle:
    """With the first `known_count` bits known at the start."""
    is_known = [bit < known_count for bit in range(len(by_bit))]
    unknowns = [sum(bit >= known_count for bit in bits) for bits in checks]
    # Checks by their number of unknown bits. An entry goes stale when that number falls.
    waiting: list[list[int]] = [[] for _ in range(max(unknowns, default=0) + 2)]
    for check, count in enumerate(unknowns):
        waiting[count].append(check)
    steps = []
    assumed = []
    fewest = 1
    while fewest < len(waiting):
        if not waiting[fewest]:
            fewest += 1
            continue
        check = waiting[fewest].pop()
        if unknowns[check] != fewest:
            continue
        # The bits in the most checks are assumed, since they bring the most others nearer.
        bits = [bit for bit in checks[check] if not is_known[bit]]
        bits.sort(key=lambda bit: -len(by_bit[bit]))
        assumed += bits[:-1]
        steps.append((check, bits[-1]))
        for bit in bits:
            is_known[bit] = True
            for other in by_bit[bit]:
                unknowns[other] -= 1
                waiting[unknowns[other]].append(other)
        fewest = 1
    assumed += [bit for bit, known in enumerate(is_known) if not known]
    used = {check for check, _ in steps}
    return Triangle(steps, assumed, [check for check in range(len(checks)) if check not in used])
