"""Parity-check matrices, as the list of the bits in each check."""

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
