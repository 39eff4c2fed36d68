"""One detector at a receiver, with the stages before and after it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.detectors.base import Blocks, Detector
from wplnc_sim.detectors.blocks import BlockMaker
from wplnc_sim.detectors.lessons import Labelled
from wplnc_sim.equalisation.burst import Burst, BurstBatch
from wplnc_sim.equalisation.model import ChannelModel, ChannelState, Offsets
from wplnc_sim.learning.synchronising import synchronised
from wplnc_sim.phy.frame import TxFormat, checked_symbols
from wplnc_sim.receiver.decoders import Decoder
from wplnc_sim.receiver.estimators import Estimator, TrackedEstimator
from wplnc_sim.receiver.learner import OnlineLearner, Outcome
from wplnc_sim.tools.arrays import Symbols

# Under fewer symbols than this, gains would soak up much of the noise.
_SHORTEST_COHERENCE = 16


@dataclass(slots=True)
class Prepared:
    """A batch of frames, ready for a detector."""

    detector: Detector
    blocks: Blocks
    state: ChannelState | None
    """What the blocks were made with. None for a learned detector."""
    offsets: Sequence[Offsets] | None = None
    """Those of each frame, if they were looked for."""
    outcomes: Sequence[Outcome] = ()
    """For a learned detector, that of each frame."""
    states: Sequence[ChannelState | None] = ()
    """That of each frame, once they have been decided on in turn."""
    later: Iterator["Prepared"] | None = None
    """Where frames are tracked, or a learner must decide on each before it learns from the next.

    The other fields then hold the first frame alone, and this gives the others in turn.
    """

    def model(self, row: int) -> ChannelModel | None:
        """Returns what the estimator or the learner believed of one frame's channel."""
        if self.outcomes:
            return self.outcomes[row].model
        state, place = (self.states[row], 0) if self.states else (self.state, row)
        return None if state is None else state.of(place)


@dataclass(slots=True)
class Decision:
    """What a branch has made of a batch."""

    labels: Symbols
    """(frames, symbols on the air): the detector's."""
    symbols: Symbols
    """(frames, payload symbols): the same after decoding."""
    layout: TxFormat
    """The format of those."""
    outcomes: Sequence[Outcome]
    """For a learned detector, that of each frame."""
    _prepared: Prepared | Callable[[], Prepared]

    @property
    def prepared(self) -> Prepared:
        """What the detector was given. After a `Slicer`, that is worked out only if it is asked."""
        if callable(self._prepared):
            self._prepared = self._prepared()
        return self._prepared


