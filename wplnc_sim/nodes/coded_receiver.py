"""A receiver under a channel code: it gives a frame's bits, or the XOR of two frames' bits."""

from typing import Self

import numpy as np

from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.detectors.base import checked_log_probs, gives_pair_probabilities
from wplnc_sim.engine.signals import Reception
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.seat import Seat
from wplnc_sim.phy.checksum import to_bits
from wplnc_sim.phy.scatter import at_least_as_noisy_as_seen
from wplnc_sim.tools.arrays import Symbols

# What a decision with no soft output is taken to be worth: it is wrong once in twenty times.
_HARD_LLR = 3.0


class CodedReceiver(Receiver):
    _layout: CodedFormat

    def decoding(self, how: str | None) -> Self:
        self._is_joint = (
            how == "joint" and len(self.senders) == 2 and self._layout.code.decodes_pairs
        )
        return self

    def detect(self, heard: Reception) -> Symbols:
        if heard is not self._shown:
            self._show(heard)
            active = self.seats[0]
            self._decoded = self._decode(active)
            if self._layout is not self._world.ack_format:
                self._score(
                    heard, self._format.checked(active.detector.detect(active.block), active.whose)
                )
        return self._decoded.copy()

    def _decode(self, seat: Seat) -> Symbols:
        detector, block = seat.detector, seat.block
        if not gives_pair_probabilities(type(detector)):
            decided = self._format.checked(detector.detect(block), seat.whose)
            return self._layout.decode(
                _HARD_LLR * (1.0 - 2 * to_bits(decided, self._format.width).astype(np.int8))
            )
        if block.channel is not None and seat.csi != "pilots":
            channel = at_least_as_noisy_as_seen(block.channel, block.samples, self.alphabet.points)
            block = block._replace(channel=channel)
        if self._is_joint:
            return self._layout.decode_pairs(checked_log_probs(detector, block), self.alphabet)
        return self._layout.decode(detector.llrs(block))

    def _mark(self, heard: Reception, decided: Symbols, truth: Symbols) -> None:
        """`truth` is bits; the code is linear, so the XOR of two frames encodes to their XOR."""
        scorer, on_air = self._world.scorer, self._layout.on_air(truth)
        scorer.note_raw(
            self.node,
            self.senders,
            heard.start,
            self._format.count_errors(on_air, decided)[1],
            self._format.payload_bits,
        )
        if not self.scored:
            return
        super()._mark(heard, decided, on_air)
        for seat in self.seats:
            decoded = self._decoded if seat.name is None else self._decode(seat)
            errors = self._layout.count_bit_errors(truth, decoded, self._layout.payload_bits)
            scorer.note_decoded(self.node, seat.name, heard.start, errors)
