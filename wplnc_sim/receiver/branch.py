"""One detector at a receiver, with the stages before and after it."""

from typing import Any

import numpy as np

from wplnc_sim.detectors.base import Blocks, Detector
from wplnc_sim.engine.signals import Reception
from wplnc_sim.phy.frame import FrameFormat, checked_symbols
from wplnc_sim.receiver.decoders import Decoder
from wplnc_sim.receiver.estimators import Estimator
from wplnc_sim.receiver.front_end import KnownSymbols
from wplnc_sim.receiver.learner import Learning, OnlineLearner
from wplnc_sim.tools.arrays import Samples, Symbols

# Under fewer symbols than this, gains would soak up much of the noise.
_SHORTEST_COHERENCE = 16


class Branch:
    """An estimator or a learner, a detector, and a decoder if there is a code.

    `name` is None for the branch in use, and otherwise that of a compared detector.
    """

    def __init__(
        self,
        name: str | None,
        spec: Any,
        layout: FrameFormat,
        detector: Detector,
        *,
        csi: str | None,
        estimator: Estimator | None,
        learner: OnlineLearner | None,
        decoder: Decoder | None,
    ) -> None:
        self.name = name
        self.spec = spec
        self.detector = detector
        self.csi = csi
        self.estimator = estimator
        self.learner = learner
        self.learning: Learning | None = learner
        self._decoder = decoder
        self._layout = layout
        self._is_users = not spec.is_built_in
        self.is_used = False
        self.blocks: Blocks
        """The frames that it was last shown."""
        self.decided: Symbols
        """(train, symbols on the air): its detector's labels for them."""
        self.symbols: Symbols
        """(train, payload symbols): the same after decoding."""

    def train(self, samples: Samples, known: KnownSymbols) -> None:
        if self.estimator is not None:
            self.estimator.train(samples, known)
        if self.learner is not None:
            self.learner.train(samples, known.pairs, coherence(self._layout))

    def show(self, heard: Reception, pilots: KnownSymbols) -> None:
        """Estimates the channel, or learns."""
        channels = None if self.estimator is None else self.estimator.estimate(heard, pilots)
        # A detector that scribbles on its input must not spoil it for the next.
        train = heard.train.copy() if self._is_users else heard.train
        self.blocks = Blocks(
            train, self._layout.pilots, self._layout.payload_end, pilots.pairs, channels
        )
        self.is_used = True
        if self.learner is not None:
            self.blocks.frames = self._frames(heard)
            self.learner.learn(self.blocks.block(0), heard.start + heard.train.shape[1])
            self.detector = self.learner.detector
            self.blocks.contexts = [self.learner.context]

    def _frames(self, heard: Reception) -> Samples:
        """(train, symbols, views)."""
        return self.blocks.train[:, : self._layout.length, None]

    def decide(self) -> None:
        """Detects and decodes what it was shown."""
        if self._is_users:
            self.decided = self._checked_decisions()
        else:
            self.decided = self.detector.detect_train(self.blocks)
        if self._decoder is None:
            self.symbols = self.decided
        else:
            self.symbols = self._decoder.decode(self.detector, self.blocks, self.decided)

    def _checked_decisions(self) -> Symbols:
        count = self._layout.air.payload_symbols
        labels = self.detector.alphabet.label_count
        who = f"the decisions of {type(self.detector).__name__}"
        blocks = map(self.blocks.block, range(len(self.blocks.train)))
        return np.array(
            [checked_symbols(self.detector.detect(block), count, labels, who) for block in blocks]
        )


def coherence(layout: FrameFormat) -> int:
    """The most known symbols for which a learner takes the gains to hold still."""
    return max(layout.payload_end, _SHORTEST_COHERENCE)
