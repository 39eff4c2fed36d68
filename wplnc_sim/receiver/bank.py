"""One node's receivers, each made when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from wplnc_sim.detectors.weights import senders_of
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.engine.signals import Reception
from wplnc_sim.phy.alphabet import MAX_COMBINATIONS_OF_MANY, MAX_PAIRS
from wplnc_sim.phy.constellation import Constellation
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.assembly import Assembler, Detection, Report
from wplnc_sim.receiver.receiver import Observer, Receiver
from wplnc_sim.receiver.training import HeardTraining
from wplnc_sim.tools.registry import Spec

# Under random access, 64 senders can collide in 680,000 ways.
_MOST_SHARING_RECEIVERS = 1024


class ReceiverBank:
    """It keeps the training symbols, so that a receiver can learn from them whenever it is made.

    Under random access, all receivers for the same number of senders share their detectors.
    """

    def __init__(
        self,
        assembler: Assembler,
        air: AirInterface,
        detection: Detection,
        *,
        pilot_rows: Mapping[str, int],
        usual_orders: Sequence[tuple[str, ...]],
        training_turns: Sequence[Mapping[str, int]],
        report: Report,
    ) -> None:
        """`pilot_rows` has every neighbour, and `training_turns` who will be heard in each turn."""
        self.receivers: list[Receiver] = []
        """Those that have detectors of their own."""
        self.observer: Observer | None = None
        self._assembler = assembler
        self._air = air
        self._detection = detection
        self._pilot_rows = pilot_rows
        self._usual_orders = {frozenset(senders): senders for senders in reversed(usual_orders)}
        self._training_turns = training_turns
        self._heard_training: list[HeardTraining] = []
        self._report = report
        self._made: dict[tuple[tuple[str, ...], str], Receiver] = {}
        self._for_messages: dict[str, Receiver] = {}
        self._first_alike: dict[tuple[tuple[Constellation, ...], str], Receiver] = {}
        self._sharing = lru_cache(_MOST_SHARING_RECEIVERS)(self._new_sharing)

    def receiver(self, senders: tuple[str, ...], detector: Spec | None) -> Receiver:
        """With the node's own detectors, unless it is given another."""
        # A map need not be symmetric, so senders that the schedule pairs keep its order.
        senders = self._usual_orders.get(frozenset(senders), senders) if senders[1:] else senders
        key = (senders, repr(detector))
        if key not in self._made:
            self._check(senders)
            points = tuple(self._air.formats[sender].constellation for sender in senders)
            if (first := self._first_alike.get((points, key[1]))) is not None:
                return self._sharing(senders, first)
            receiver = self._made[key] = self._new(senders, detector)
            receiver.observer = self.observer if detector is None else None
            self.receivers.append(receiver)
            if self._air.addressing is not None:
                self._first_alike[points, key[1]] = receiver
            if self._turn_for(senders) < len(self._heard_training):
                self._train(receiver)
        return self._made[key]

    def for_short_frames(self, sender: str, layout: FrameFormat) -> Receiver:
        """For acknowledgements and messages."""
        rows = {sender: self._pilot_rows[sender]}
        return self._assembler.receiver(rows, layout, Detection(), None)

    def message(self, heard: Reception, sender: str) -> int | None:
        """What a neighbour's short message says, or None if it fails its check."""
        if sender not in self._for_messages:
            layout = self._air.messages[sender].layout
            self._for_messages[sender] = self.for_short_frames(sender, layout)
        return self._air.messages[sender].value(self._for_messages[sender].detect(heard))

    def take_training(self, heard: Reception) -> None:
        """The next of its training turns."""
        turn = len(self._heard_training)
        rows = self._training_turns[turn]
        if self.observer is not None:
            self.observer.trained(heard, rows)
        self._heard_training.append(HeardTraining(rows, heard.samples, heard.antenna_samples))
        for receiver in self.receivers:
            if self._turn_for(receiver.senders) == turn:
                self._train(receiver)

    def _check(self, senders: tuple[str, ...]) -> None:
        if not senders or len(set(senders) & self._pilot_rows.keys()) < len(senders):
            raise ValueError(f"a receiver takes one or more different neighbours, not {senders}")
        combinations = self._air.frame_format.constellation.size ** len(senders)
        limit = MAX_PAIRS if len(senders) <= 2 else MAX_COMBINATIONS_OF_MANY
        if combinations > limit:
            raise ValueError(
                f"the limit for {len(senders)} senders is {limit} combinations of symbols, "
                f"not {combinations}"
            )

    def _new(self, senders: tuple[str, ...], detector: Spec | None) -> Receiver:
        own = self._detection
        if detector is None:
            compare = {name: _usable(spec, len(senders)) for name, spec in own.compare.items()}
            detection = replace(own, detector=_usable(own.detector, len(senders)), compare=compare)
        else:
            detection = Detection(detector, may_decode_jointly=own.may_decode_jointly)
        return self._assemble(senders, detection, like=None)

    def _new_sharing(self, senders: tuple[str, ...], like: Receiver) -> Receiver:
        detection = replace(self._detection, is_scored=like.is_scored)
        receiver = self._assemble(senders, detection, like)
        receiver.observer = like.observer
        return receiver

    def _assemble(
        self, senders: tuple[str, ...], detection: Detection, like: Receiver | None
    ) -> Receiver:
        layout = self._air.frame_format
        report = self._report if detection.is_scored or layout.air is not layout else None
        rows = {sender: self._pilot_rows[sender] for sender in senders}
        return self._assembler.receiver(rows, layout, detection, report, like)

    def _turn_for(self, senders: tuple[str, ...]) -> int:
        """The turn in which they all send with the fewest others. If none, one past the last."""
        turns = self._training_turns
        fitting = [turn for turn, rows in enumerate(turns) if set(senders) <= rows.keys()]
        return min(fitting, key=lambda turn: len(turns[turn]), default=len(turns))

    def _train(self, receiver: Receiver) -> None:
        receiver.train(self._heard_training[self._turn_for(receiver.senders)], self._air)


def _usable(spec: Any, senders: int) -> Any:
    """Stored weights serve the number of senders that they were learned for. Others learn anew."""
    weights = getattr(spec, "weights", None)
    if weights is None or senders_of(weights) == senders:
        return spec
    return spec.model_copy(update={"weights": None})
