"""Turns packets into what goes on the air: pilots, modulated symbols and a header."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor
from typing import Any

import numpy as np

from wplnc_sim.channel.air_interface import AirInterface
from wplnc_sim.channel.radio import Radio
from wplnc_sim.channel.signals import Header, Transmission
from wplnc_sim.netcode.analog import Amplification
from wplnc_sim.netcode.control import MOST_CONTROL_BYTES, ControlFrame
from wplnc_sim.netcode.fields import decoded
from wplnc_sim.netcode.functions import XOR, Xor
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.netcode.packet import FrameId, Packet, xor_of_frames
from wplnc_sim.netcode.rows import Rows
from wplnc_sim.nodes.reporter import Reporter
from wplnc_sim.phy.constellation import Constellation, constellation
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.planner.hops import Hop
from wplnc_sim.tools.arrays import Array, Samples, Symbols


class Framer:
    """One node's. `hops` are those in which the schedule has it send."""

    def __init__(
        self, radio: Radio, air: AirInterface, hops: Sequence[Hop], reporter: Reporter
    ) -> None:
        node = radio.name
        self.on_sent: Callable[[Packet, int], None] | None = None
        """Is told of each packet of frames, for ARQ."""
        self._radio = radio
        self._reporter = reporter
        self._layout = air.formats[node]
        self._has_empty_subcarriers = (
            self._layout.ofdm is not None and self._layout.ofdm.used is not None
        )
        """Those cost no energy."""
        self._addressing = air.addressing
        self._air = air
        self._pilot_row = air.pilot_rows[node]
        self._pilot_rows: dict[tuple[str, str], int] = {}
        self._positions: dict[tuple[str, str], int] = {}
        for hop in hops:
            for position, flow in enumerate(hop.sent_by(node)):
                self._pilot_rows[flow] = hop.pilot_rows[node]
                self._positions[flow] = position

    def packet(self, symbols: Symbols, frames: Sequence[FrameId]) -> Packet:
        """From a behaviour's own symbols. Two frames are under this node's map, and more XORed."""
        if not all(type(frame) is FrameId for frame in frames):
            raise TypeError("frames are named by their ids, such as frame.id")
        # A map need not be symmetric, and its rows are the first flow's symbols.
        ordered = tuple(sorted(frames, key=lambda frame: self._positions.get(frame[:2], 0)))
        function = self._function_for(ordered)
        checked = self._air.format_of(self._radio.name, ordered, function).checked(symbols)
        return Packet(ordered, checked, function)

    def _function_for(self, frames: tuple[FrameId, ...]) -> Xor | HncMap | Rows:
        air = self._air
        if len(frames) != 2:
            return air.xor_of(frames)
        if not air.planes:
            return air.maps[self._radio.name]
        sources = [frame.source for frame in frames]
        return air.map_of(self._radio.name, sources) if sources[0] != sources[1] else XOR

    def combine(self, packets: Sequence[Packet], flows: Sequence[tuple[str, str]]) -> Packet:
        if len(packets) == 2 and packets[0].is_plain and packets[1].is_plain:
            first, second = packets
            if flows and second.frames[0][:2] == flows[0]:
                first, second = second, first
            if first.frames != second.frames:
                frames = first.frames + second.frames
                function = self._function_for(frames)
                return Packet(frames, function.combine(first.symbols, second.symbols), function)
        frames = xor_of_frames(packet.frames for packet in packets)
        layouts = [
            self._air.format_of(self._radio.name, packet.frames, packet.function)
            for packet in packets
        ]
        # Their first planes lie on each other.
        widest = max(layout.width for layout in layouts)
        parts = [
            each.symbols << widest - own.width for each, own in zip(packets, layouts, strict=True)
        ]
        function = self._air.xor_of(frames)
        width = self._air.format_of(self._radio.name, frames, function).width
        return Packet(frames, reduce(xor, parts) >> max(widest - width, 0), function)

    def usual_pilot_row(self, packet: Packet) -> int:
        """The one that this node's listeners expect for these frames."""
        flow = packet.frames[0][:2] if packet.frames else ("", "")
        return self._pilot_rows.get(flow, self._pilot_row)

    def transmit(
        self,
        packet: Packet,
        pilot_row: int,
        now: int,
        gain: complex = 1,
        modulation: Constellation | None = None,
        fields: bytes = b"",
    ) -> None:
        """`fields` are encoded. Under random access they follow, in a control frame."""
        if packet.function.is_control:
            self.transmit_control(packet, pilot_row, now, gain)
            return
        if self._addressing is not None:
            packet = self._addressing.stamped(packet)
        frames, symbols, function, gaps = packet
        name = self._radio.name
        layout = self._layout
        if modulation is not None:
            layout = self._air.remodulated(modulation).format_of(name, frames, function)
        elif self._air.planes:
            layout = self._air.format_of(name, frames, function)
        self._reporter.sent(name, packet, now)
        header = Header(frames, pilot_row, function.announced)
        header.guard = layout.guard
        header.modulation = modulation
        header.gaps = gaps
        samples = function.modulate(symbols, layout, pilot_row)
        if type(function) is Amplification:
            # It already ends in the senders' tails.
            header.guard = layout.tail
            header.rate = function.rate
        elif layout.ofdm is not None:
            header.blocks = _blocks_of(layout, samples)
        if fields and self._addressing is None:
            header.fields = decoded(fields)
        elif fields:
            trailer = self.control_packet(fields)
            after = trailer.function.modulate(trailer.symbols, layout, pilot_row)
            samples = np.hstack([np.pad(samples, ((0, 0), (0, header.guard))), after])
        self._radio.send(
            now, samples, header, layout.pilots, self._has_empty_subcarriers, gain, fields
        )
        if self.on_sent is not None:
            self.on_sent(packet, now)

    def control_packet(self, data: bytes, points: Constellation | None = None) -> Packet:
        if not isinstance(data, bytes | bytearray | memoryview):
            kind = type(data).__name__
            raise TypeError(f"a control frame holds bytes, not {kind}; try json.dumps(x).encode()")
        data = bytes(data)
        return self.control(len(data), points).packet(int.from_bytes(data))

    def control(self, size: int, points: Constellation | None) -> ControlFrame:
        if not (isinstance(size, int | np.integer) and 0 <= size <= MOST_CONTROL_BYTES):
            raise ValueError(f"a control frame has 0 to {MOST_CONTROL_BYTES} bytes, not {size!r}")
        air = self._air if points is None else self._air.remodulated(points)
        return air.control(self._radio.name, int(size))

    def transmit_control(
        self,
        packet: Packet,
        pilot_row: int,
        now: int,
        gain: complex = 1,
        is_for_the_mac: bool = True,
    ) -> None:
        """A packet that names frames is their acknowledgement. Any other holds bytes."""
        samples, header = self._control_signal(packet, pilot_row, is_for_the_mac)
        if header.control:
            self._reporter.signalled(self._radio.name)
        self._radio.send(
            now, samples, header, self._layout.pilots, self._has_empty_subcarriers, gain
        )

    def rehearse(self, packet: Packet, pilot_row: int, start: int) -> tuple[Transmission, Array]:
        """Returns what `transmit_control` would put on the air, and each row's mean power."""
        samples, header = self._control_signal(packet, pilot_row, True)
        sent = Transmission(self._radio.name, start, start + samples.shape[1], samples, header)
        return sent, self._radio.amplify(sent, 1, self._has_empty_subcarriers)

    def _control_signal(
        self, packet: Packet, pilot_row: int, is_for_the_mac: bool
    ) -> tuple[Samples, Header]:
        control = packet.function
        assert type(control) is ControlFrame
        layout = control.layout
        header = Header((), pilot_row, guard=layout.tail, is_for_the_mac=is_for_the_mac)
        if packet.frames:
            header.acknowledges = packet.frames
        else:
            header.control = True
            header.control_bytes = layout.payload_bits // 8
            if layout.constellation is not self._layout.constellation:
                header.modulation = layout.constellation
        samples = layout.modulate(packet.symbols, pilot_row)
        header.blocks = _blocks_of(layout, samples) if layout.ofdm else None
        return samples, header

    def checked_modulation(self, modulation: Any) -> Constellation | None:
        """Returns the points that a behaviour has named, or None for the node's usual ones."""
        points: Constellation | None = modulation
        if isinstance(modulation, int):
            raise TypeError(f"a modulation is a name such as 'qpsk', or points, not {modulation}")
        if not isinstance(modulation, Constellation | None):
            points = constellation(modulation)
        if points is None or points is self._layout.constellation:
            return None
        if self._addressing is not None:
            raise ValueError(
                "random access needs one modulation: frames of two lengths have no XOR that passes "
                "a CRC; use the scheduled mac, under which a behaviour may also send at any time"
            )
        return points


def _blocks_of(layout: TxFormat, samples: Samples) -> slice:
    """Returns where a frame's OFDM blocks lie in its samples."""
    end = samples.shape[1]
    return slice(end - (layout.length - layout.guard - layout.pilots), end)
