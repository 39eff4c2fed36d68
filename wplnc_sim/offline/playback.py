"""Runs a detector over a recording or a capture, and counts errors."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any

from wplnc_sim.channel.signals import SentGains
from wplnc_sim.detectors.specs import ModelBasedSpec
from wplnc_sim.metrics.detections import label_errors
from wplnc_sim.netcode.rows import Rows
from wplnc_sim.offline.capture import Files, open_capture
from wplnc_sim.offline.findings import Findings
from wplnc_sim.offline.receivers import DetectorLike, lone_bank, read_detector
from wplnc_sim.offline.recordings import Source, open_source
from wplnc_sim.scenario import Scenario
from wplnc_sim.simulate import Progress
from wplnc_sim.simulation.tap import Heard
from wplnc_sim.tools.errors import InputError, RunError, users_traceback
from wplnc_sim.tools.registry import Spec
from wplnc_sim.tools.scalars import spelling


class Playback:
    def __init__(self, source: Source, detector: Spec) -> None:
        self._source = source
        self._sent_gains = {name: SentGains() for name in source.scenario.nodes}
        self._findings = Findings()
        self._detector = detector
        self._frames = self._symbol_errors = self._bits = self._bit_errors = 0

    def play(self, progress: Progress | None) -> None:
        """Any training comes first."""
        source = self._source
        remaining = source.frames(progress)
        turns = []
        while (first := next(remaining, None)) is not None and first.is_training:
            turns.append(first)
        rows = [turn.pilot_rows for turn in turns]
        self._bank = lone_bank(
            source.scenario,
            source.plan,
            source.node,
            self._detector,
            rows,
            self._sent_gains,
            source.bounds,
        )
        for turn in turns:
            self._bank.take_training(source.reception(turn))
        for frame in chain([first] if first else [], remaining):
            try:
                self._detect(frame)
            except (InputError, RunError):
                raise
            except Exception as error:
                raise self._failure(error) from error

    def _failure(self, error: Exception) -> InputError | RunError:
        name = repr(self._detector.type_name)
        if isinstance(error, ValueError) and self._detector.is_built_in:
            return InputError(f"{name} cannot work on these frames: {error}")
        return RunError(f"{name} failed: {users_traceback(error)}")

    def _detect(self, frame: Heard) -> None:
        senders = tuple(frame.pilot_rows)
        for sender, gain in zip(senders, frame.gains or [1] * len(senders), strict=True):
            if gain != self._sent_gains[sender].latest:
                self._sent_gains[sender].change(frame.start, gain)
        receiver = self._bank.receiver(senders, None)
        heard = self._source.reception(frame)
        if isinstance(frame.part, Rows):
            receiver.rows_of(heard, frame.part)
        elif isinstance(frame.part, tuple):
            receiver.xor_of(heard, frame.part)
        else:
            receiver.decide(heard)
        if frame.sent is not None:
            self._findings.add(receiver)
        if frame.is_scored and frame.sent is not None:
            labels = receiver.alphabet.labels_of(frame.sent)[None]
            errors, among = label_errors(receiver, labels, receiver.decisions[0])
            ((symbols, bits),) = errors.tolist()
            self._bits += among
            self._frames += 1
            self._symbol_errors += symbols
            self._bit_errors += bits

    def fields(self) -> dict[str, Any]:
        source = self._source
        air = source.plan.frame_format.air
        dc_gain = source.scale * math.sqrt(source.rate)
        symbols = self._frames * air.payload_symbols
        learners = [receiver.branches[0].learner for receiver in self._bank.receivers]
        return {
            "node": source.node,
            "detector": self._detector.model_dump(mode="json"),
            "frames": self._frames,
            "symbols": symbols,
            "symbol_errors": self._symbol_errors,
            "ser": self._symbol_errors / symbols if symbols else None,
            "ber": self._bit_errors / self._bits if symbols else None,
            "retrainings": sum(each.trainer.retrainings for each in learners if each is not None),
            "frames_not_found": source.frames_not_found,
            "samples_left": source.capture.count - source.end,
            "samples_per_symbol": source.rate,
            "first_sample": source.first_sample,
            **self._findings.fields(source.scenario.symbol_rate, dc_gain, source.clock_ppm),
        }


def replay_file(
    file: Files,
    detector: DetectorLike | None,
    scenario: Scenario | None,
    node: str | None,
    progress: Progress | None,
    rate: float | str | None = None,
    format: str | None = None,
) -> dict[str, Any]:
    with open_capture(file, rate, format) as capture:
        source = open_source(capture, scenario, node)
        playback = Playback(source, _detector(detector, source))
        playback.play(progress)
        return playback.fields()


def _detector(given: DetectorLike | None, source: Source) -> Spec:
    spec = read_detector(_in_the_run(given, source.settings))
    if not isinstance(spec, ModelBasedSpec):
        return spec
    csi = spec.csi or source.scenario.csi
    # Loading fills in the csi of a scenario's detectors, so that one may be a mere default.
    is_told = not isinstance(given, str | None) and spec.csi is not None
    is_told |= isinstance(given, str) and given in source.settings.get("compare", {})
    tracks = source.bounds is not None
    if csi == "pilots" and tracks and not is_told:
        csi = "tracked"
    if csi == "perfect" and not source.is_simulated:
        if isinstance(given, Mapping) and spec.csi == "perfect":
            raise source.capture.refusal("its true channel is not known; use csi: tracked")
        if not source.plan.frame_format.pilots:
            raise source.capture.refusal(
                "its true channel is not known, and its frames have no pilots to estimate it from; "
                "send some with frame.pilots, or use a detector that learns from training symbols"
            )
        csi = "tracked" if tracks else "pilots"
    return spec.model_copy(update={"csi": csi})


def _in_the_run(given: DetectorLike | None, settings: Mapping[str, Any]) -> DetectorLike:
    """The type of the node's own detector, or the name of a compared one, brings its settings."""
    own: Mapping[str, Any] = settings.get("detector") or {"type": "map"}
    if given is None or (isinstance(given, str) and spelling(given) == spelling(own["type"])):
        return own
    compared: Mapping[str, DetectorLike] = settings.get("compare", {})
    return compared.get(given, given) if isinstance(given, str) else given
