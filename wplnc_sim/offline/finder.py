"""Finds a scenario's frames in a capture that was made elsewhere.

The scenario's own run says which frames the node gets, and what they hold. Each is looked for right
after the one before, then where the schedule puts it, and then anywhere near. One that is too weak
to be found still counts if its neighbours leave exactly its room.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.experiment.tap import Heard
from wplnc_sim.offline.capture import Capture
from wplnc_sim.offline.matching import Evidence, Pattern
from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.errors import InputError

LONGEST_LEAD_IN = 2**24
"""Samples before the first frame."""
LONGEST_GAP = 2**16
"""Samples between two frames, beyond what the schedule has there."""
_MOST_MISSED_IN_A_ROW = 16
# The very first may have faded.
_FRAMES_SOUGHT_FAR = 3
_FRAMES_WEIGHED = 4
_LEAST_SHARE_AT_THE_END = 0.1


class FrameFinder:
    def __init__(self, capture: Capture, air: AirInterface) -> None:
        self.frames_not_found = 0
        """Between the first and the last that were."""
        self.end = 0
        """Of the last frame that was found."""
        self._capture = capture
        self._air = air
        self._evidence: list[Evidence] = []
        self._latest: tuple[Heard, int] | None = None
        """That frame, with its position."""

    def find(self, expected: Iterable[Heard]) -> Iterator[Heard]:
        """Those of the run's frames and training that are there, with the capture's samples."""
        training: list[Heard] = []
        missed: list[Heard] = []
        for heard in expected:
            if heard.is_training:
                training.append(heard)
            elif (position := self._position_of(heard, missed)) is None:
                missed.append(heard)
                is_lost = sum(each.sent is not None for each in missed) > _MOST_MISSED_IN_A_ROW
                if is_lost or self._capture.count - self.end < _length(heard):
                    break
            else:
                if self._latest is None:
                    yield from self._training_before(position, training)
                yield from self._between(missed, heard, position)
                found = self._taken(heard, position)
                self._weigh(found)
                yield found
                self._latest = (heard, position)
                self.end = position + _length(heard)
                missed = []
        if self._latest is None:
            raise self._mismatch(missed)
        self._check_the_evidence()
        if missed:
            self._check_is_not_cut_off(missed[0])

    def _weigh(self, found: Heard) -> None:
        """Frames of another format may begin with the same payload."""
        if len(self._evidence) < _FRAMES_WEIGHED:
            pilots = self._air.frame_format.pilots
            self._evidence.append(Evidence.of(found.samples[0], self._points(found), pilots))
            if len(self._evidence) == _FRAMES_WEIGHED:
                self._check_the_evidence()

    def _check_the_evidence(self) -> None:
        total = Evidence(*np.sum(self._evidence, axis=0))
        if total.for_pilots < 0:
            problem = "not its pilots before them; check frame.pilots and the modulation"
        elif total.at_the_end < _LEAST_SHARE_AT_THE_END * total.at_the_start:
            problem = "they end too soon; check frame.payload_bits"
        else:
            return
        raise self._capture.refusal(f"has this scenario's payloads, but {problem}")

    def _points(self, heard: Heard) -> Array:
        return sent_points(heard, _length(heard), self._air)

    def _pattern(self, heard: Heard) -> Pattern:
        return Pattern(self._points(heard), self._air.frame_format.pilots)

    def _usual_positions(self, frames: list[Heard]) -> list[list[int]]:
        """Of the frames after the latest: if they lie back to back, and if as on the air."""
        if self._latest is None:
            return []
        latest, position = self._latest
        packed = list(accumulate(map(_length, frames[:-1]), initial=self.end))
        return [packed, [position + each.start - latest.start for each in frames]]

    def _position_of(self, heard: Heard, missed: list[Heard]) -> int | None:
        if heard.sent is None:
            return None
        pattern = self._pattern(heard)
        usual = [positions[-1] for positions in self._usual_positions([*missed, heard])]
        for position in usual:
            if pattern.is_at(self._capture, position):
                return position
        is_an_early_one = sum(each.sent is not None for each in missed) < _FRAMES_SOUGHT_FAR
        reach = LONGEST_LEAD_IN if is_an_early_one and not usual else LONGEST_GAP
        return pattern.search(self._capture, self.end, max(usual, default=0) + reach)

    def _between(self, missed: list[Heard], following: Heard, position: int) -> Iterator[Heard]:
        for *positions, last in self._usual_positions([*missed, following]) if missed else ():
            if last == position:
                yield from map(self._taken, missed, positions)
                return
        self.frames_not_found += len(missed)

    def _training_before(self, position: int, turns: list[Heard]) -> Iterator[Heard]:
        for turn in turns:
            found = self._pattern(turn).search(self._capture, 0, position - _length(turn))
            if found is not None:
                yield self._taken(turn, found)

    def _taken(self, heard: Heard, position: int) -> Heard:
        if position + _length(heard) > self._capture.count:
            raise self._cut_off(position)
        return replace(heard, samples=self._capture.read(position, _length(heard)))

    def _check_is_not_cut_off(self, following: Heard) -> None:
        for (position,) in self._usual_positions([following]):
            left = self._capture.count - position
            is_short = following.sent is not None and 0 < left < _length(following)
            if is_short and Pattern(self._points(following)[:, :left], 0).is_at(
                self._capture, position
            ):
                raise self._cut_off(position)

    def _cut_off(self, position: int) -> InputError:
        return self._capture.refusal(
            f"is cut off within the frame that begins at sample {position:,}; end it between two "
            "frames, or send no more than it holds with --set stop.frames=N"
        )

    def _mismatch(self, missed: list[Heard]) -> InputError:
        capture = self._capture
        first = next((each for each in missed if each.sent is not None), None)
        if first is None:
            return capture.refusal("in this scenario the node detects no frames to look for")
        if capture.count < _length(first):
            problem = f"it has {capture.count:,} samples, and one frame has {_length(first):,}"
            return capture.refusal(f"is cut off: {problem}")
        pilots = self._points(first)[:, : self._air.frame_format.pilots]
        if pilots.size and Pattern(pilots, 0).search(capture, 0, LONGEST_LEAD_IN) is not None:
            return capture.refusal(
                "has this scenario's pilots, but not its first payloads; check the seed, the frame "
                "and the code, and that the capture begins before the first frame"
            )
        kind = "32-bit floats, " if capture.is_raw else ""
        return capture.refusal(
            "holds neither the pilots nor the payloads of this scenario; check the modulation and "
            f"the node, and that it has {kind}one sample a symbol, with I before Q"
        )


def sent_points(heard: Heard, symbols: int, air: AirInterface) -> Array:
    """(senders, n): as they went on the air. `symbols` is the length of a training turn."""
    layout = air.frame_format
    known = symbols if heard.is_training else layout.pilots
    rows = []
    for place, (sender, row) in enumerate(heard.pilot_rows.items()):
        sent = [layout.known_symbols(row, known), *(heard.sent or ())[place : place + 1]]
        rows.append(air.formats[sender].constellation.points[np.concatenate(sent)])
    return np.array(rows)


def _length(heard: Heard) -> int:
    return int(heard.samples.shape[1])
