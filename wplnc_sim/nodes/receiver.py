"""Turns what a radio hears into symbols, with one active detector and any compared ones."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from wplnc_sim.detectors.base import Block, checked_log_probs
from wplnc_sim.detectors.learned import Training
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.signals import Reception
from wplnc_sim.nodes.knowledge import PilotPattern, TrueChannel
from wplnc_sim.nodes.seat import Seat
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.changes import steady_stretches
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.pilots import known_symbols
from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.records import maker
from wplnc_sim.tools.registry import Spec

_block = maker(Block)


class Receiver:
    """Detects frames from `senders`: their symbols if there is one, their labels if two."""

    map_index: int | None = None
    """Where a relay chooses among maps: that of the frame which it last detected."""

    def __init__(
        self,
        world: World,
        node: str,
        senders: Sequence[str],
        links: Sequence[Link],
        alphabet: Alphabet,
        specs: Mapping[str | None, Spec],
        scored: bool,
        compute_rate: float | None,
        frame_format: FrameFormat,
    ) -> None:
        self.node, self.senders, self.alphabet = node, tuple(senders), alphabet
        self._world, self._format, self.scored = world, frame_format.air, scored
        self._layout = frame_format
        # Every seat gets the same seed: a comparison then shows the settings, not the luck.
        seeds = world.seeds.child("receiver", node, *senders)
        speed = (compute_rate or math.inf) / world.symbol_rate
        self.seats = [Seat(*entry, alphabet, seeds, world.csi, speed) for entry in specs.items()]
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

    def channel(self, heard: Reception) -> Channel:
        """As far as this receiver can tell: what its detector is given, or else from the pilots."""
        block = self._active_on(heard).block
        return block.channel or self._pattern.estimate(block.pilots, block.samples)

    def strength(self, heard: Reception) -> float:
        """The power of the weakest sender."""
        return float(np.min(np.mean(np.abs(self.channel(heard).gains) ** 2, axis=1)))

    def train(self, heard: Reception, rows: Sequence[int]) -> None:
        """Teaches the detectors from the training symbols. That takes no time."""
        known = known_symbols(self._format.constellation, len(heard.samples))
        pattern = PilotPattern(self.alphabet, [known[row] for row in rows])
        for seat in self.seats:
            if seat.trainer is not None:
                coherence = max(self._format.length, 16)
                self._trace(seat, seat.trainer.train(heard.samples, pattern.pairs, coherence))
            elif seat.csi == "training":
                sent = self.alphabet.points[:, pattern.pairs]
                last = steady_stretches(heard.samples, sent, len(heard.samples))[-1]
                latest = PilotPattern(self.alphabet, [known[row, last] for row in rows])
                seat.trained_channel = latest.estimate(heard.samples[last], heard.samples[last])

    def _active_on(self, heard: Reception) -> Seat:
        if heard is not self._shown:
            self.detect(heard)
        return self.seats[0]

    def _show(self, heard: Reception) -> None:
        self._shown = heard
        samples, skip, length = heard.samples, self._format.pilots, self._format.length
        if len(samples) < length:
            raise ValueError(f"a frame has {length} symbols, but only {len(samples)} were heard")
        for sender, row in self._rows.items():
            if (header := heard.headers.get(sender)) and header.pilot_row != row:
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
                channel = seat.trained_channel or self._pattern.estimate(pilots, payload)
                seat.block = _block((payload, pilots, self._pattern.pairs, channel))
            else:
                seat.block = Block(payload, pilots, self._pattern.pairs, None)
                self._trace(seat, seat.learn(self._world.env.now))

    def _new_pattern(self, *rows: int) -> PilotPattern:
        return PilotPattern(self.alphabet, [self._format.pilot_symbols[row] for row in rows])

    def _trace(self, seat: Seat, training: Training | None) -> None:
        if training is not None and self._world.trace.sinks:
            now, losses = self._world.env.now, training.losses
            details: dict[str, Any] = {"compared": seat.name, "operations": training.operations}
            details["loss"] = (
                float(losses[-1]) if len(losses) and math.isfinite(losses[-1]) else None
            )
            self._world.trace.emit("train", self.node, now, max(now, seat.busy_until), **details)

    def _score(self, heard: Reception, decided: Symbols) -> None:
        world, hnc = self._world, self.alphabet.hnc
        sent = []
        for sender in self.senders:
            for begun, symbols in world.scorer.on_air[sender]:
                if begun == heard.start:
                    sent.append(symbols)
        if len(sent) < len(self.senders):
            return
        self._mark(heard, decided, hnc.combine(sent[0], sent[1]) if hnc else sent[0])

    def _mark(self, heard: Reception, decided: Symbols, truth: Symbols) -> None:
        world = self._world
        for seat in self.seats:
            if seat.name is not None:
                decided = self._format.checked(seat.detector.detect(seat.block), seat.whose)
            symbol_errors, bit_errors = self._format.count_errors(truth, decided)
            log = world.scorer.detectors[self.node, seat.name].log
            log.rows += heard.start, symbol_errors, bit_errors, seat.retrained, seat.loss
        for watcher in world.watchers:
            watcher(self, heard, truth)
