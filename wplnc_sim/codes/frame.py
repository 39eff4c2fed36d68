"""A frame under a channel code. Nodes handle its bits; only the radio sees codewords."""

import copy

import numpy as np

from wplnc_sim.codes.base import Code
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.checksum import CRC_BITS, to_symbols
from wplnc_sim.phy.constellation import Constellation, constellation
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array, Samples, Symbols


class CodedFormat(FrameFormat):
    """Its "symbols" are bits: the payload, random padding to whole blocks, then any CRC."""

    def __init__(
        self, points: Constellation, payload_bits: int, pilots: int, has_crc: bool, code: Code
    ) -> None:
        self.code, self._blocks = code, -(-(payload_bits + has_crc * CRC_BITS) // code.k)
        super().__init__(
            constellation("bpsk"), self._blocks * code.k - has_crc * CRC_BITS, 0, has_crc
        )
        self.air = FrameFormat(points, self._blocks * code.n, pilots)
        self.constellation, self.payload_bits = points, payload_bits
        self.pilots, self.pilot_symbols, self.length = (
            pilots,
            self.air.pilot_symbols,
            self.air.length,
        )

    @property
    def code_rate(self) -> float:
        return self.payload_bits / self.air.payload_bits

    def with_points(self, constellation: Constellation) -> "CodedFormat":
        other = copy.copy(self)
        other.constellation, other.air = constellation, self.air.with_points(constellation)
        return other

    def on_air(self, payload: Symbols) -> Symbols:
        if payload.max() > 1:
            raise ValueError("under a code, a frame's symbols are bits")
        words = [self.code.encode(block) for block in payload.reshape(self._blocks, -1)]
        return to_symbols(np.concatenate(words), self.air.width)

    def modulate(self, payload: Symbols, pilot_row: int = 0) -> Samples:
        return self.air.modulate(self.on_air(payload), pilot_row)

    def decode(self, llrs: Array) -> Symbols:
        """From (symbols, bits) LLRs."""
        blocks = llrs.ravel()[: self.air.payload_bits].reshape(self._blocks, -1)
        return self.checked(
            np.concatenate([self.code.decode(each) for each in blocks]), "a code's output"
        )

    def decode_pairs(self, pair_log_probs: Array, alphabet: Alphabet) -> Symbols:
        """The XOR of two frames. Each bit's pair probabilities are summed out of its symbol's."""
        first, second = alphabet.symbols[:, :, None] >> np.arange(self.air.width - 1, -1, -1) & 1
        belongs = (2 * first + second)[:, :, None] == np.arange(4)
        chances = np.exp(pair_log_probs) @ belongs.reshape(alphabet.size, -1)
        blocks = chances.reshape(-1, 4)[: self.air.payload_bits].reshape(self._blocks, -1, 4)
        return self.checked(
            np.concatenate([self.code.decode_pairs(each) for each in blocks]), "a code's output"
        )
