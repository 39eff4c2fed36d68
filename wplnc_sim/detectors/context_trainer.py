"""Teaches a detector that has asked for a window or for whole frames.

Samples cannot be made up together with their neighbours, so it learns from real ones.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from wplnc_sim.detectors.base import Block, DetectorSetup, checked_log_probs, windows_of
from wplnc_sim.detectors.learned import KnownFrame, LearnedDetector, Lesson, Training
from wplnc_sim.detectors.retraining import Retrain, keeps_clusters
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.detectors.trainer import Trainer
from wplnc_sim.learning.em import UNKNOWN
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.errors import RunError

MAX_WINDOW = 64
# So that a retraining does not take longer the more training symbols there were.
_MOST_IN_A_RETRAINING = 2048


def trainer_for(detector: LearnedDetector, spec: LearnedSpec, setup: DetectorSetup) -> Trainer:
    return (ContextTrainer if needs_context(detector, spec, setup) else Trainer)(
        detector, spec, setup
    )


def needs_context(detector: LearnedDetector, spec: LearnedSpec, setup: DetectorSetup) -> bool:
    window = detector.context_window
    if window != "frame" and not (isinstance(window, int) and 0 <= window <= MAX_WINDOW):
        who = type(detector).__name__
        raise RunError(f"{who}.context_window must be 0 to {MAX_WINDOW} or 'frame', not {window!r}")
    is_tracked = spec.train_on == "replay" and keeps_clusters(spec.retrain.build(setup))
    return bool(window) and not (detector.builds_on_clusters and is_tracked)


class ContextTrainer(Trainer):
    """Where a policy asks for replay, the detector gets the training symbols and recent pilots."""

    def __init__(self, detector: LearnedDetector, spec: LearnedSpec, setup: DetectorSetup) -> None:
        super().__init__(detector, spec, setup)
        self._is_tracking = False
        self._training: list[KnownFrame] = []
        self._frames: deque[KnownFrame] = deque(maxlen=64)

    @property
    def memory(self) -> float:
        """The training symbols are never forgotten."""
        return math.inf if self._training else super().memory

    @property
    def pilot_error_rate(self) -> float:
        samples, pairs = self._frames[-1]
        pairs = pairs[pairs != UNKNOWN]
        if not len(pairs):
            return 0.0
        as_payload = Block(samples[: len(pairs), 0], samples[:0, 0], pairs[:0], None, samples)
        decided = self._detector.detect(as_payload)
        return float(np.mean(decided != self._setup.alphabet.labels[pairs]))

    def train(self, samples: Samples, pairs: Array, coherence: int) -> Training | None:
        """`samples` is (n,), or (n, views)."""
        self._training = [KnownFrame(samples.reshape(len(pairs), -1), pairs)]
        if self._trained and not self._policy.retrains:
            return None
        return self._fit(self._lesson(self._training, Retrain(fresh=not self._trained)))

    def skip(self, block: Block) -> None:
        super().skip(block)
        assert block.frame is not None
        pairs = np.full(len(block.frame), UNKNOWN)
        pairs[: len(block.pilots)] = block.pilot_pairs
        self._frames.append(KnownFrame(block.frame.copy(), pairs))

    def update(self, block: Block) -> Training | None:
        if self._trained and not self._policy.retrains:
            return None
        self.skip(block)
        order = self._policy.decide(self) if self._trained else Retrain(fresh=True)
        if order is None:
            return None
        self.retrainings += self._trained
        if order.window > (self._frames.maxlen or 0):
            self._frames = deque(self._frames, order.window)
        frames = list(self._frames)[-order.window :]
        if order.data == "replay":
            frames = [*self._part_of_training(order), *frames]
        elif order.data == "decisions":
            pairs = frames[-1].pairs.copy()
            payload = slice(len(block.pilots), len(block.pilots) + len(block.samples))
            pairs[payload] = checked_log_probs(self._detector, block).argmax(axis=1)
            frames[-1] = KnownFrame(frames[-1].samples, pairs)
        return self._fit(self._lesson(frames, order))

    def _part_of_training(self, order: Retrain) -> list[KnownFrame]:
        if not self._training or order.fresh:
            return self._training
        ((samples, pairs),) = self._training
        first = int(self._setup.rng.integers(max(len(pairs) - _MOST_IN_A_RETRAINING, 0) + 1))
        part = slice(first, first + _MOST_IN_A_RETRAINING)
        return [KnownFrame(samples[part], pairs[part])]

    def _lesson(self, frames: list[KnownFrame], order: Retrain) -> Lesson:
        window = (
            self._detector.context_window if isinstance(self._detector.context_window, int) else 0
        )
        known = [each.pairs != UNKNOWN for each in frames]
        pieces = list(zip(frames, known, strict=True))
        inputs = np.concatenate([windows_of(each.samples, window)[kept] for each, kept in pieces])
        pairs = np.concatenate([each.pairs[kept] for each, kept in pieces])
        if not len(pairs):
            raise RunError(
                "this detector has no known symbols; set training_symbols or frame.pilots"
            )
        return replace(self._known_lesson(inputs, pairs, order), frames=frames)