@dataclass(eq=False)
class Branch:
    """An estimator or a learner, the equaliser, a detector, and a decoder if there is a code.

    `name` is None for the branch in use, and otherwise that of a compared detector. With a learner,
    the estimator is the pilots', and only serves the node's own questions about the channel.
    """

    name: str | None
    spec: Any
    detector: Detector
    csi: str | None
    estimator: Estimator
    learner: OnlineLearner | None
    blocks: BlockMaker
    decoder: Decoder | None
    is_used: bool = False

    def __post_init__(self) -> None:
        self._layout = self.blocks.layout
        self._rate = self.blocks.bounds.rate
        self._is_users = not self.spec.is_built_in

    def train(self, batch: BurstBatch) -> None:
        """Takes in training symbols."""
        if self.learner is None:
            self.estimator.train(batch.at_rate(self._rate).of(0))
        else:
            self.teach([Labelled(self.as_learned(batch).of(0))])

    def teach(self, known: Sequence[Labelled]) -> None:
        """Gives its learner the first training, on bursts that are `as_learned`."""
        assert self.learner is not None
        lesson = []
        for each in known:
            found, _ = self._synchronised(each.as_preamble())
            burst = each.burst._replace(samples=found.samples, carriers=found.carriers)
            lesson.append(each._replace(burst=burst))
        self.learner.train(lesson, coherence(self._layout))

    def as_learned(self, batch: BurstBatch) -> BurstBatch:
        """Returns the frames as its learner takes them. One that wants context gets all samples."""
        assert self.learner is not None
        if self.learner.trainer.wants_context and not self.blocks.is_ofdm:
            return batch
        return batch.at_rate(self._rate)

    def _synchronised(self, burst: Burst) -> tuple[Burst, Offsets | None]:
        """A DC offset alone needs no search: it is learned as the noise's mean."""
        bounds = self.blocks.bounds
        if bounds.has_carrier_offsets and burst.rate == bounds.rate:
            return synchronised(burst, bounds)
        return burst, None

    def prepare(self, batch: BurstBatch) -> Prepared:
        """Estimates the channel, or learns, and equalises."""
        self.is_used = True
        if self.learner is None:
            batch = batch if batch.rate == self._rate else batch.at_rate(self._rate)
            return self.equalise(batch, self.estimator.estimate(batch))
        return _in_turn(self._learn_from_each(self.learner, self.as_learned(batch)), batch)

    def _learn_from_each(self, learner: OnlineLearner, batch: BurstBatch) -> Iterator[Prepared]:
        trainer = learner.trainer
        end = batch.start + batch.samples.shape[2] // batch.rate
        for row in range(batch.samples.shape[1]):
            burst, offsets = self._synchronised(batch.of(row))
            detector, equaliser, outcome = learner.learn(burst, end + row * batch.period)
            blocks = self.blocks.blind(burst, equaliser, detector, trainer.wants_context)
            blocks = _copied(blocks) if self._is_users else blocks
            yield Prepared(detector, blocks, None, offsets and [offsets], [outcome])

    def estimate(self, batch: BurstBatch) -> ChannelState:
        self.is_used = True
        return self.estimator.estimate(batch.at_rate(self._rate))

    def equalise(self, batch: BurstBatch, state: ChannelState) -> Prepared:
        """Takes frames at the rate of its bounds, and what `estimate` gave for them."""
        if isinstance(self.estimator, TrackedEstimator):
            return _in_turn(self._track_each(self.estimator, batch, state), batch)
        return self._informed(batch, state)

    def _track_each(
        self, tracker: TrackedEstimator, batch: BurstBatch, state: ChannelState
    ) -> Iterator[Prepared]:
        """In a batch, the taps that hold still would need a value for each symbol too."""
        for row in range(batch.samples.shape[1]):
            tracked = tracker.refine(batch.of(row), state.of(row))
            yield self._informed(batch.only(row), tracked)

    def _informed(self, batch: BurstBatch, state: ChannelState) -> Prepared:
        blocks = self.blocks.informed(batch.without_dc(state), state, self.detector)
        blocks = _copied(blocks) if self._is_users else blocks
        return Prepared(self.detector, blocks, state, state.offsets)

    def decide(self, prepared: Prepared, layout: TxFormat) -> Decision:
        """Detects, and decodes the labels as a packet of that format."""
        if prepared.later is not None:
            return self._decide_in_turn(prepared, prepared.later, layout)
        detector, blocks = prepared.detector, prepared.blocks
        labels = (
            self._checked(detector, blocks) if self._is_users else detector.detect_train(blocks)
        )
        if layout.air is layout:
            return Decision(labels, labels, layout, prepared.outcomes, prepared)
        if self.decoder is None:
            symbols = layout.unpacked(labels, detector.alphabet.label_bits)
        else:
            assert isinstance(layout, CodedFormat)
            symbols = self.decoder(layout, detector, blocks, labels)
        return Decision(labels, symbols, layout, prepared.outcomes, prepared)

    def _decide_in_turn(
        self, first: Prepared, later: Iterator[Prepared], layout: TxFormat
    ) -> Decision:
        first.later = None
        labels, symbols = [], []
        offsets: list[Offsets] = []
        outcomes: list[Outcome] = []
        states = []
        for prepared in chain([first], later):
            decision = self.decide(prepared, layout)
            labels.append(decision.labels)
            symbols.append(decision.symbols)
            offsets += prepared.offsets or ()
            outcomes += prepared.outcomes
            states.append(prepared.state)
        whole = replace(first, offsets=offsets, outcomes=outcomes, states=states)
        return Decision(np.concatenate(labels), np.concatenate(symbols), layout, outcomes, whole)

    def _checked(self, detector: Detector, blocks: Blocks) -> Symbols:
        count = self._layout.air.payload_symbols
        labels = detector.alphabet.label_count
        who = f"the decisions of {type(detector).__name__}"
        each = map(blocks.block, range(len(blocks.samples)))
        return np.array([checked_symbols(detector.detect(b), count, labels, who) for b in each])


def _in_turn(frames: Iterator[Prepared], batch: BurstBatch) -> Prepared:
    first = next(frames)
    first.later = frames if batch.samples.shape[1] > 1 else None
    return first


def _copied(blocks: Blocks) -> Blocks:
    """A detector that scribbles on its input must not spoil it for the next."""
    frames = None if blocks.frames is None else blocks.frames.copy()
    return replace(blocks, samples=blocks.samples.copy(), frames=frames)


def coherence(layout: TxFormat) -> int:
    """Returns the most known symbols for which a learner takes the taps to hold still."""
    return max(layout.length - layout.guard, _SHORTEST_COHERENCE)
