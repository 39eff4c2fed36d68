"""Control frames: acknowledgements, and any other message between neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wplnc_sim.netcode.functions import NetworkFunction
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.phy.checksum import from_number, name_digest, to_number
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.tools.arrays import Array, Samples, Symbols

MOST_CONTROL_BYTES = 2048


@dataclass(frozen=True, eq=False)
class ControlFrame(NetworkFunction):
    """One sender's short frame, which holds a whole number. Any CRC also covers who sent it.

    As a packet's function, it puts the packet on the air in its own format.
    """

    sender: str
    layout: TxFormat

    is_control = True

    def packet(self, value: int, acknowledges: tuple[FrameId, ...] = ()) -> Packet:
        layout = self.layout
        symbols = np.zeros((1, layout.payload_symbols), np.uint8)
        symbols[0, : layout.header.start] = from_number(value, layout.header.start, layout.width)
        if layout.has_crc:
            layout.crc.append(symbols)
            symbols ^= self._signature
        return Packet(acknowledges, symbols, self)

    def value(self, symbols: Symbols) -> int | None:
        """Returns what (n,) detected symbols say, or None if they fail the check."""
        layout = self.layout
        if layout.has_crc:
            symbols = symbols ^ self._signature
            if not layout.passes_crc(symbols):
                return None
        return to_number(symbols[: layout.header.start], layout.width)

    @cached_property
    def digest(self) -> int:
        """Of its sender's name."""
        return name_digest(self.sender)

    @cached_property
    def _signature(self) -> Symbols:
        return from_number(self.digest, self.layout.payload_symbols, self.layout.width)

    def modulate(self, symbols: Array, layout: TxFormat, pilot_row: int) -> Samples:
        return self.layout.modulate(symbols, pilot_row)

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        raise TypeError("a control frame combines no frames")
