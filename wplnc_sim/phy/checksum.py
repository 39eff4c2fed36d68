"""CRC-32 over a frame's symbols."""

import zlib
from functools import cache

import numpy as np

from wplnc_sim.arrays import Array, Symbols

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

    CRC-32 is affine: crc(a ^ b) = crc(a) ^ crc(b) ^ crc(zeros).
    """
    packed = np.packbits(to_bits(data, bits_per_symbol))
    word = zlib.crc32(packed.data) ^ (0 if frames % 2 else _crc_of_zeros(len(packed)))
    return word_symbols(word, bits_per_symbol)


@cache
def _crc_of_zeros(count: int) -> int:
    return zlib.crc32(bytes(count))
