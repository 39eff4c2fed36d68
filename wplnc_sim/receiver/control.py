"""Receives a node's neighbours' control frames."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from wplnc_sim.channel.air_interface import AirInterface
from wplnc_sim.channel.signals import Reception
from wplnc_sim.netcode.control import ControlFrame
from wplnc_sim.netcode.fields import NO_FIELDS, Fields, decoded
from wplnc_sim.receiver.assembly import Assembler, Detection
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.tools.arrays import Symbols


class ControlReceiver:
    """Detects with `map`, unscored. `pilot_rows` has every neighbour."""

    def __init__(
        self, assembler: Assembler, air: AirInterface, pilot_rows: Mapping[str, int]
    ) -> None:
        self.on_check: Callable[[Reception, str, bool], None] | None = None
        """Is told whether a sender's control frame has passed its check. Nothing comes back."""
        self._assembler = assembler
        self._air = air
        self._pilot_rows = pilot_rows
        self._receivers: dict[ControlFrame, Receiver] = {}

    def receiver(self, control: ControlFrame) -> Receiver:
        if control not in self._receivers:
            rows = {control.sender: self._pilot_rows[control.sender]}
            assembler = self._assembler
            points = control.layout.constellation
            if points is not self._air.formats[control.sender].constellation:
                assembler = assembler.remodulated(points)
            bounds = assembler.bounds([control.sender])
            receiver = assembler.receiver(rows, control.layout, bounds, Detection(), None)
            self._receivers[control] = receiver
        return self._receivers[control]

    def value(self, heard: Reception, control: ControlFrame) -> int | None:
        """Returns what a control frame of a known format says, or None if it fails its CRC."""
        value = control.value(self.receiver(control).detect(heard))
        self._note_check(heard, control.sender, value is not None)
        return value

    def wrong_rows(self, heard: Reception, control: ControlFrame, expected: Symbols) -> list[int]:
        """Returns the rows in which a control frame is not detected as just these symbols."""
        detected = self.receiver(control).packet(heard).symbols
        is_same = detected.tobytes() == expected.tobytes()
        self._note_check(heard, control.sender, is_same)
        return [] if is_same else np.flatnonzero((detected != expected).any(axis=1)).tolist()

    def data(self, heard: Reception, sender: str | None) -> bytes | None:
        """Returns the bytes of the first control frame that passes its CRC."""
        for name in self._senders(sender):
            candidates = self._candidates(heard, name)
            for control in candidates:
                if (value := control.value(self.receiver(control).detect(heard))) is not None:
                    self._note_check(heard, name, True)
                    return value.to_bytes(control.layout.payload_bits // 8)
            if candidates:
                self._note_check(heard, name, False)
        return None

    def _note_check(self, heard: Reception, sender: str, passed: bool) -> None:
        if self.on_check is not None:
            self.on_check(heard, sender, passed)

    def fields(self, heard: Reception, sender: str | None) -> Fields:
        """Returns those of a header; or under random access, of a control frame after the frame."""
        if self._air.addressing is None:
            headers = map(heard.headers.get, self._senders(sender))
            found = [each.fields for each in headers if each and each.fields]
            if len(found) > 1:
                raise ValueError("several senders' headers have fields; name the sender to read")
            return found[0] if found else NO_FIELDS
        data = self.data(heard.after(self._air.frame_format.length), sender)
        return NO_FIELDS if data is None else decoded(data)

    def _senders(self, sender: str | None) -> Iterable[str]:
        if sender is not None and sender not in self._pilot_rows:
            raise ValueError(f"{sender!r} is not a neighbour of this node")
        return self._pilot_rows if sender is None else [sender]

    def _candidates(self, heard: Reception, sender: str) -> list[ControlFrame]:
        """Under random access no header tells, but the CRC covers the sender and the size."""
        if self._air.addressing is not None:
            return list(self._air.controls_lasting(sender, heard.train.shape[1]))
        header = heard.headers.get(sender)
        if header is None or header.control_bytes is None:
            return []
        return [self._air.control_named_by(sender, header)]
