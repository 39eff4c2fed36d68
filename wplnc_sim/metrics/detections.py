"""Marks what receivers detect against what their senders really sent."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wplnc_sim.channel.radio import Medium
from wplnc_sim.channel.signals import Reception
from wplnc_sim.metrics.accounts import FlowAccount
from wplnc_sim.metrics.errors import count_errors, left_out
from wplnc_sim.metrics.scores import DELIVERED, DetectorScore, FrameScore, Timing
from wplnc_sim.netcode.analog import Amplification
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.receiver.branch import Decision
from wplnc_sim.receiver.learner import OnlineLearner
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.tools.arrays import Array, Symbols

Watcher = Callable[[Receiver, Reception, Symbols], None]
"""Is shown each scored reception, with the (frames, symbols) labels that it truly holds."""

DetectorKey = tuple[str, str | None]
"""A relay, and the name of a compared detector or None."""


class Effort(NamedTuple):
    """What a learner has spent."""

    retrainings: int
    operations: int
    busy_symbols: int

    @classmethod
    def of(cls, learner: OnlineLearner) -> "Effort":
        return cls(learner.trainer.retrainings, learner.trainer.operations, learner.busy_symbols)


class Detections:
    def __init__(
        self,
        flows: Mapping[tuple[str, str], FlowAccount],
        timing: Timing,
        medium: Medium,
        kept: int,
    ) -> None:
        """It remembers each sender's last `kept` transmissions, and those that it must `keep`."""
        self.detectors: dict[DetectorKey, DetectorScore] = defaultdict(
            lambda: DetectorScore(timing)
        )
        self.decoders: dict[DetectorKey, FrameScore] = defaultdict(lambda: FrameScore(timing))
        self.watchers: list[Watcher] = []
        self._flows = flows
        self._medium = medium
        self._overtime = medium.overtime
        self._efforts: dict[OnlineLearner, Effort] = {}
        self._timing = timing
        self._sent: dict[str, deque[tuple[int, Packet]]] = defaultdict(lambda: deque(maxlen=kept))
        """By sender, each with its start. The newest comes first."""
        self._kept: WeakKeyDictionary[Reception, dict[str, Packet]] = WeakKeyDictionary()

    def note_sent(self, node: str, packet: Packet, now: int) -> None:
        self._sent[node].appendleft((now, packet))

    def keep(self, node: str, heard: Reception) -> None:
        """Remembers what a reception holds, for as long as the node has it."""
        packets = {sender: self._packet(sender, heard.start) for sender in heard.headers}
        self._kept[heard] = {sender: each for sender, each in packets.items() if each is not None}

    def note_learning(self, receiver: Receiver, heard: Reception) -> None:
        for branch in receiver.branches:
            if (learner := branch.learner) is not None:
                note = self._efforts.__setitem__
                self._overtime.count(heard.start + 1, note, learner, Effort.of(learner))

    def effort_of(self, learner: OnlineLearner) -> Effort:
        """Returns what it has spent within the run."""
        return self._efforts.get(learner) or Effort.of(learner)

    def mark(self, receiver: Receiver, heard: Reception) -> None:
        """Does nothing unless each of the receiver's senders began a frame with the reception."""
        sent = self.sent_in(heard, receiver.senders)
        if sent is None:
            return
        start = heard.start
        layout = receiver.decisions[0].layout
        labels = receiver.alphabet.labels_of(on_air(receiver, sent))
        gaps = sent[0].gaps
        if layout.is_coded:
            self._mark_raw(receiver, start, sent, labels)
            truth = receiver.alphabet.labels_of([packet.symbols for packet in sent])
        if not receiver.is_scored:
            return
        count = self._overtime.count
        for place, decision in enumerate(receiver.decisions):
            key = (receiver.node, receiver.branches[place].name)
            errors, bits = label_errors(receiver, labels, decision)
            errors = left_out(errors, gaps)
            if place == 0 and self._medium.trace.sinks:
                self._medium.witness.scored(heard, int(errors[0, 0]))
            add = self.detectors[key].add
            count(start + 1, add, errors, start, labels.shape[1], bits, decision.outcomes)
            if layout.is_coded:
                bits = layout.payload_bits
                errors = left_out(count_errors(truth, decision.symbols, bits, layout.width), gaps)
                count(start + 1, self.decoders[key].add, errors, start, bits, DELIVERED, start)
        # They follow one alphabet at each node.
        if not receiver.air.is_remodulated:
            for watcher in self.watchers:
                watcher(receiver, heard, labels)

    def sent_in(self, heard: Reception, senders: Sequence[str]) -> list[Packet] | None:
        """Returns the frame that each began with that reception, or None unless all did."""
        sent = []
        for sender in senders:
            packet = self._packet(sender, heard.start) or self._kept.get(heard, {}).get(sender)
            if packet is None or packet.function.announced.needs_own_frame:
                return None
            sent.append(packet)
        return sent

    def _packet(self, sender: str, start: int) -> Packet | None:
        for begun, packet in self._sent[sender]:
            if begun == start:
                return packet
        return None

    def amplified(self, relay: str, start: int) -> Amplification:
        """Returns what a relay did to the transmission that it began then, for `csi: perfect`."""
        packet = self._packet(relay, start)
        if packet is not None and isinstance(packet.function, Amplification):
            return packet.function
        raise ValueError("under csi: perfect, ask for an amplified packet as soon as it is heard")

    def _mark_raw(
        self, receiver: Receiver, start: int, sent: Sequence[Packet], labels: Symbols
    ) -> None:
        """Counts the bits for each flow that has a frame among them, and ends at this node."""
        if start < self._timing.counted_from:
            return
        node = receiver.node
        errors, bits = label_errors(receiver, labels, receiver.decisions[0])
        errors = np.delete(errors, list(sent[0].gaps), axis=0)
        named = {frame[:2] for packet in sent for frame in packet.frames} & self._flows.keys()
        for source in {s for s, d in named if d == node or node in self._flows[s, d].also_for}:
            add = self._flows[source, node].note_raw_bits
            self._overtime.count(start + 1, add, len(errors) * bits, int(errors[:, 1].sum()))

    def flush(self) -> None:
        for decoder in self.decoders.values():
            decoder.flush()
        for detector in self.detectors.values():
            detector.flush()


def on_air(receiver: Receiver, sent: Sequence[Packet]) -> list[Symbols]:
    """Returns the symbols that a receiver's senders put on the air for their packets."""
    layout = receiver.branches[0].blocks.layout
    if layout.air is layout and not receiver.air.planes:
        return [packet.symbols for packet in sent]
    return [
        receiver.air.format_of(sender, frames, function).on_air(symbols)
        for sender, (frames, symbols, function, _) in zip(receiver.senders, sent, strict=True)
    ]


def label_errors(receiver: Receiver, labels: Symbols, made: Decision) -> tuple[Array, int]:
    """Returns each frame's errors on the air, and among how many bits."""
    air = made.layout.air
    width, bits = air.width, air.scored_bits
    # Rows need not be as many as a sender's bits. A table's extra labels carry no more of them.
    if made.layout is not air and receiver.alphabet.label_bits != width:
        width = receiver.alphabet.label_bits
        bits = width * labels.shape[1]
    elif air.payload_symbols != labels.shape[1]:
        bits = width * labels.shape[1]
    return count_errors(labels, made.labels, bits, width), bits
