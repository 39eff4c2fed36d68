"""Carries acknowledgements back hop by hop, in short slots, whatever a node's behaviour.

One is pilots and 32 bits, and is lost if any bit is wrong. The bits stand for a check of its
frames' numbers, and look as random as one. But they follow from the sender and the exchange, so
whether an acknowledgement gets through does not depend on which frames it is for.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np

from wplnc_sim.channel.radio import Medium, Radio
from wplnc_sim.channel.signals import Reception
from wplnc_sim.link.base import ControlOutlet, Inlet, Outlet, Transmit
from wplnc_sim.netcode.addressing import Ends
from wplnc_sim.netcode.control import ControlFrame
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.planner.rules import Listening, Sending
from wplnc_sim.receiver.control import ControlReceiver
from wplnc_sim.tools.arrays import Symbols

Frames = tuple[FrameId, ...]

# Then they repeat. It is a prime, so that no rhythm of the traffic meets only a few of them.
_WORDS = 1021


class Acknowledgements:
    """One node's. To the MAC it is a forwarder, whose packets name the frames acknowledged."""

    def __init__(
        self,
        medium: Medium,
        radio: Radio,
        formats: Mapping[str, ControlFrame],
        receiver: ControlReceiver,
        transmit: Transmit,
    ) -> None:
        self.sending_until = 0
        self.settle: Callable[[FrameId], None] = lambda frame: None
        """Is told of each of this node's own frames that is acknowledged."""
        self._medium = medium
        self._radio = radio
        self._formats = formats
        self._receiver = receiver
        self._transmit = transmit
        self._waiting: dict[Ends, Frames] = {}
        self._outlets: dict[Ends, ControlOutlet] = {}
        self._ask: dict[Ends, Callable[[], None]] = {}
        """By flow: asks for its next slot from here."""

    def inlet(self, rule: Listening) -> Inlet:
        return partial(self._hear, rule.senders[0])

    def outlet(self, rule: Sending, wake: Callable[[], None]) -> Outlet:
        (flow,) = rule.flows
        outlet = self._outlets[flow] = ControlOutlet(partial(self._release, flow), wake)
        self._ask[flow] = outlet.ask
        return outlet

    def hand_over(self, flow: Ends, ask: Callable[[], None]) -> None:
        """Asks someone else than the MAC for a flow's slots from now on, who is to `pop` them."""
        self._outlets[flow].withdraw()
        self._ask[flow] = ask
        if flow in self._waiting:
            ask()

    def pop(self, flow: Ends) -> Frames:
        """Returns the frames that are waiting to be acknowledged, and forgets them."""
        return self._waiting.pop(flow)

    def take(self, frames: Frames) -> None:
        """Passes on the news that these frames of one flow have arrived, or ends it here."""
        flow = frames[0][:2]
        if flow[0] == self._radio.name:
            for frame in frames:
                self.settle(frame)
        elif flow in self._waiting:
            self._waiting[flow] += frames
        else:
            self._waiting[flow] = frames
            self._ask[flow]()

    def packet(self, frames: Frames, start: int, exchanges: int = 1) -> Packet:
        """Returns what it sends at that time, and at the same time of the following exchanges."""
        control = self._formats[self._radio.name]
        return Packet(frames, self._symbols(control, start, exchanges), control)

    def transmit(self, packet: Packet, pilot_row: int, now: int) -> None:
        self._transmit(packet, pilot_row, now)
        self.sending_until = self._radio.sending_until

    def lost_in(self, heard: Reception, sender: str) -> list[int]:
        """Returns the rows of a reception in which it does not find that node's acknowledgement."""
        control = self._formats[sender]
        expected = self._symbols(control, heard.start, len(heard.train))
        return self._receiver.wrong_rows(heard, control, expected)

    def _hear(self, sender: str, heard: Reception) -> None:
        header = heard.headers.get(sender)
        if header is not None and header.acknowledges and not self.lost_in(heard, sender):
            self.take(header.acknowledges)

    def _release(self, flow: Ends) -> Packet | None:
        """If a behaviour has the radio just now, they wait for the next exchange."""
        now = self._medium.clock.now
        return None if now < self._radio.sending_until else self.packet(self.pop(flow), now)

    def _symbols(self, control: ControlFrame, start: int, exchanges: int) -> Symbols:
        words = _words(control.layout.payload_symbols, control.layout.width)
        first = (control.digest + start // self._medium.period) % _WORDS
        if first + exchanges <= _WORDS:
            return words[first : first + exchanges]
        return words.take(range(first, first + exchanges), axis=0, mode="wrap")


@cache
def _words(symbols: int, width: int) -> Symbols:
    return np.random.default_rng(0).integers(2**width, size=(_WORDS, symbols), dtype=np.uint8)
