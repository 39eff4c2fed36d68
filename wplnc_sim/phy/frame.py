"""The layout of a frame on the air: pilots, then payload."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from wplnc_sim.phy.checksum import CRC_BITS, check_symbols
from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.phy.pilots import known_symbols
from wplnc_sim.tools.arrays import Samples, Symbols
from wplnc_sim.tools.jit import kernel

_SYMBOL, _SAMPLE = np.dtype(np.uint8), np.dtype(np.complex64)
_PAYLOAD_SYMBOLS_AT_ONCE = 2**15


class FrameFormat:
    def __init__(
        self, constellation: Constellation, payload_bits: int, pilots: int, has_crc: bool = False
    ) -> None:
        self.payload_bits = payload_bits
        self.pilots = pilots
        self.has_crc, self.width = has_crc, constellation.bits_per_symbol
        self._data_symbols = -(-payload_bits // self.width)
        self.payload_symbols = self._data_symbols + has_crc * -(-CRC_BITS // self.width)
        """All that follows the pilots, check symbols included."""
        self.scored_bits = self.payload_symbols * self.width if has_crc else payload_bits
        self.length = pilots + self.payload_symbols
        self.pilot_symbols = known_symbols(constellation, pilots)
        """(2, pilots): senders that transmit together use different rows."""
        self._padding_bits = self.payload_symbols * self.width - self.scored_bits
        self._shape, self._size = (self.payload_symbols,), constellation.size
        self._use(constellation)
        self.air = self
        """The frame as detectors see it. Under a code that is its codewords."""

    @property
    def code_rate(self) -> float:
        """Payload bits over the bits that are sent for them. A CRC is overhead; pilots are not."""
        return self.payload_bits / (self.payload_bits + self.has_crc * CRC_BITS)

    @property
    def es_over_eb_db(self) -> float:
        """Es/N0 less Eb/N0: the payload bits in a symbol, in decibels."""
        return 10 * math.log10(self.code_rate * self.air.width)

    def _use(self, constellation: Constellation) -> None:
        self.constellation = constellation
        self._points = constellation.points.astype(np.complex64)
        self._pilot_rows = list(self._points[self.pilot_symbols])

    def with_points(self, constellation: Constellation) -> "FrameFormat":
        """The same symbols and pilots, on other points of the same number."""
        other = copy.copy(self)
        other._use(constellation)
        other.air = other
        return other

    def with_labels(self, count: int) -> "FrameFormat":
        """For checking and counting a relay's decisions among up to `count` labels."""
        other = copy.copy(self)
        other._size = 1 << (count - 1).bit_length()
        return other

    def on_air(self, payload: Symbols) -> Symbols:
        return payload

    def random_payloads(self, rng: np.random.Generator) -> Iterator[Symbols]:
        frames = max(1, _PAYLOAD_SYMBOLS_AT_ONCE // self.payload_symbols)
        count, bits = frames * self.payload_symbols, self.width
        # Each random byte gives as many symbols as it holds.
        shifts = np.arange(0, 9 - bits, bits, dtype=np.uint8)[:, None]
        while True:
            raw = rng.bit_generator.random_raw(-(-count // (8 * len(shifts)))).view(np.uint8)
            symbols = (raw >> shifts) & np.uint8(self._size - 1)
            yield from symbols.ravel()[:count].reshape(frames, -1)

    def checked(self, symbols: Any, who: str = "a frame's symbols") -> Symbols:
        """A payload from users' code, as uint8. The kernels that read it check its range."""
        if (
            type(symbols) is np.ndarray
            and symbols.dtype is _SYMBOL
            and symbols.shape == self._shape
        ):
            return symbols
        array = np.asarray(symbols)
        if array.shape != self._shape or array.dtype.kind not in "iub":
            found = f"{array.dtype} of shape {array.shape}"
            raise ValueError(
                f"{who} must be integers or booleans of shape {self._shape}, not {found}"
            )
        if array.max() >= self._size or array.min() < 0:
            raise self._out_of_range(who)
        return array.astype(np.uint8)

    def _out_of_range(self, who: str = "a frame's symbols") -> ValueError:
        return ValueError(f"{who} must lie between 0 and {self._size - 1}")

    def modulate(self, payload: Symbols, pilot_row: int = 0) -> Samples:
        samples = np.empty(self.length, _SAMPLE)
        if _look_up(self._points, self._pilot_rows[pilot_row], payload, samples) >= self._size:
            raise self._out_of_range()
        return samples

    def with_crc(self, payload: Symbols) -> Symbols:
        """Puts the check symbols in place of the last ones."""
        payload[self._data_symbols :] = check_symbols(payload[: self._data_symbols], self.width)
        return payload

    def passes_crc(self, payload: Symbols, frames: int = 1) -> bool:
        """For one frame, or for the XOR of that many."""
        check = check_symbols(payload[: self._data_symbols], self.width, frames)
        return check.tobytes() == payload[self._data_symbols :].tobytes()

    def count_bit_errors(self, sent: Symbols, decoded: Symbols, bits: int) -> int:
        """Among the first `bits`."""
        if bits == self.scored_bits:
            _, errors, seen = _count_errors(sent, decoded, self._padding_bits)
        else:
            count = -(-bits // self.width)
            _, errors, seen = _count_errors(
                sent[:count], decoded[:count], count * self.width - bits
            )
        if seen >= self._size:
            raise self._out_of_range()
        return errors

    def count_errors(self, sent: Symbols, decoded: Symbols) -> tuple[int, int]:
        """Wrong symbols, and wrong payload bits: the last symbol's padding is not scored."""
        symbols, bits, seen = _count_errors(sent, decoded, self._padding_bits)
        if seen >= self._size:
            raise self._out_of_range()
        return symbols, bits


@kernel
def _look_up(points: Samples, pilots: Samples, payload: Symbols, samples: Samples) -> int:
    """Returns every bit that is set in any symbol."""
    for i in range(pilots.size):
        samples[i] = pilots[i]
    table, rest = points.view(np.uint64), samples[pilots.size :].view(np.uint64)
    count, mask = min(payload.size, rest.size), np.uint8(points.size - 1)
    # Choosing vectorises, and indexing does not.
    p0, p1, p2, p3 = table[0], table[1], table[2 & mask], table[3 & mask]
    if points.size == 2:
        for i in range(count):
            rest[i] = p1 if payload[i] else p0
    elif points.size == 4:
        for i in range(count):
            odd = payload[i] & 1
            rest[i] = (p3 if odd else p2) if payload[i] & 2 else (p1 if odd else p0)
    else:
        for i in range(count):
            rest[i] = table[payload[i] & mask]
    seen = np.uint8(0)
    for i in range(count):
        seen = np.uint8(seen | payload[i])
    return int(seen)


@kernel
def _count_errors(sent: Symbols, decoded: Symbols, padding_bits: int) -> tuple[int, int, int]:
    """Also returns every bit that is wrong in any symbol."""
    seen = np.uint8(0)
    for i in range(sent.size):
        seen = np.uint8(seen | (sent[i] ^ decoded[i]))
    symbols = bits = 0
    if seen:
        symbols = bits = _count_differences(sent, decoded, 255)
    if seen > 1:
        bits = 0
        for bit in range(8):
            bits += _count_differences(sent, decoded, 1 << bit) if seen >> bit & 1 else 0
    for bit in range(padding_bits):
        bits -= (sent[-1] ^ decoded[-1]) >> bit & 1
    return symbols, bits, int(seen)


@kernel
def _count_differences(sent: Symbols, decoded: Symbols, mask: int) -> int:
    total = 0
    # In stretches, so that the count fits 16 bits and a vector holds many of them.
    for start in range(0, sent.size, 2**15):
        ours, theirs, count = sent[start : start + 2**15], decoded[start:], np.uint16(0)
        for i in range(ours.size):
            count = np.uint16(count + (np.uint8((ours[i] ^ theirs[i]) & mask) != 0))
        total += int(count)
    return total
