"""Turns packets into what goes on the air: pilots, modulated symbols and a header."""

from collections.abc import Sequence

from wplnc_sim.engine.signals import Header
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.netcode.functions import XOR
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Samples, Symbols


class Framer:
    """One node's. `hops` are those in which the schedule has it send."""

    def __init__(
        self, node: str, layout: FrameFormat, hnc: HncMap, pilot_row: int, hops: Sequence[Hop]
    ) -> None:
        self._layout = layout
        self._hnc = hnc
        self._pilot_row = pilot_row
        self._pilot_rows: dict[tuple[str, str], int] = {}
        self._positions: dict[tuple[str, str], int] = {}
        for hop in hops:
            for position, flow in enumerate(hop.sent_by(node)):
                self._pilot_rows[flow] = hop.pilot_rows[node]
                self._positions[flow] = position

    def packet(self, symbols: Symbols, frames: Sequence[FrameId]) -> Packet:
        """From a behaviour's own symbols. Two frames are under this node's map, and more XORed."""
        checked = self._layout.checked(symbols)
        if not all(type(frame) is FrameId for frame in frames):
            raise TypeError("send_frame takes a list of frame ids, such as [frame.id]")
        # A map need not be symmetric, and its rows are the first flow's symbols.
        ordered = tuple(sorted(frames, key=lambda frame: self._positions.get(frame[:2], 0)))
        return Packet(ordered, checked, self._hnc if len(ordered) == 2 else XOR)

    def frame(self, packet: Packet, pilot_row: int | None) -> tuple[Samples, Header]:
        """The (train, length) samples, and the header."""
        if pilot_row is None:
            flow = packet.frames[0][:2] if packet.frames else ("", "")
            pilot_row = self._pilot_rows.get(flow, self._pilot_row)
        function = packet.function
        samples = function.modulate(packet.symbols, self._layout, pilot_row)
        return samples, Header(packet.frames, pilot_row, function.announced)
