"""Counts where two sets of frames differ."""

from collections.abc import Collection

import numpy as np

from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.jit import kernel

NOT_COUNTED = -1
NO_ERRORS = np.zeros((1, 2), np.int64)
NO_ERRORS.flags.writeable = False


def count_errors(sent: Symbols, decided: Symbols, bits: int, width: int) -> Array:
    """(frames, 2): the wrong symbols, and the wrong bits, among the first `bits` of each frame.

    Both arrays are (frames, symbols), with `width` bits in a symbol.
    """
    # For one frame, this check costs far less than the call.
    if len(sent) == 1 and sent.tobytes() == decided.tobytes():
        return NO_ERRORS
    errors = np.empty((len(sent), 2), np.int64)
    _count(sent, decided, bits, width, errors)
    return errors


def left_out(errors: Array, rows: Collection[int]) -> Array:
    """Returns the errors with those rows marked as `NOT_COUNTED`."""
    if rows:
        errors = errors.copy()
        errors[list(rows)] = NOT_COUNTED
    return errors


@kernel
def _count(sent: Symbols, decided: Symbols, bits: int, width: int, errors: Array) -> None:
    count = -(-bits // width)
    if sent.shape[0] != decided.shape[0] or min(sent.shape[1], decided.shape[1]) < count:
        raise ValueError("these symbols are not of the size that was sent")
    for row in range(sent.shape[0]):
        ours = sent[row, :count]
        theirs = decided[row, :count]
        seen = np.uint8(0)
        for i in range(count):
            seen = np.uint8(seen | (ours[i] ^ theirs[i]))
        wrong_symbols = _differences(ours, theirs, 255) if seen else 0
        wrong_bits = wrong_symbols
        if seen > 1:
            wrong_bits = 0
            for bit in range(8):
                wrong_bits += _differences(ours, theirs, 1 << bit) if seen >> bit & 1 else 0
        # The last symbol's padding is not scored.
        for bit in range(count * width - bits):
            wrong_bits -= int(ours[-1] ^ theirs[-1]) >> bit & 1
        errors[row, 0] = wrong_symbols
        errors[row, 1] = wrong_bits


@kernel
def _differences(sent: Symbols, decided: Symbols, mask: int) -> int:
    total = 0
    # In stretches, so that the count fits 16 bits and a vector holds many of them.
    for start in range(0, sent.size, 2**15):
        ours = sent[start : start + 2**15]
        theirs = decided[start:]
        count = np.uint16(0)
        for i in range(ours.size):
            count = np.uint16(count + (np.uint8((ours[i] ^ theirs[i]) & mask) != 0))
        total += int(count)
    return total
