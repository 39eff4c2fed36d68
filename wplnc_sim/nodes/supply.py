"""A flow's frames before they are sent: when they are offered, their queue, their content."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wplnc_sim.phy.checksum import to_bits, to_symbols
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Symbols

ENDLESS = 10**18


class Demand(NamedTuple):
    """What the scenario asks of one direction."""

    payload_bits: int
    frames: int
    arrivals: Iterator[int] | None
    """In symbols; None if a frame is always ready."""
    queue_frames: int
    file: Path | None
    planned_trip: int
    """The longest that the schedule takes to deliver a frame, and under ARQ to acknowledge it."""


class Supply:
    """Arrivals are taken in only when the source asks: nothing else can shorten its queue."""

    def __init__(self, demand: Demand, overflow: Callable[[int], None]) -> None:
        self.is_saturated = demand.arrivals is None
        self.left = demand.frames
        """Frames that are still to be offered."""
        self.queue: deque[int] = deque()
        self._arrivals, self._capacity, self._overflow = (
            demand.arrivals,
            demand.queue_frames,
            overflow,
        )
        self.upcoming = next(self._arrivals, math.inf) if self._arrivals else 0

    def admit(self, now: int) -> None:
        while self._arrivals is not None and self.left and self.upcoming <= now:
            if len(self.queue) < self._capacity:
                self.queue.append(int(self.upcoming))
            else:
                self._overflow(int(self.upcoming))
            self.left -= 1
            self.upcoming = next(self._arrivals, math.inf)
        self.left *= self.upcoming < math.inf


class FileTransfer:
    """A file cut into payloads, and put together again from those that arrive.

    It is scrambled on the way. Files are far from random, and two ends that sent the same one
    would show the relay only a few of the symbol pairs.
    """

    def __init__(self, path: Path, payload_bits: int, frame_format: FrameFormat) -> None:
        self.sent = path.read_bytes()
        self._bits, self._width = payload_bits, frame_format.width
        self.frames = -(-8 * len(self.sent) // payload_bits)
        self._pieces = np.zeros((self.frames, payload_bits), np.uint8)
        """A frame's scrambling bits once it is sent, and its content once it has arrived."""
        self._arrived = np.zeros((self.frames, 1), np.uint8)

    def payloads(self, random_payloads: Iterator[Symbols]) -> Iterator[Symbols]:
        bits = np.unpackbits(np.frombuffer(self.sent, np.uint8), count=self._pieces.size)
        for number, piece in enumerate(bits.reshape(self._pieces.shape)):
            scrambled = to_bits(next(random_payloads), self._width).copy()
            self._pieces[number] = scrambled[: self._bits]
            scrambled[: self._bits] ^= piece
            yield to_symbols(scrambled, self._width)

    def receive(self, number: int, symbols: Symbols) -> None:
        self._pieces[number] ^= to_bits(symbols, self._width)[: self._bits]
        self._arrived[number] = 1

    @property
    def received(self) -> bytes:
        """Zeros stand where a frame never arrived."""
        return np.packbits(self._pieces & self._arrived).tobytes()[: len(self.sent)]
