"""Turns what a radio hears into packets.

    samples -> synchroniser -> estimator -> equaliser -> detector -> decoder -> packet

Every link takes this one way. A flat link has one tap and one antenna, and its equaliser has
nothing to do.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from wplnc_sim.channel.air_interface import AirInterface
from wplnc_sim.channel.signals import Header, Reception
from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.detectors.base import WithPrior, checked_log_probs, gives_pair_probabilities
from wplnc_sim.equalisation.burst import Burst, BurstBatch
from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import total_variance
from wplnc_sim.equalisation.taps import energy
from wplnc_sim.learning.tracking import ChannelTracker
from wplnc_sim.netcode.adaptive import AgreedMaps, ChosenMap
from wplnc_sim.netcode.analog import Amplified
from wplnc_sim.netcode.functions import NetworkFunction, Xor
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.netcode.packet import FrameId, Packet, packet_of_rows, xor_of_frames
from wplnc_sim.netcode.rows import MOST_ROWS, Rows
from wplnc_sim.phy.alphabet import Alphabet, Part
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.phy.packing import repacked
from wplnc_sim.receiver.branch import Branch, Decision, Prepared, coherence
from wplnc_sim.receiver.deferred import RelayedLabels, RelayedSum
from wplnc_sim.receiver.pickup import picked_up
from wplnc_sim.receiver.slicer import Slicer
from wplnc_sim.receiver.synchroniser import Synchroniser
from wplnc_sim.tools.arrays import Array, Samples, Symbols

# As a log-probability. No LLR is surer than this.
_RULED_OUT = -60.0
_ASK_BY_HEADERS = "node.receiver(*heard.headers), if there are any"


class Observer(Protocol):
    """Is told what a node's own receivers work on. Nothing comes back."""

    def trained(self, heard: Reception, rows: Mapping[str, int]) -> None: ...

    def shown(self, receiver: "Receiver", heard: Reception) -> None: ...

    def decided(self, receiver: "Receiver", heard: Reception) -> None: ...


class Centres(NamedTuple):
    """Where a receiver takes the pairs of a frame to land."""

    points: Array
    """(pairs,)."""
    noise: float
    """The variance around each."""


