"""A frame under a channel code. Nodes handle its bits; only the radio sees codewords."""

import copy
from typing import Self

import numpy as np

from wplnc_sim.codes.base import Code
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.checksum import CRC_BITS, to_symbols
from wplnc_sim.phy.constellation import Constellation, constellation
from wplnc_sim.phy.frame import FrameFormat, checked_symbols
from wplnc_sim.tools.arrays import Array, Samples, Symbols


class CodedFormat(FrameFormat):
    """Its "symbols" are bits: the payload, random padding to whole blocks, then any CRC."""

    def __init__(
        self, points: Constellation, payload_bits: int, pilots: int, has_crc: bool, code: Code
    ) -> None:
        check_bits = CRC_BITS if has_crc else 0
        self.code = code
        self._blocks = -(-(payload_bits + check_bits) // code.k)
        super().__init__(constellation("bpsk"), self._blocks * code.k - check_bits, 0, has_crc)
        self.air = FrameFormat(points, self._blocks * code.n, pilots)
        self.constellation = points
        self.payload_bits = payload_bits
        self.pilots = pilots
        self.length = self.air.length

    @property
    def code_rate(self) -> float:
        return self.payload_bits / self.air.payload_bits

    def with_points(self, constellation: Constellation) -> Self:
        other = copy.copy(self)
        other.constellation = constellation
        other.air = self.air.with_points(constellation)
        return other

    def pilot_points(self, row: int) -> Samples:
        return self.air.pilot_points(row)

    def on_air(self, payloads: Symbols) -> Symbols:
        blocks = payloads.reshape(-1, self.code.k)
        words = np.array([self.code.encode(block) for block in blocks]).reshape(len(payloads), -1)
        return np.array([to_symbols(bits, self.air.width) for bits in words])

    def modulate(self, payloads: Symbols, pilot_row: int = 0) -> Samples:
        return self.air.modulate(self.on_air(payloads), pilot_row)

    def decode(self, llrs: Array) -> Symbols:
        """One frame's bits, from its (symbols, bits) LLRs."""
        blocks = llrs.ravel()[: self.air.payload_bits].reshape(self._blocks, -1)
        return self._joined([self.code.decode(each) for each in blocks])

    def decode_pairs(self, pair_log_probs: Array, alphabet: Alphabet) -> Symbols:
        """The XOR of two frames. Each bit's pair probabilities are summed out of its symbol's."""
        first, second = alphabet.symbols[:, :, None] >> np.arange(self.air.width - 1, -1, -1) & 1
        belongs = (2 * first + second)[:, :, None] == np.arange(4)
        chances = np.exp(pair_log_probs) @ belongs.reshape(alphabet.size, -1)
        blocks = chances.reshape(-1, 4)[: self.air.payload_bits].reshape(self._blocks, -1, 4)
        return self._joined([self.code.decode_pairs(each) for each in blocks])

    def _joined(self, blocks: list[Symbols]) -> Symbols:
        return checked_symbols(np.concatenate(blocks), self.payload_symbols, 2, "a code's output")
