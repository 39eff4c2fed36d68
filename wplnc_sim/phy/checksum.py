"""CRC-32 over a frame's symbols."""

import zlib
from functools import cache

import numpy as np

from wplnc_sim.tools.arrays import Array, Symbols

CRC_BITS = 32


def to_bits(symbols: Symbols, bits_per_symbol: int) -> Symbols:
    if bits_per_symbol == 1:
        return symbols
    return np.unpackbits(symbols[:, None], axis=1)[:, -bits_per_symbol:].ravel()


def to_symbols(bits: Array, bits_per_symbol: int) -> Symbols:
    """The last symbol is filled up with zeros."""
    if bits_per_symbol == 1:
        return np.asarray(bits, np.uint8)
    padded = np.zeros(-(-len(bits) // bits_per_symbol) * bits_per_symbol, np.uint8)
    padded[: len(bits)] = bits
    packed = np.packbits(padded.reshape(-1, bits_per_symbol), axis=1)[:, 0]
    return np.asarray(packed >> (8 - bits_per_symbol), np.uint8)


def word_symbols(word: int, bits_per_symbol: int) -> Symbols:
    return to_symbols(np.unpackbits(np.frombuffer(word.to_bytes(4), np.uint8)), bits_per_symbol)


def check_symbols(data: Symbols, bits_per_symbol: int, frames: int = 1) -> Symbols:
    """The check symbols of one frame's data, or of the XOR of that many frames.

    Every burst of up to 32 wrong bits is caught, because the bits go on the air in the order of
    the CRC's polynomial: zlib takes each byte's lowest bit first, and gives its result likewise.
    """
    bits = to_bits(data, bits_per_symbol)
    # Filling goes in front. Between the data and the check it would stretch a burst over both.
    filling = np.zeros(-len(bits) % 8, np.uint8)
    packed = np.packbits(np.concatenate([filling, bits]), bitorder="little")
    word = zlib.crc32(packed.data)
    if frames % 2 == 0:
        # CRC-32 is affine: crc(a) ^ crc(b) = crc(a ^ b) ^ crc(zeros).
        word ^= _crc_of_zeros(len(packed))
    check_bytes = np.frombuffer(word.to_bytes(4, "little"), np.uint8)
    return to_symbols(np.unpackbits(check_bytes, bitorder="little"), bits_per_symbol)


@cache
def _crc_of_zeros(count: int) -> int:
    return zlib.crc32(bytes(count))
