"""The layout of a frame on the air: pilots, then payload."""

import numpy as np

from wplnc_sim.arrays import Array, Samples, Symbols
from wplnc_sim.jit import kernel
from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.phy.pilots import known_symbols


class FrameFormat:
    def __init__(self, constellation: Constellation, payload_bits: int, pilots: int) -> None:
        self.constellation = constellation
        self.payload_bits = payload_bits
        self.pilots = pilots
        self.payload_symbols = -(-payload_bits // constellation.bits_per_symbol)
        self.length = pilots + self.payload_symbols
        self.pilot_symbols = known_symbols(constellation, pilots)
        """(2, pilots): senders that transmit together use different rows."""
        self._padding_bits = self.payload_symbols * constellation.bits_per_symbol - payload_bits
        self._pilot_rows = list(self.pilot_symbols)
        self._points = constellation.points.astype(np.complex64).view(np.uint64)
        self._symbol_mask = np.uint8(constellation.size - 1)

    def random_payload(self, rng: np.random.Generator) -> Symbols:
        words = rng.bit_generator.random_raw(-(-self.payload_symbols // 8))
        return words.view(np.uint8)[: self.payload_symbols] & self._symbol_mask

    def modulate(self, payload: Symbols, pilot_row: int = 0) -> Samples:
        samples = np.empty(self.pilots + len(payload), np.uint64)
        _look_up(self._points, self._pilot_rows[pilot_row], payload, samples)
        return samples.view(np.complex64)

    def count_errors(self, sent: Symbols, decoded: Symbols) -> tuple[int, int]:
        """Wrong symbols, and wrong payload bits: the last symbol's padding is not scored."""
        return _count_errors(sent, decoded, self._padding_bits)


@kernel
def _look_up(points: Array, pilots: Symbols, payload: Symbols, samples: Array) -> None:
    # Masked, so that no symbol can read past the table.
    mask = np.uint8(points.size - 1)
    for i in range(pilots.size):
        samples[i] = points[pilots[i]]
    rest = samples[pilots.size :]
    for i in range(payload.size):
        rest[i] = points[payload[i] & mask]


@kernel
def _count_errors(sent: Symbols, decoded: Symbols, padding_bits: int) -> tuple[int, int]:
    symbols = np.int32(0)
    bits = np.int32(0)
    for i in range(sent.size):
        wrong = np.uint8(sent[i] ^ decoded[i])
        symbols = np.int32(symbols + (wrong != 0))
        twos = np.uint8(wrong - ((wrong >> 1) & 0x55))
        fours = np.uint8((twos & 0x33) + ((twos >> 2) & 0x33))
        bits = np.int32(bits + np.uint8((fours + (fours >> 4)) & 0x0F))
    for bit in range(padding_bits):
        bits = np.int32(bits - (((sent[-1] ^ decoded[-1]) >> bit) & 1))
    return int(symbols), int(bits)
