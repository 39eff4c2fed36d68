"""Turns what a radio hears into symbols, with one active detector and any compared ones."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from wplnc_sim.arrays import Array, Symbols
from wplnc_sim.detectors.base import Block, Detector, DetectorSetup, checked_log_probs
from wplnc_sim.detectors.learned import LearnedDetector, Training
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.signals import Reception
from wplnc_sim.errors import RunError
from wplnc_sim.nodes.knowledge import PilotPattern, TrueChannel
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.pilots import known_symbols
from wplnc_sim.records import maker
from wplnc_sim.registry import Spec
from wplnc_sim.seeds import Seeds

_block = maker(Block)


class Seat:
    """One detector at a receiver. `name` is None for the active one."""

    def __init__(self, name: str | None, spec: Any, alphabet: Alphabet, seeds: Seeds, csi: str):
        self.name, self.spec = name, spec
        self.detector: Detector = spec.build(DetectorSetup(alphabet, seeds.rng("detector")))
        if not hasattr(self.detector, "alphabet"):
            raise RunError(
                f"{type(self.detector).__name__}.__init__ must call super().__init__(setup)"
            )
        self.trainer: Trainer | None = None
        self.csi = None
        if isinstance(self.detector, LearnedDetector):
            setup = DetectorSetup(alphabet, seeds.rng("trainer"))
            self.trainer = Trainer(self.detector, spec, setup)
        else:
            self.csi = spec.csi or csi
        self.is_built_in: bool = spec.is_built_in
        self.whose = f"the decisions of {type(self.detector).__name__}"
        self.block: Block
        """The frame that it was last shown."""
        self.retrained = False
        self.loss = math.nan


class Receiver:
    """Detects frames from `senders`: their symbols if there is one, their labels if two."""

    def __init__(
        self,
        world: World,
        node: str,
        senders: Sequence[str],
        links: Sequence[Link],
        alphabet: Alphabet,
        specs: Mapping[str | None, Spec],
        scored: bool,
    ) -> None:
        self.node, self.senders, self.alphabet = node, tuple(senders), alphabet
        self._world, self._format, self.scored = world, world.frame_format, scored
        # Every seat gets the same seed: a comparison then shows the settings, not the luck.
        seeds = world.seeds.child("receiver", node, *senders)
        self.seats = [Seat(name, spec, alphabet, seeds, world.csi) for name, spec in specs.items()]
        self._truth = TrueChannel(links)
        self._compares = len(self.seats) > 1
        self._rows = {sender: place for place, sender in enumerate(senders)}
        self._pattern_for = cache(self._new_pattern)
        self._pattern = self._pattern_for(*self._rows.values())
        self._shown: Reception | None = None

    def detect(self, heard: Reception) -> Symbols:
        """The active detector's decisions on the payload. Learned detectors learn from it first."""
        is_new, active = heard is not self._shown, self.seats[0]
        if is_new:
            self._show(heard)
        decided = active.detector.detect(active.block)
        if not active.is_built_in:
            decided = self._format.checked(decided, active.whose)
        if is_new and self.scored:
            self._score(heard, decided)
        return decided

    def llrs(self, heard: Reception) -> Array:
        """(symbols, bits): ln P(0)/P(1) for each bit of each decision."""
        active = self._active_on(heard)
        return active.detector.llrs(active.block)

    def pair_log_probs(self, heard: Reception) -> Array:
        """(symbols, pairs): ln P(pair) for each symbol of the payload."""
        active = self._active_on(heard)
        return checked_log_probs(active.detector, active.block)

    def train(self, heard: Reception) -> None:
        """Teaches the learned detectors from the training symbols."""
        rows = known_symbols(self._format.constellation, len(heard.samples))
        pairs = self.alphabet.pairs(list(rows[: len(self.senders)]))
        for seat in self.seats:
            if seat.trainer is not None:
                training = seat.trainer.train(heard.samples, pairs, max(self._format.length, 16))
                self._put_to_use(seat, training)

    def _active_on(self, heard: Reception) -> Seat:
        if heard is not self._shown:
            self.detect(heard)
        return self.seats[0]

    def _show(self, heard: Reception) -> None:
        self._shown = heard
        samples, skip, length = heard.samples, self._format.pilots, self._format.length
        if len(samples) < length:
            raise ValueError(f"a frame has {length} symbols, but only {len(samples)} were heard")
        for sender, header in heard.headers.items():
            if header.pilot_row != self._rows.get(sender, header.pilot_row):
                self._rows[sender] = header.pilot_row
                self._pattern = self._pattern_for(*self._rows.values())
        for seat in self.seats:
            # A detector that scribbles on its input must not spoil it for the next.
            own = samples.copy() if self._compares else samples
            pilots, payload = own[:skip], own[skip:length]
            if seat.csi == "perfect":
                channel = self._truth.fixed or self._truth.over(heard.start, length, skip)
                seat.block = _block((payload, pilots, self._pattern.pairs, channel))
            elif seat.trainer is None:
                channel = self._pattern.estimate(pilots, payload)
                seat.block = _block((payload, pilots, self._pattern.pairs, channel))
            else:
                seat.block = Block(payload, pilots, self._pattern.pairs, None)
                before = seat.trainer.retrainings
                self._put_to_use(seat, seat.trainer.update(seat.block))
                seat.retrained = seat.trainer.retrainings > before

    def _new_pattern(self, *rows: int) -> PilotPattern:
        return PilotPattern(self.alphabet, [self._format.pilot_symbols[row] for row in rows])

    def _put_to_use(self, seat: Seat, training: Training | None) -> None:
        seat.loss = float(training.losses[-1]) if training and len(training.losses) else math.nan
        if training is None:
            return
        assert isinstance(seat.detector, LearnedDetector)
        seat.detector.activate()
        if self._world.trace.sinks:
            now = self._world.env.now
            details: dict[str, Any] = {"compared": seat.name, "operations": training.operations}
            details["loss"] = seat.loss if math.isfinite(seat.loss) else None
            self._world.trace.emit("train", self.node, now, now, **details)

    def _score(self, heard: Reception, decided: Symbols) -> None:
        world, hnc = self._world, self.alphabet.hnc
        sent = []
        for sender in self.senders:
            for begun, symbols in world.scorer.on_air[sender]:
                if begun == heard.start:
                    sent.append(symbols)
        if len(sent) < len(self.senders):
            return
        truth = hnc.combine(sent[0], sent[1]) if hnc else sent[0]
        exchange = world.schedule.exchange_at(heard.start)
        for seat in self.seats:
            if seat.name is not None:
                decided = self._format.checked(seat.detector.detect(seat.block), seat.whose)
            symbol_errors, bit_errors = self._format.count_errors(truth, decided)
            log = world.scorer.detectors[self.node, seat.name].log
            log.rows += exchange, symbol_errors, bit_errors, seat.retrained, seat.loss
        for watcher in world.watchers:
            watcher(self, heard, truth)
