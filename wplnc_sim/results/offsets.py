"""The timings, carrier offsets and DC offset that a node finds, beside the true ones."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wplnc_sim.channel.impairments import DcOffset, FrequencyOffset, Impairment
from wplnc_sim.channel.link import Link
from wplnc_sim.channel.signals import Reception, SentGains
from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.burst import Burst, BurstBatch, Preamble
from wplnc_sim.equalisation.model import ChannelModel
from wplnc_sim.equalisation.noise import mean_of
from wplnc_sim.receiver.branch import Branch, Prepared
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.receiver.truth import DirectTruth, TrueLink
from wplnc_sim.results.recording import OffsetSeries
from wplnc_sim.simulation.network import Network
from wplnc_sim.tools.arrays import Array

MOST_FRAMES = 512
"""Of one node. Of more, every second one is kept, or every fourth, and so on."""


class FrameOffsets(NamedTuple):
    """Those of one frame. NaN stands for what is not known."""

    timings: Array
    """(senders,): in symbols, in the middle of the frame."""
    carriers: Array
    """(senders,): in cycles a symbol."""
    dc: complex
    """In each sample that the first antenna takes."""


def has_offsets(bounds: ChannelBounds) -> bool:
    return has_timings(bounds) or bounds.has_carrier_offsets or bounds.has_dc_offset


def has_timings(bounds: ChannelBounds) -> bool:
    return bounds.longest_delay > 0 or bounds.basis is not None


def finding_branch(receiver: Receiver) -> int:
    """Returns the place of the first branch that is not told the channel, or else 0."""
    return next((k for k, each in enumerate(receiver.branches) if each.csi != "perfect"), 0)


def found_offsets(
    branch: Branch, prepared: Prepared, senders: int, rate: int, row: int = 0
) -> FrameOffsets:
    """Returns what a branch took them to be, at a node that takes `rate` samples a symbol."""
    bounds = branch.blocks.bounds
    unknown = np.full(senders, math.nan)
    found = FrameOffsets(unknown, unknown, complex(math.nan, math.nan))
    model = None if branch.csi == "perfect" else prepared.model(row)
    if model is not None:
        found = found._replace(timings=model.timings())
    dcs = []
    if prepared.offsets:
        found = found._replace(carriers=prepared.offsets[row].carriers)
        dcs.append(prepared.offsets[row].dc[0])
    if branch.learner is not None and model is not None:
        dcs.append(mean_of(model.noise)[0])
    return found._replace(dc=sum(dcs) * math.sqrt(bounds.rate / rate)) if dcs else found


class TrueOffsets:
    """Works them out from the radios' impairments, and from links that the run does not use."""

    def __init__(self, network: Network, link: Callable[[str, str], Link]) -> None:
        self._network = network
        self._link = link

    def of(self, receiver: Receiver, heard: Reception) -> FrameOffsets:
        """A fading path's own turning counts as carrier offset. No receiver could tell the two."""
        model = self._model(receiver, heard)
        steps = (model.taps[..., 1:] * model.taps[..., :-1].conj()).sum(axis=(1, 2, 3))
        carriers = np.angle(steps) / (2 * np.pi) + self.oscillators(receiver)
        return FrameOffsets(model.timings(), carriers, self.dc(receiver.node))

    def oscillators(self, receiver: Receiver) -> Array:
        """Returns (senders,): the carrier offsets that the radios cause, in cycles a symbol."""
        radios = self._network.radios
        own = _hertz(self._first_chain(receiver.node))
        hertz = np.array([own + _hertz(radios[name].transmitter) for name in receiver.senders])
        return np.asarray(hertz / self._network.scenario.symbol_rate)

    def dc(self, node: str) -> complex:
        """Returns the constant in each sample at the first antenna."""
        constant = 0j
        for each in self._first_chain(node):
            if isinstance(each, DcOffset):
                constant += each.offset
            elif isinstance(each, FrequencyOffset) and each.hz:
                # It has become a tone.
                constant = 0j
        return constant

    def _first_chain(self, node: str) -> Sequence[Impairment]:
        return next(iter(self._network.radios[node].mixer.impairments), ())

    def _model(self, receiver: Receiver, heard: Reception) -> ChannelModel:
        blocks = receiver.branches[0].blocks
        ways = [TrueLink(self._link(name, receiver.node), SentGains()) for name in receiver.senders]
        no_pilots = Preamble(receiver.alphabet.points[:, :0])
        template = Burst.of_frame(receiver.alphabet, blocks.layout, no_pilots)
        length = blocks.layout.length - blocks.layout.guard
        batch = BurstBatch(heard.train[None], 1, template, heard.start, length)
        return DirectTruth(ways, blocks.bounds)(batch).of(0)


def _hertz(chain: Sequence[Impairment]) -> float:
    return sum(each.hz for each in chain if isinstance(each, FrequencyOffset))


class _Row(NamedTuple):
    number: int
    """That of its exchange, among those in which the node heard anything."""
    start: int
    senders: tuple[str, ...]
    found: FrameOffsets
    true: FrameOffsets


class OffsetLog:
    """Keeps those of one node's frames, evenly spread over a run of any length."""

    def __init__(self, network: Network, truth: TrueOffsets, node: str, detector: str) -> None:
        self._network = network
        self._truth = truth
        self._node = node
        self._detector = detector
        self._rows: list[_Row] = []
        self._bounds: set[ChannelBounds] = set()
        self._exchange: int | None = None
        self._number = -1
        self._stride = 1

    def add(self, receiver: Receiver, heard: Reception) -> None:
        for row, own in heard.rows():
            self._add_row(receiver, own, row)

    def _add_row(self, receiver: Receiver, heard: Reception, row: int) -> None:
        # Counting frames, it could come to keep only one of an exchange's slots.
        exchange = self._network.schedule.exchange_at(heard.start)
        self._number += exchange != self._exchange
        self._exchange = exchange
        if self._number % self._stride:
            return
        place = finding_branch(receiver)
        branch, prepared = receiver.branches[place], receiver.decisions[place].prepared
        rate = receiver.air.samples_per_symbol[self._node]
        found = found_offsets(branch, prepared, len(receiver.senders), rate, row)
        true = self._truth.of(receiver, heard)
        self._rows.append(_Row(self._number, heard.start, receiver.senders, found, true))
        self._bounds.add(branch.blocks.bounds)
        if len(self._rows) > MOST_FRAMES and self._number:
            self._stride *= 2
            self._rows = [row for row in self._rows if row.number % self._stride == 0]

    def series(self) -> OffsetSeries:
        # In a train, each slot brought its frames of many exchanges at once.
        rows = sorted(self._rows, key=lambda row: row.start)
        symbol_rate = self._network.scenario.symbol_rate
        senders = list(dict.fromkeys(name for row in rows for name in row.senders))
        timings, carriers = np.full((2, 2, len(rows), len(senders)), math.nan)
        for index, row in enumerate(rows):
            places = [senders.index(name) for name in row.senders]
            timings[:, index, places] = row.found.timings, row.true.timings
            carriers[:, index, places] = row.found.carriers, row.true.carriers
        dc = np.array([(row.found.dc, row.true.dc) for row in rows]).T
        nothing = np.empty(0)
        return OffsetSeries(
            self._node,
            self._detector,
            senders,
            np.array([row.start for row in rows]) / symbol_rate,
            timings if any(map(has_timings, self._bounds)) else nothing,
            carriers * symbol_rate if any(b.has_carrier_offsets for b in self._bounds) else nothing,
            dc if any(b.has_dc_offset for b in self._bounds) else nothing,
        )
