"""Parity-check matrices, as the list of the bits in each check."""

from pathlib import Path

from wplnc_sim.codes.belief import MOST_CHECKS_ON_A_BIT
from wplnc_sim.errors import BadValueError

MAX_BITS = 10_000
_MAX_BYTES = 10_000_000

Checks = tuple[tuple[int, ...], ...]

# IEEE 802.16e at rate 1/2, in blocks of 24: for each block row, the shift in each block column.
_WIMAX_BLOCK = 24
_WIMAX_SHIFTS = (
    {1: 23, 2: 18, 8: 13, 9: 20, 12: 1, 13: 0},
    {1: 6, 5: 5, 6: 19, 7: 2, 11: 3, 13: 0, 14: 0},
    {3: 6, 4: 5, 5: 20, 7: 8, 11: 0, 14: 0, 15: 0},
    {0: 15, 2: 11, 8: 16, 9: 6, 15: 0, 16: 0},
    {2: 9, 6: 21, 9: 10, 10: 18, 16: 0, 17: 0},
    {4: 11, 5: 10, 7: 20, 11: 19, 12: 0, 17: 0, 18: 0},
    {2: 23, 3: 13, 9: 3, 10: 4, 18: 0, 19: 0},
    {1: 2, 2: 18, 6: 0, 9: 11, 19: 0, 20: 0},
    {0: 3, 4: 20, 5: 6, 7: 10, 11: 12, 20: 0, 21: 0},
    {5: 23, 7: 14, 10: 17, 11: 18, 21: 0, 22: 0},
    {2: 1, 3: 16, 8: 9, 9: 12, 22: 0, 23: 0},
    {0: 10, 5: 16, 7: 10, 11: 6, 12: 1, 23: 0},
)


def wimax_576_288() -> tuple[int, Checks]:
    size = _WIMAX_BLOCK
    return 576, tuple(
        tuple(column * size + (row + shift) % size for column, shift in shifts.items())
        for shifts in _WIMAX_SHIFTS
        for row in range(size)
    )


def read_alist(path: Path) -> tuple[int, Checks]:
    """MacKay's format, with its lists padded by zeros or not. Returns the bits and the checks."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"larger than the limit of {_MAX_BYTES} bytes")
        lines = path.read_text("utf-8-sig").splitlines()
        return _parse([int(word) for line in lines for word in line.partition("#")[0].split()])
    except OSError as error:
        raise BadValueError(f"{path}: {error.strerror}", "alist") from None
    except ValueError as error:
        raise BadValueError(f"{path} is not a usable alist file: {error}", "alist") from None


def _parse(numbers: list[int]) -> tuple[int, Checks]:
    n, m = [*numbers, 0, 0][:2]
    if not (0 < n <= MAX_BITS and 0 < m <= 2 * MAX_BITS):
        raise ValueError(f"it must begin with up to {MAX_BITS} bits and {2 * MAX_BITS} checks")
    degrees, entries = numbers[4 : 4 + n + m], [each for each in numbers[4 + n + m :] if each]
    if len(degrees) < n + m or min(degrees) < 0 or len(entries) != sum(degrees):
        raise ValueError("its lists do not have the lengths that it states")
    if max(degrees[:n]) > MOST_CHECKS_ON_A_BIT:
        raise ValueError(f"the limit is {MOST_CHECKS_ON_A_BIT} checks on a bit")
    remaining = iter(entries)
    lists = [tuple(next(remaining) - 1 for _ in range(degree)) for degree in degrees]
    by_bit = sorted((check, bit) for bit, checks in enumerate(lists[:n]) for check in checks)
    by_check = sorted((check, bit) for check, bits in enumerate(lists[n:]) for bit in bits)
    if by_bit != by_check or len(set(by_bit)) < len(by_bit):
        raise ValueError("its lists by bit and by check disagree, or repeat an entry")
    return n, tuple(lists[n:])
