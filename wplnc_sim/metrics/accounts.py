"""What the ledger keeps about one flow, and about each of its frames."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from wplnc_sim.metrics.scores import FrameScore, Level, Timing
from wplnc_sim.netcode.packet import FrameId
from wplnc_sim.phy.checksum import to_bits
from wplnc_sim.phy.payloads import cut_into_frames
from wplnc_sim.tools.arrays import Symbols


class ReceivedFile:
    """A file as its destination has it. Zeros stand where a frame never arrived."""

    def __init__(self, content: bytes, payload_bits: int, width: int) -> None:
        self.sent = content
        self._pieces = cut_into_frames(content, payload_bits)
        self._arrived = np.zeros((len(self._pieces), 1), np.uint8)
        self._width = width

    def add(self, number: int, differences: Symbols) -> None:
        """Frames from that number on have arrived, with these symbols XORed in by errors."""
        for place, row in enumerate(differences, number):
            self._pieces[place] ^= to_bits(row, self._width)[: self._pieces.shape[1]]
            self._arrived[place] = 1

    @property
    def received(self) -> bytes:
        return np.packbits(self._pieces & self._arrived).tobytes()[: len(self.sent)]


class FlowAccount:
    def __init__(
        self,
        payload_bits: int,
        planned_trip: int,
        file: ReceivedFile | None,
        timing: Timing,
        also_for: tuple[str, ...],
    ) -> None:
        self.payload_bits = payload_bits
        self.file = file
        self.also_for = also_for
        """Further destinations, whose frames are the same and go on the air only as the first's."""
        self.score = FrameScore(timing)
        self.queue = Level(timing)
        """At its source."""
        self.retransmissions = 0
        self.duplicates = 0
        self.longest_trip = planned_trip
        """From a frame's first transmission to its delivery."""
        self.recent: deque[Entry] = deque()
        """The frames within the horizon, oldest first."""

    def in_flight(self) -> list["Entry"]:
        return [entry for entry in self.recent if entry.is_in_flight]


@dataclass(slots=True, eq=False)
class Entry:
    """A frame, or a train of them. The times are those of the first."""

    account: FlowAccount
    frame: FrameId
    payload: Symbols
    """(train, symbols), as sent."""
    offered: int
    first_sent: int | None = None
    last_sent: int | None = None
    is_in_flight: bool = True
    is_delivered: bool = False
    is_given_up: bool = False
    """By a sender under random access. It is lost only if it is not solved later."""
