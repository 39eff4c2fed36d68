"""Turns what a radio hears into packets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from wplnc_sim.detectors.base import checked_log_probs
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.engine.signals import Header, Reception
from wplnc_sim.netcode.adaptive import AgreedMaps, ChosenMap, HeardLabels
from wplnc_sim.netcode.analog import Amplified
from wplnc_sim.netcode.functions import NetworkFunction
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channels
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.receiver.amplified import AmplifiedPath
from wplnc_sim.receiver.branch import Branch, coherence
from wplnc_sim.receiver.centres import Centres, LearnedCentres
from wplnc_sim.receiver.front_end import FrontEnd, KnownSymbols
from wplnc_sim.receiver.training import HeardTraining
from wplnc_sim.tools.arrays import Array, Samples, Symbols

UNTRACKABLE = (
    "csi: tracked cannot follow a broadcast under a map that changes or has extra labels, whose "
    "points are not known beforehand; give csi: tracked to the relay's detector alone"
)


class Observer(Protocol):
    """Is told what a node's own receivers work on. Nothing comes back."""

    def trained(self, heard: Reception, rows: Mapping[str, int]) -> None: ...

    def shown(self, receiver: "Receiver", heard: Reception) -> None: ...

    def decided(self, receiver: "Receiver", heard: Reception) -> None: ...