class ChannelEstimate(NamedTuple):
    """What a receiver believes of its senders' channels in one frame, with their own gains."""

    taps: Array
    """(senders, antennas, taps, times): the impulse responses. `times` is 1 unless they move."""
    noise: float
    """Its variance in one sample, interference included."""

    @property
    def gains(self) -> Array:
        """(senders,): the first tap at the first antenna, in the middle of the frame."""
        return np.asarray(self.taps[:, 0, 0, self.taps.shape[3] // 2])

    @property
    def snr_db(self) -> Array:
        """(senders,): the power of all taps over the noise, averaged over the antennas."""
        power = (np.abs(self.taps) ** 2).sum(axis=2).mean(axis=(1, 2))
        return np.asarray(10 * np.log10(np.maximum(power / self.noise, np.finfo(float).tiny)))


Method = TypeVar("Method", bound=Callable[..., Any])


def _in_the_format_sent(method: Method) -> Method:
    """Hands the call to another receiver, if the headers name another format than the usual."""

    @wraps(method)
    def suited(self: "Receiver", heard: Reception, *arguments: Any, **keywords: Any) -> Any:
        for header in heard.headers.values():
            if header.modulation is not None or header.control_bytes is not None:
                return method(self._receiver_for(heard), heard, *arguments, **keywords)
        return method(self, heard, *arguments, **keywords)

    return cast(Method, suited)


class Receiver:
    """Detects frames that `senders` send at once. Get one from `Node.receiver`.

    With one sender it gives that sender's symbols. With several it gives their *labels*: the
    symbols of the packet that combines them, by default their XOR. It follows the `modulation` that
    a header names.

    A reception goes through a synchroniser, and then through a *branch* for each detector: a
    channel estimator or a learner, the equaliser, the detector, and the channel decoder. The first
    branch is the one in use; the others are only compared. Each reception is scored once, whatever
    is asked.
    """

    def __init__(
        self,
        node: str,
        senders: tuple[str, ...],
        alphabet: Alphabet,
        layout: TxFormat,
        *,
        air: AirInterface,
        function: NetworkFunction,
        synchroniser: Synchroniser,
        branches: Sequence[Branch],
        agreed: AgreedMaps | None,
        centre_tracker: ChannelTracker | None,
        relayed_sum: Callable[[str, Amplified, str | None], RelayedSum],
        is_scored: bool,
        is_shortened: bool,
        report: Callable[["Receiver", Reception], None] | None,
    ) -> None:
        self.node = node
        self.senders = senders
        self.alphabet = alphabet
        self.branches = branches
        self.is_scored = is_scored
        self.is_shortened = is_shortened
        self.observer: Observer | None = None
        self.decisions: list[Decision] = []
        self.air = air
        self.suited_to: Callable[[Sequence[Header]], Receiver] | None = None
        self._only_sender = senders[0] if len(senders) == 1 else None
        self._layout = layout
        self._function = function
        self._synchroniser = synchroniser
        self._active, *self._compared = branches
        self._agreed = agreed
        self._centre_tracker = centre_tracker
        self._relayed_sum = relayed_sum
        self._relayed_labels: dict[AgreedMaps, RelayedLabels] = {}
        self._report = report
        has_rows = air.planes and layout is air.formats[senders[0]]
        needs_stages = self._compared or agreed or centre_tracker or has_rows
        is_sliced = not needs_stages and Slicer.stands_for(self._active)
        self._slicer = Slicer(self._active) if is_sliced else None
        self._latest: Reception | None = None
        self._prepared: list[Prepared] = []
        self._decided_part: Part = None

    @_in_the_format_sent
    def packet(self, heard: Reception, known: Packet | None = None) -> Packet:
        """Returns the frames that the senders' headers name, as detected.

        With a packet that is `known` to be part of them, it returns what is left. An amplified sum,
        or labels under a map that changes, can be detected only then: here, or later by a `Solver`.
        """
        if known is not None:
            return self.packet(heard).without(known)
        headers = heard.headers
        if self._only_sender in headers:
            header = headers[self._only_sender]
            if header.function.needs_own_frame:
                return self._deferred(heard, header)._replace(gaps=header.gaps)
            packet = Packet(header.frames, self._symbols(heard), header.function, header.gaps)
            return packet if self.air.addressing is None else self.air.addressing.stamped(packet)
        frames: tuple[FrameId, ...] = ()
        for sender in self.senders:
            if sender not in headers:
                advice = "node.resolve(heard)" if self.air.addressing else _ASK_BY_HEADERS
                raise ValueError(
                    f"this reception shows no whole frame from {sender!r}; use {advice}"
                )
            frames += headers[sender].frames
        symbols = self._symbols(heard)
        if type(self._function) is Rows:
            return packet_of_rows(frames, symbols, self._function)
        packet = Packet(frames, symbols, self._function)
        return packet if self.air.addressing is None else self.air.addressing.stamped(packet)

    @_in_the_format_sent
    def detect(self, heard: Reception) -> Symbols:
        """(symbols,): the decisions on the payload. Under a code, its bits after decoding.

        What a relay has amplified, or sent under a map that changes, needs `packet`.
        """
        is_stamped = self.air.addressing and heard.headers.keys() >= set(self.senders)
        first: Symbols = (self.packet(heard).symbols if is_stamped else self._symbols(heard))[0]
        return first.copy()

    @_in_the_format_sent
    def xor_of(self, heard: Reception, places: Sequence[int]) -> Symbols:
        """(1, symbols): the XOR of only the senders at those places in `senders`.

        The others are weighed, but not decided on. Only the first XOR that is asked for is scored.
        """
        part = tuple(sorted(set(places)))
        if not part or part[0] < 0 or part[-1] >= len(self.senders):
            raise ValueError(f"places run from 0 to {len(self.senders) - 1}, not {places}")
        return self.decide(heard, part).symbols

    @_in_the_format_sent
    def xor_packet(
        self, heard: Reception, places: Sequence[int], known: Sequence[Packet] = ()
    ) -> Packet:
        """Returns `xor_of` as a packet, with the frames that those senders' headers name.

        `known` may have what `Solver.about` says of the frames, if each sender sent one. The
        detector then weighs only the symbols that agree with it.
        """
        symbols = self.xor_of(heard, places)
        (made, *_) = self.decisions
        if known and gives_pair_probabilities(type(made.prepared.detector)):
            detector = WithPrior(made.prepared.detector, self._prior(heard, known))
            prepared = replace(made.prepared, detector=detector)
            symbols = self._active.decide(prepared, made.layout).symbols
        frames = xor_of_frames(heard.headers[self.senders[place]].frames for place in places)
        return Packet(frames, symbols, self.air.xor_of(frames))

    @_in_the_format_sent
    def rows_of(self, heard: Reception, rows: Rows) -> Symbols:
        """(1, symbols): the labels under independent `rows`, in place of the node's own map."""
        if self._only_sender is None:
            return self.decide(heard, rows).symbols
        return rows.labels_of([self.decide(heard).symbols])

    @_in_the_format_sent
    def rows_packet(self, heard: Reception, rows: Rows) -> Packet:
        """Returns `rows_of` as a packet. Each sender's header must name one frame."""
        frames = [heard.headers[sender].frames[0] for sender in self.senders]
        return packet_of_rows(frames, self.rows_of(heard, rows), rows)

    @_in_the_format_sent
    def centres(self, heard: Reception) -> Centres:
        """Where it takes each pair to land in that frame, (pairs,), and the noise variance.

        Under `hnc: learned` those are learned; otherwise they follow from its channel knowledge.
        Off flat links they are those of the equaliser's output, in the middle of the frame.
        """
        return self._centres(heard, self._active.blocks.gains)

    # (n, dimensions, pairs), at their true distances, where one sample would not keep those.
    def signal_space(self, heard: Reception) -> Centres:
        return self._centres(heard, self._active.blocks.signal_space)

    @_in_the_format_sent
    def llrs(self, heard: Reception) -> Array:
        """(symbols, bits): ln P(0)/P(1) for each bit of each label on the air."""
        prepared = self.decide(heard).prepared
        return prepared.detector.llrs(prepared.blocks.block(0))

    def decode(self, llrs: Array) -> Symbols:
        """(symbols,): what `detect` gives, but from LLRs such as the sum of several copies' `llrs`.

        Flattened, the LLRs of a frame are in the same order on any modulation.
        """
        layout = self._format_of_labels()
        count = layout.carried_bits
        flat = np.asarray(llrs, np.float32).reshape(1, -1)
        most = max(count + MOST_ROWS - 1, layout.air.payload_symbols * self.alphabet.label_bits)
        if not count <= flat.size <= most or np.isnan(flat).any():
            raise ValueError(
                f"decode takes one frame's {count} LLRs, with any padding and no NaN, not "
                f"{np.shape(llrs)}; add copies up first"
            )
        if isinstance(layout, CodedFormat):
            decoded: Symbols = layout.decode(flat.clip(_RULED_OUT, -_RULED_OUT))[0]
            return decoded
        return np.asarray(repacked((flat[:, :count] < 0).view(np.uint8), 1, layout.width)[0])

    @_in_the_format_sent
    def channel(self, heard: Reception) -> ChannelEstimate:
        """Returns a `ChannelEstimate`: its detector's, or for a learned one the pilots'.

        It works on a control frame too.
        """
        if self.air.addressing and self.suited_to and self._only_sender and not heard.headers:
            is_short = heard.train.shape[1] < self._layout.length - self._layout.guard
            controls = self.air.controls_lasting(self._only_sender, heard.train.shape[1])
            if is_short and controls:
                header = Header(control_bytes=controls[0].layout.payload_bits // 8)
                return self.suited_to([header]).channel(heard)
        if self._active.csi == "pilots":
            # The payload's scatter would count any drift as noise.
            model = self._active.estimate(self._synchroniser.frames(heard).without_payloads()).of(0)
        else:
            if heard is not self._latest and self._active.learner is None:
                self._prepare(heard)
            model = self._model(heard)
        return ChannelEstimate(np.array(model.taps, complex), total_variance(model.noise))

    @_in_the_format_sent
    def pair_log_probs(self, heard: Reception) -> Array:
        """(symbols, pairs): ln P of each combination of the senders' symbols, on the air."""
        prepared = self.decide(heard).prepared
        return checked_log_probs(prepared.detector, prepared.blocks.block(0))

    @_in_the_format_sent
    def strength(self, heard: Reception) -> float:
        """The weakest sender's estimated power over the noise, as a ratio and not in decibels.

        It is measured at the first antenna, which also transmits, so it estimates the reverse link.
        """
        state = self._prepared[0].state if heard is self._latest else None
        taps = (self._model(heard).taps if state is None else state.taps[0])[:, 0]
        return min(map(energy, taps)) / int(taps.shape[2])

    @property
    def pilot_rows(self) -> dict[str, int]:
        return dict(self._synchroniser.rows)

    def train(self, heard: Reception, rows: Mapping[str, int]) -> None:
        batch = self._synchroniser.training(heard, [rows[sender] for sender in self.senders])
        for branch in self.branches:
            branch.train(batch)
        if self._centre_tracker is not None:
            self._centre_tracker.learn([self._equalised(batch).of(0)], coherence(self._layout))

    @_in_the_format_sent
    def pick_up(self, heard: Reception) -> tuple[Samples, Array]:
        batch = self._equalised(self._synchroniser.frames(heard))
        return picked_up(batch, self._active.estimate(batch))

    def _symbols(self, heard: Reception) -> Symbols:
        """Returns (frames, symbols) under its own map: by the short way, if there is one."""
        is_begun = heard is self._latest or self.alphabet.part is not None
        if self._slicer is None or self.observer is not None or is_begun:
            return self.decide(heard).symbols
        labels = self._slicer.labels(heard.train, self._synchroniser.expected(heard).preamble)
        self._active.is_used = True
        heard.detected.append(self.senders)
        if self._report is not None and self not in heard.reported_by:
            heard.reported_by += (self,)
            self._latest = None
            prepared = partial(self._prepared_by_active, heard)
            self.decisions = [Decision(labels, labels, self._layout, (), prepared)]
            self._report(self, heard)
        return labels

    def _prepared_by_active(self, heard: Reception) -> Prepared:
        return self._active.prepare(self._synchroniser.frames(heard))

    def _equalised(self, batch: BurstBatch) -> BurstBatch:
        """Returns the frames at the rate that the equaliser works at."""
        return batch.at_rate(self._active.blocks.bounds.rate)

    def _prepare(self, heard: Reception) -> None:
        """Has each branch estimate the channel, or learn."""
        if self.alphabet.part is not None:
            self.alphabet.use_part(None)
        batch = self._synchroniser.frames(heard)
        self._prepared = [self._active.prepare(batch)]
        for branch in self._compared:
            self._prepared.append(branch.prepare(batch))
        self._latest = heard
        # For the trace, which tells wanted senders from interferers by it.
        heard.detected.append(self.senders)
        self.decisions = []
        if self.observer is not None:
            self.observer.shown(self, heard)
        if self._centre_tracker is not None:
            self._centre_tracker.track(self._equalised(batch).of(0).without_payload())

    # By all the stages. What each branch has made of it is then in `decisions`.
    def decide(self, heard: Reception, part: Part = None) -> Decision:
        if heard is not self._latest:
            self._prepare(heard)
        if self.alphabet.part != part:
            self.alphabet.use_part(part)
        if self.decisions:
            if part != self._decided_part:
                self._decided_part = part
                self.decisions[0] = self._active.decide(self._prepared[0], self._format(heard))
            return self.decisions[0]
        self._decided_part = part
        if self._agreed is not None:
            self._choose_map(self._agreed, heard)
        layout = self._format(heard) if self.air.planes else self._layout
        self.decisions = [self._active.decide(self._prepared[0], layout)]
        if self._compared:
            others = zip(self._compared, self._prepared[1:], strict=True)
            self.decisions += [branch.decide(prepared, layout) for branch, prepared in others]
        if (self._report or self.observer) and self not in heard.reported_by:
            heard.reported_by += (self,)
            if self._report is not None:
                self._report(self, heard)
            if self.observer is not None:
                self.observer.decided(self, heard)
        return self.decisions[0]

    def _format(self, heard: Reception) -> TxFormat:
        """Returns that of the packet which the labels hold. Planar ones differ in their rows."""
        if self._only_sender in heard.headers and self._layout is self.air.formats[self.senders[0]]:
            header = heard.headers[self.senders[0]]
            return self.air.format_of(self.senders[0], header.frames, header.function)
        return self._format_of_labels()

    def _format_of_labels(self) -> TxFormat:
        if self._layout is not self.air.formats[self.senders[0]] or self.air.is_remodulated:
            return self._layout
        return self.air.format_for(self.senders[0], self.alphabet.label_bits)

    def _receiver_for(self, heard: Reception) -> "Receiver":
        headers = [heard.headers.get(sender, Header()) for sender in self.senders]
        is_usual = all(each.modulation is None and each.control_bytes is None for each in headers)
        return self if is_usual or self.suited_to is None else self.suited_to(headers)

    def _prior(self, heard: Reception, known: Sequence[Packet]) -> Array:
        """Returns (symbols, pairs): what counts against each pair that these packets rule out."""
        places = {heard.headers[name].frames[0]: k for k, name in enumerate(self.senders)}
        prior = np.zeros((self._layout.air.payload_symbols, self.alphabet.size))
        for frames, symbols, function, _ in known:
            assert isinstance(function, Xor | HncMap | Rows)
            by_pair = function.labels_of([self.alphabet.symbols[places[each]] for each in frames])
            layout = self.air.format_of(self.senders[places[frames[0]]], frames, function)
            (values,) = layout.packed(symbols, int(by_pair.max()).bit_length())
            prior[: len(values)] += _RULED_OUT * (values[:, None] != by_pair)
        return prior

    def _choose_map(self, agreed: AgreedMaps, heard: Reception) -> None:
        index = agreed.book.choose(*self.signal_space(heard)) if agreed.chosen_by else 0
        self.alphabet.use(agreed.book.maps[index])
        self._function = ChosenMap(agreed, index)

    def _centres(self, heard: Reception, gains: Callable[[Burst, ChannelModel], Array]) -> Centres:
        if heard is not self._latest:
            self._prepare(heard)
        model = self._model(heard) if self._centre_tracker is None else self._centre_tracker.model
        burst = self._equalised(self._synchroniser.frames(heard)).of(0)
        points = self.alphabet.points if model.points is None else model.points
        return Centres(gains(burst, model) @ points, total_variance(model.noise))

    def _model(self, heard: Reception) -> ChannelModel:
        """Returns what the detector in use is given, or for a learned one what the pilots show."""
        active = self._active
        if heard is self._latest and (state := self._prepared[0].state) is not None:
            return state.of(0)
        has_pilots = self._layout.pilots >= active.blocks.bounds.fewest_pilots(len(self.senders))
        if active.learner is not None and not has_pilots and active.learner.trainer.model:
            return active.learner.trainer.model
        return active.estimate(self._synchroniser.frames(heard)).of(0)

    def _deferred(self, heard: Reception, header: Header) -> Packet:
        sent = header.function
        active = self._active
        active.is_used |= active.csi == "perfect"
        if isinstance(sent, Amplified):
            return self._relayed_sum(self.senders[0], sent, active.csi).packet(heard, header.frames)
        index = None
        if isinstance(sent, ChosenMap):
            index = sent.index
            sent = sent.agreed
        assert isinstance(sent, AgreedMaps)
        active.is_used = True
        if sent not in self._relayed_labels:
            usual = self.alphabet.constellations[0]
            self._relayed_labels[sent] = RelayedLabels(sent, usual, active.estimator)
        batch = self._equalised(self._synchroniser.frames(heard))
        return self._relayed_labels[sent].packet(heard, header.frames, batch, index)
