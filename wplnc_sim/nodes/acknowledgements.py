"""Carries acknowledgements back hop by hop, in short slots, whatever a node's behaviour."""

import zlib
from collections.abc import Sequence

from wplnc_sim.engine.clock import Clock, Steps
from wplnc_sim.engine.radio import Radio
from wplnc_sim.engine.signals import Header, Reception
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.mac.planner.schedule import Schedule
from wplnc_sim.netcode.packet import FrameId
from wplnc_sim.nodes.arq import Arq
from wplnc_sim.phy.checksum import word_symbols
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.bank import ReceiverBank
from wplnc_sim.tools.arrays import Symbols


class Acknowledgements:
    """One is pilots and a 32-bit check of its frames' numbers, and is lost if any bit is wrong."""

    def __init__(
        self,
        arq: Arq,
        radio: Radio,
        clock: Clock,
        schedule: Schedule,
        layout: FrameFormat,
        bank: ReceiverBank,
    ) -> None:
        self.sending_until = 0
        self._arq = arq
        self._radio = radio
        self._clock = clock
        self._schedule = schedule
        self._layout = layout
        self._parts = schedule.ack_parts(radio.name)
        senders = {hop.senders[0] for _, hop in self._parts} - {radio.name}
        self._receivers = {sender: bank.for_acknowledgements(sender) for sender in senders}
        self._arriving: tuple[Hop, Reception] | None = None

    def run(self) -> Steps:
        clock = self._clock
        for start, hop in self._schedule.recurring(self._parts):
            if start > clock.now:
                yield clock.timeout(start - clock.now)
            if self._radio.name in hop.hears:
                self._arriving = (hop, self._radio.open(start, self._layout.length))
                yield clock.timeout(self._layout.length)
                self.catch_up(clock.now)
                continue
            if self._radio.name == hop.flows[0].destination:
                # A frame that ends on this tick reaches a listening behaviour two events later.
                yield clock.timeout(0)
                yield clock.timeout(0)
            self._send(hop, start)

    def catch_up(self, now: int) -> None:
        """Takes in one that has arrived by now. A source asks before it repeats a frame."""
        if self._arriving is None or now < self._arriving[1].start + self._layout.length:
            return
        hop, heard = self._arriving
        self._arriving = None
        self._radio.close(heard)
        (sender,) = hop.senders
        frames = heard.headers[sender].acknowledges if sender in heard.headers else ()
        if not frames:
            return
        word = self._receivers[sender].packet(heard).symbols
        if word.tobytes() != self._check_word(frames).tobytes():
            return
        (flow,) = hop.flows
        if flow.source == self._radio.name:
            for frame in frames:
                self._arq.settle(frame)
        else:
            self._arq.to_acknowledge[flow] += frames

    def _send(self, hop: Hop, now: int) -> None:
        """If the behaviour has the radio just now, they wait for the next exchange."""
        (flow,) = hop.flows
        if now < self._radio.sending_until or not self._arq.to_acknowledge.get(flow):
            return
        frames = tuple(self._arq.to_acknowledge.pop(flow))
        row = hop.pilot_rows[self._radio.name]
        samples = self._layout.modulate(self._check_word(frames), row)
        self._radio.send(now, samples, Header(pilot_row=row, acknowledges=frames))
        self.sending_until = self._radio.sending_until

    def _check_word(self, frames: Sequence[FrameId]) -> Symbols:
        word = zlib.crc32(repr([frame.number for frame in frames]).encode())
        return word_symbols(word, self._layout.width)[None]
