"""From a convolutional code's `puncture` key to a pattern that is known to make a usable code."""

from functools import lru_cache
from typing import Literal

from wplnc_sim.codes.generators import Pattern, free_distance, is_catastrophic, unpunctured
from wplnc_sim.tools.errors import BadValueError, quoted

# The rates come last, so that a single value which is none of them is told of them.
Puncture = tuple[str, ...] | tuple[tuple[str, ...], ...] | Literal["2/3", "3/4", "5/6"]

_LONGEST_PERIOD = 32
# IEEE 802.11: the rows for the generators 171 and 133.
_STANDARD: dict[str, Pattern] = {
    "2/3": ((1, 0), (1, 1)),
    "3/4": ((1, 0, 1), (1, 1, 0)),
    "5/6": ((1, 0, 1, 0, 1), (1, 1, 0, 1, 0)),
}


@lru_cache(maxsize=64)
def checked_pattern(generators: tuple[int, ...], puncture: Puncture | None) -> Pattern:
    """Refuses generators, or a pattern for them, that make no sense or a catastrophic code."""
    if is_catastrophic(generators, unpunctured(generators)):
        listed = ", ".join(f"{each:o}" for each in generators)
        raise BadValueError(
            f"octal {listed} make a catastrophic code: they share a factor, so "
            "a few wrong bits can spoil the rest of a frame; try [7, 5] or [171, 133]",
            "generators",
        )
    if puncture is None:
        return unpunctured(generators)
    if isinstance(puncture, str):
        pattern = _standard_pattern(generators, puncture)
    else:
        pattern = _own_pattern(len(generators), ["".join(row) for row in puncture])
    if not _usable_distance(generators, pattern):
        raise _refusal(
            f"with these generators the pattern {as_text(pattern)} makes a catastrophic code: "
            "different frames are sent as the same bits, or nearly; try another pattern"
        )
    return pattern


def as_text(pattern: Pattern) -> str:
    """As a scenario would give it."""
    return "[" + ", ".join("".join(map(str, row)) for row in pattern) + "]"


def _usable_distance(generators: tuple[int, ...], pattern: Pattern) -> int:
    return 0 if is_catastrophic(generators, pattern) else free_distance(generators, pattern)


def _standard_pattern(generators: tuple[int, ...], rate: str) -> Pattern:
    """The larger generator takes 171's row, unless the other way round makes a better code."""
    if len(generators) != 2:
        raise _refusal(f"{rate} is for two generators; give a pattern with a row for each")
    usual = _STANDARD[rate] if generators[0] > generators[1] else _STANDARD[rate][::-1]
    return max(usual, usual[::-1], key=lambda pattern: _usable_distance(generators, pattern))


def _own_pattern(generator_count: int, rows: list[str]) -> Pattern:
    if wrong := [row for row in rows if not row or set(row) - {"0", "1"}]:
        raise _refusal(f"a pattern is of 0s and 1s, as in [101, 110], not {quoted(wrong[0])}")
    if rows and all(len(row) == 1 for row in rows) and len(rows) % generator_count == 0:
        # One flat list, in the order in which the encoder gives its bits.
        rows = ["".join(rows[first::generator_count]) for first in range(generator_count)]
    if len(rows) != generator_count or len(set(map(len, rows))) > 1:
        raise _refusal(
            f"needs a row for each of the {generator_count} generators, all of one length, "
            "as in [101, 110]"
        )
    period = len(rows[0])
    sent = "".join(rows).count("1")
    if period > _LONGEST_PERIOD:
        raise _refusal(f"the limit is {_LONGEST_PERIOD} steps in a pattern, not {period}")
    if sent <= period:
        raise _refusal(f"sends {sent} bit(s) for every {period} of data, which protects nothing")
    if sent == period * generator_count:
        raise _refusal("would affect nothing: a pattern has 0 for each bit that is left out")
    if any("1" not in row for row in rows):
        raise _refusal("a row of zeros never sends its generator; leave that generator out")
    return tuple(tuple(map(int, row)) for row in rows)


def _refusal(problem: str) -> BadValueError:
    return BadValueError(problem, "puncture")
