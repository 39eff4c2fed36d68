"""Reads a parity-check matrix in MacKay's alist format.

The format lists a matrix twice, by one dimension and then by the other. Most files begin with the
bits and some with the checks, and nothing in a file says which.
"""

from pathlib import Path
from typing import Literal

from wplnc_sim.codes.belief import MOST_CHECKS_ON_A_BIT
from wplnc_sim.codes.matrices import Checks
from wplnc_sim.tools.errors import BadValueError

MAX_BITS = 10_000
MAX_CHECKS = 20_000
_MAX_BYTES = 10_000_000

Order = Literal["bits_first", "checks_first"]


def read_alist(path: Path, order: Order | None = None) -> tuple[int, Checks]:
    """The number of bits, and the checks. Without `order`, the smaller dimension is the checks."""
    try:
        if (size := path.stat().st_size) > _MAX_BYTES:
            raise ValueError(f"the limit is {_MAX_BYTES} bytes, not {size}")
        lines = path.read_text("utf-8-sig").splitlines()
        numbers = [int(word) for line in lines for word in line.partition("#")[0].split()]
        return _oriented(*_both_listings(numbers), order)
    except OSError as error:
        raise BadValueError(f"{path}: {error.strerror}", "alist") from None
    except ValueError as error:
        raise BadValueError(f"{path} is not a usable alist file: {error}", "alist") from None


def _both_listings(numbers: list[int]) -> tuple[Checks, Checks]:
    """In the file's order, counted from 0, and without the zeros that may pad them."""
    if len(numbers) < 4 or min(numbers[:2]) < 1:
        raise ValueError("it must begin with the numbers of bits and of checks")
    first_count, second_count = numbers[:2]
    if max(first_count, second_count) > MAX_CHECKS:
        raise _too_large(f"a matrix of {first_count} by {second_count}")
    list_count = first_count + second_count
    lengths = numbers[4 : 4 + list_count]
    entries = [each for each in numbers[4 + list_count :] if each]
    if len(lengths) < list_count or min(lengths) < 0 or len(entries) != sum(lengths):
        raise ValueError("its lists do not have the lengths that it states")
    remaining = iter(entries)
    lists = tuple(tuple(next(remaining) - 1 for _ in range(length)) for length in lengths)
    first = lists[:first_count]
    second = lists[first_count:]
    by_first = sorted((row, column) for row, columns in enumerate(first) for column in columns)
    by_second = sorted((row, column) for column, rows in enumerate(second) for row in rows)
    if by_first != by_second or len(set(by_first)) < len(by_first):
        raise ValueError("its lists by bit and by check disagree, or repeat an entry")
    return first, second


def _oriented(first: Checks, second: Checks, order: Order | None) -> tuple[int, Checks]:
    if order is None:
        order = "checks_first" if len(first) < len(second) else "bits_first"
        if len(first) == len(second) <= MAX_BITS and not _are_one_code(first, second):
            raise ValueError(
                f"its matrix is square, {len(first)} by {len(first)}, so it is ambiguous which "
                "lists are the checks; set alist_order to bits_first (MacKay's) or checks_first"
            )
    by_bit, by_check = (first, second) if order == "bits_first" else (second, first)
    if len(by_bit) > MAX_BITS:
        raise _too_large(f"{len(by_bit)} bits")
    if (most := max(map(len, by_bit))) > MOST_CHECKS_ON_A_BIT:
        raise ValueError(f"the limit is {MOST_CHECKS_ON_A_BIT} checks on a bit, not {most}")
    return len(by_bit), by_check


def _too_large(found: str) -> ValueError:
    return ValueError(f"the limit is {MAX_BITS} bits and {MAX_CHECKS} checks, not {found}")


def _are_one_code(first: Checks, second: Checks) -> bool:
    """A matrix and its transpose have one rank, so they do if together they have no more."""
    return _rank(first + second) == _rank(first)


def _rank(checks: Checks) -> int:
    """Over GF(2), with each check as the binary digits of an integer."""
    by_highest_bit: dict[int, int] = {}
    for check in checks:
        row = sum(1 << bit for bit in check)
        while row.bit_length() in by_highest_bit:
            row ^= by_highest_bit[row.bit_length()]
        if row:
            by_highest_bit[row.bit_length()] = row
    return len(by_highest_bit)
