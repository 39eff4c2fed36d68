"""What a transmission stands for."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from wplnc_sim.netcode.functions import XOR, NetworkFunction
from wplnc_sim.netcode.rows import Rows
from wplnc_sim.phy.checksum import PlaneCrcs
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.tools.arrays import Array

DROP_CAUSES = (
    "source_queue",
    "relay_queue",
    "relay_crc",
    "screened",
    "crc",
    "retry_limit",
    "not_heard",
)
"""Why a frame may never arrive."""

NO_GAPS: frozenset[int] = frozenset()


class FrameId(NamedTuple):
    """Names a frame by its `source`, its `destination` and its `number`.

    Each flow numbers its frames from 0.
    """

    source: str
    destination: str
    number: int

    def later(self, count: int) -> "FrameId":
        return FrameId(self.source, self.destination, self.number + count)


class Packet(NamedTuple):
    """Some frames, the symbols that combine them, and the function that combined them.

    A plain frame is a packet of one. Under a linear map a packet holds *rows*, which may give only
    some bits of a frame's symbols; `is_plain` tells. Nothing changes a packet, or its symbols, once
    it is made.

    `symbols` is (train, n). It has one row unless the packet stands for a *train*: the same slot of
    several exchanges in a row. Row k then holds, of each flow, the k-th frame after the one that
    `frames` names. The rows in `gaps` were dropped on the way, and mean nothing.

    >>> import numpy as np
    >>> a, b = FrameId("A", "B", 0), FrameId("B", "A", 0)
    >>> own = Packet((a,), np.array([[1, 1, 0]]))
    >>> heard = Packet((a, b), np.array([[0, 1, 1]]))
    >>> heard.without(own).symbols
    array([[1, 0, 1]])
    """

    frames: tuple[FrameId, ...]
    symbols: Array
    function: NetworkFunction = XOR
    gaps: frozenset[int] = NO_GAPS

    @property
    def is_plain(self) -> bool:
        """Whether it is one whole frame."""
        return len(self.frames) == 1 and type(self.function) is not Rows

    @property
    def can_be_checked(self) -> bool:
        """Whether its CRC follows from those of its frames, as that of an XOR does."""
        return self.function.is_xor or type(self.function) is Rows

    def without(self, known: "Packet") -> "Packet":
        """What is left of this packet once a part of it, which is `known`, has been taken out."""
        for frame in known.frames:
            if frame not in self.frames:
                raise ValueError(f"{frame} is no part of this packet; a Solver can combine the two")
        return self.minus(known)

    def minus(self, known: "Packet") -> "Packet":
        frames, symbols, function, gaps = self
        if type(function) is Rows:
            return self._rows_minus(function, known)
        # In a chain, a frame that was given up is still in the symbols, though no longer named.
        left: tuple[FrameId, ...] = ()
        position = 0
        for frame in frames:
            if frame not in known.frames:
                left += (frame,)
            elif left:
                position = 1
        symbols = function.solve(symbols, known.symbols, position)
        return Packet(left, symbols, function if len(left) > 1 else XOR, gaps)

    def intact_part(self, layout: TxFormat) -> "Packet | None":
        # A train gets gaps in place of the frames that are not wholly intact.
        frames, symbols, rows, gaps = self
        if not self.can_be_checked:
            return self
        crc = layout.crc
        if type(rows) is not Rows:
            failed = crc.failing_rows(symbols, len(frames))
        else:
            assert isinstance(crc, PlaneCrcs)
            by_plane = crc.failing_by_plane(symbols, [mask.bit_count() for mask in rows.masks])
            if len(symbols) == 1:
                return self._with_only(rows, [not each for each in by_plane])
            failed = [row for each in by_plane for row in each]
        if gaps.issuperset(failed):
            return self
        gaps = gaps.union(failed)
        return self._replace(gaps=gaps) if len(gaps) < len(symbols) else None

    def _with_only(self, rows: Rows, passes: Sequence[bool]) -> "Packet | None":
        if all(passes) or not any(passes):
            return self if passes[0] else None
        kept = Rows(rows.widths, tuple(compress(rows.masks, passes)))
        labels = rows.derived(self.symbols, kept.masks)
        assert labels is not None
        return packet_of_rows(self.frames, labels, kept)

    def _rows_minus(self, rows: Rows, known: "Packet") -> "Packet":
        if not known.is_plain:
            raise ValueError("only a whole frame can be taken out of rows; use a Solver")
        place = self.frames.index(known.frames[0])
        others = [each for each in range(len(self.frames)) if each != place]
        labels = self.symbols ^ rows.part_of(place, known.symbols)
        left = packet_of_rows([self.frames[k] for k in others], labels, rows.restricted(others))
        return left._replace(gaps=self.gaps)


def packet_of_rows(frames: Sequence[FrameId], labels: Array, rows: Rows) -> Packet:
    """Returns the simplest packet that says what these labels do. It is plain if it can be."""
    places, simplest, masks = rows.simplest()
    symbols = labels if masks == rows.masks else rows.derived(labels, masks)
    assert symbols is not None
    function = XOR if simplest.is_whole_xor else simplest
    return Packet(tuple(frames[place] for place in places), symbols, function)


def xor_of_frames(parts: Iterable[tuple[FrameId, ...]]) -> tuple[FrameId, ...]:
    """Returns the frames in the XOR of some packets. One that is in two of them cancels."""
    frames: dict[FrameId, None] = {}
    for part in parts:
        for frame in part:
            if frames.pop(frame, True):
                frames[frame] = None
    return tuple(frames)
