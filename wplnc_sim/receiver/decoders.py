"""The last stage: from what a detector makes of the samples to the symbols that nodes handle."""

from abc import ABC, abstractmethod

import numpy as np

from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.detectors.base import (
    Block,
    Blocks,
    Detector,
    checked_log_probs,
    gives_pair_probabilities,
)
from wplnc_sim.phy.checksum import to_bits
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.scatter import at_least_as_noisy_as_seen
from wplnc_sim.tools.arrays import Symbols

# What a decision with no soft output is taken to be worth: it is wrong once in twenty times.
_HARD_LLR = 3.0


class Decoder(ABC):
    def __init__(self, layout: CodedFormat) -> None:
        self._layout = layout

    def decode(self, detector: Detector, blocks: Blocks, decided: Symbols) -> Symbols:
        """(train, bits): each frame's bits, or the XOR of its senders'. `decided` is the labels."""
        frames = []
        for row, labels in enumerate(decided):
            block = blocks.block(row)
            if block.channel is not None:
                points = detector.alphabet.points
                channel = at_least_as_noisy_as_seen(block.channel, block.samples, points)
                block = block._replace(channel=channel)
            frames.append(self._decode_frame(detector, block, labels))
        return np.array(frames)

    @abstractmethod
    def _decode_frame(self, detector: Detector, block: Block, labels: Symbols) -> Symbols: ...


class HardDecoder(Decoder):
    """For a detector with no soft output."""

    def _decode_frame(self, detector: Detector, block: Block, labels: Symbols) -> Symbols:
        bits = to_bits(labels, self._layout.air.width)
        return self._layout.decode(_HARD_LLR * (1.0 - 2.0 * bits))


class SeparateDecoder(Decoder):
    """Decodes the XOR of the codewords, from the LLR of each of its bits."""

    def _decode_frame(self, detector: Detector, block: Block, labels: Symbols) -> Symbols:
        return self._layout.decode(detector.llrs(block))


class JointDecoder(Decoder):
    """Decodes two senders' codewords together, and then takes the XOR."""

    def _decode_frame(self, detector: Detector, block: Block, labels: Symbols) -> Symbols:
        return self._layout.decode_pairs(checked_log_probs(detector, block), detector.alphabet)


def decoder_for(layout: FrameFormat, detector: Detector, may_be_joint: bool) -> Decoder | None:
    """The best that this code and detector allow. None if there is no code."""
    if not isinstance(layout, CodedFormat):
        return None
    if not gives_pair_probabilities(type(detector)):
        return HardDecoder(layout)
    if may_be_joint and len(detector.alphabet.shape) == 2 and layout.code.decodes_pairs:
        return JointDecoder(layout)
    return SeparateDecoder(layout)