class Receiver:
    """Detects frames that `senders` send at once. Get one from `Node.receiver`.

    With one sender it gives that sender's symbols. With several it gives their *labels*: the
    symbols of the packet that combines them, by default their XOR.

    A reception goes through a front end, and then through a *branch* for each detector: a channel
    estimator or a learner, the detector, and the channel decoder. The first branch is the one in
    use; the others are only compared. Each reception is scored once, whatever is asked.
    """

    def __init__(
        self,
        node: str,
        senders: tuple[str, ...],
        alphabet: Alphabet,
        layout: FrameFormat,
        *,
        function: NetworkFunction,
        front_end: FrontEnd,
        branches: Sequence[Branch],
        agreed: AgreedMaps | None,
        learned_centres: LearnedCentres | None,
        amplified_path: Callable[[str, Amplified], AmplifiedPath],
        is_scored: bool,
        report: Callable[["Receiver", Reception], None] | None,
    ) -> None:
        self.node = node
        self.senders = senders
        self.alphabet = alphabet
        self.branches = branches
        self.is_scored = is_scored
        self._only_sender = senders[0] if len(senders) == 1 else None
        self._layout = layout
        self._function = function
        self._front_end = front_end
        self._active = branches[0]
        self._agreed = agreed
        self._learned_centres = learned_centres
        self._amplified_path = amplified_path
        self._report = report
        self.observer: Observer | None = None
        self._latest: Reception | None = None
        self._is_decided = False
        self._decided_part: tuple[int, ...] | None = None

    def packet(self, heard: Reception) -> Packet:
        """All that `heard` stands for: the frames that the senders' headers name, as detected."""
        headers = heard.headers
        if self._only_sender in headers:
            header = headers[self._only_sender]
            if header.function.needs_own_frame:
                return self._undetected(heard, header)
            self._work_through(heard)
            return Packet(header.frames, self._active.symbols, header.function)
        frames: tuple[FrameId, ...] = ()
        for sender in self.senders:
            if sender not in headers:
                raise ValueError(
                    f"this reception holds no whole frame from {sender!r}; "
                    "use node.receiver(*heard.headers)"
                )
            frames += headers[sender].frames
        self._work_through(heard)
        return Packet(frames, self._active.symbols, self._function)

    def detect(self, heard: Reception) -> Symbols:
        """(symbols,): the decisions on the payload. Under a code, its bits after decoding.

        What a relay has amplified, or sent under a map that changes, needs `packet` and a `Solver`.
        """
        self._work_through(heard)
        first: Symbols = self._active.symbols[0]
        return first.copy()

    def xor_of(self, heard: Reception, places: Sequence[int]) -> Symbols:
        """(1, symbols): the XOR of only the senders at those places in `senders`.

        The others are weighed, but not decided on. Only the first XOR that is asked for is scored.
        """
        part = tuple(sorted(set(places)))
        if not part or part[0] < 0 or part[-1] >= len(self.senders):
            raise ValueError(f"places run from 0 to {len(self.senders) - 1}, not {places}")
        self._work_through(heard, part)
        return self._active.symbols

    def centres(self, heard: Reception) -> Centres:
        """Where it takes each pair to land in that frame, (pairs,), and the noise variance.

        Under `hnc: learned` those are learned; otherwise they follow from its channel knowledge.
        """
        self._show(heard)
        if self._learned_centres is not None:
            return self._learned_centres.latest
        channel = self._channels(heard).of(0)
        middle = channel.gains[:, channel.gains.shape[1] // 2]
        return Centres(middle @ self.alphabet.points, channel.noise)

    def llrs(self, heard: Reception) -> Array:
        """(symbols, bits): ln P(0)/P(1) for each bit of each label on the air."""
        self._work_through(heard)
        return self._active.detector.llrs(self._active.blocks.block(0))

    def pair_log_probs(self, heard: Reception) -> Array:
        """(symbols, pairs): ln P of each combination of the senders' symbols, on the air."""
        self._work_through(heard)
        return checked_log_probs(self._active.detector, self._active.blocks.block(0))

    def strength(self, heard: Reception) -> float:
        """The power of the weakest sender over the noise, as far as this receiver can tell."""
        by_sender = self._channels(heard).gains[0]
        if by_sender.shape[1] == 1:
            return float(min(map(abs, by_sender.ravel().tolist())) ** 2)
        return float(np.min(np.mean(np.abs(by_sender) ** 2, axis=1)))

    @property
    def pilot_rows(self) -> dict[str, int]:
        return dict(self._front_end.rows)

    def train(self, heard: HeardTraining, air: AirInterface) -> None:
        rows = [heard.rows[sender] for sender in self.senders]
        known = KnownSymbols.of_rows(self.alphabet, self._layout, rows, len(heard.samples))
        samples = self._training_samples(heard, air)
        for branch in self.branches:
            branch.train(samples, known)
        if self._learned_centres is not None:
            self._learned_centres.train(samples, known.pairs, coherence(self._layout))

    def _training_samples(self, heard: HeardTraining, air: AirInterface) -> Samples:
        return heard.of(self.senders, air, coherence(self._layout))

    def _show(self, heard: Reception) -> None:
        """Has each branch estimate the channel, or learn."""
        if heard is self._latest:
            return
        self._latest = heard
        self._is_decided = False
        if self.alphabet.part is not None:
            self.alphabet.use_part(None)
        pilots = self._front_end.pilots(heard)
        for branch in self.branches:
            branch.show(heard, pilots)
        if self.observer is not None:
            self.observer.shown(self, heard)
        if self._learned_centres is not None:
            self._learned_centres.follow(heard.samples[: self._layout.pilots], pilots.pairs)

    def _work_through(self, heard: Reception, part: tuple[int, ...] | None = None) -> None:
        self._show(heard)
        if self.alphabet.part != part:
            self.alphabet.use_part(part)
        if self._is_decided:
            if part != self._decided_part:
                self._decided_part = part
                self._active.decide()
            return
        self._is_decided = True
        self._decided_part = part
        if self._agreed is not None:
            self._choose_map(self._agreed, heard)
        for branch in self.branches:
            branch.decide()
        if (self._report or self.observer) and self not in heard.reported_by:
            heard.reported_by += (self,)
            if self._report is not None:
                self._report(self, heard)
            if self.observer is not None:
                self.observer.decided(self, heard)

    def _choose_map(self, agreed: AgreedMaps, heard: Reception) -> None:
        index = agreed.book.choose(*self.centres(heard)) if agreed.chosen_by else 0
        self.alphabet.use(agreed.book.maps[index])
        self._function = ChosenMap(agreed, index)

    def _channels(self, heard: Reception) -> Channels:
        """What the detector in use is given. A learned one is given nothing, so ask the pilots."""
        active = self._active
        if heard is self._latest and active.blocks.channels is not None:
            return active.blocks.channels
        pilots = self._front_end.pilots(heard)
        if active.estimator is None:
            return pilots.estimator.channels(
                heard.train, self._layout.payload_end, self.alphabet.points
            )
        active.is_used = True
        return active.estimator.estimate(heard, pilots)

    def _undetected(self, heard: Reception, header: Header) -> Packet:
        """A packet that keeps its samples, because the frame that is known helps to detect it."""
        sent = header.function
        if isinstance(sent, Amplified):
            self._active.is_used |= self._active.csi == "perfect"
            path = self._amplified_path(self.senders[0], sent)
            return path.packet(heard, header.frames, sent, self._active.csi)
        assert isinstance(sent, AgreedMaps)
        if self._active.csi == "tracked":
            raise ValueError(UNTRACKABLE)
        gains = self._channels(heard).gains[:, 0]
        layout = self._layout.with_points(self.alphabet.constellations[0])
        return Packet(header.frames, heard.train, HeardLabels(sent, layout, gains))
