"""A flow's frames before they are sent: when they are offered, their queue, their content."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wplnc_sim.arrays import Symbols
from wplnc_sim.phy.checksum import to_bits, to_symbols
from wplnc_sim.phy.frame import FrameFormat

ENDLESS = 10**18


class Demand(NamedTuple):
    """What the scenario asks of one direction."""

    payload_bits: int
    frames: int
    arrivals: Iterator[int] | None
    """In symbols; None if a frame is always ready."""
    queue_frames: int
    file: Path | None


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
    """A file cut into payloads, and put together again from those that arrive."""

    def __init__(self, path: Path, payload_bits: int, frame_format: FrameFormat) -> None:
        self.sent = path.read_bytes()
        self._bits, self._width = payload_bits, frame_format.width
        self.frames = -(-8 * len(self.sent) // payload_bits)
        self._received = np.zeros((self.frames, payload_bits), np.uint8)

    def payloads(self, padding: Iterator[Symbols]) -> Iterator[Symbols]:
        bits = np.unpackbits(np.frombuffer(self.sent, np.uint8))
        for start, symbols in zip(range(0, len(bits), self._bits), padding, strict=False):
            filled, piece = to_bits(symbols, self._width).copy(), bits[start : start + self._bits]
            filled[: len(piece)] = piece
            yield to_symbols(filled, self._width)

    def receive(self, number: int, symbols: Symbols) -> None:
        self._received[number] = to_bits(symbols, self._width)[: self._bits]

    @property
    def received(self) -> bytes:
        """Zeros stand where a frame never arrived."""
        return np.packbits(self._received).tobytes()[: len(self.sent)]
