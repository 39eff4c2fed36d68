"""Watches a run for its figures. It may see the truth, and it changes nothing."""

import math
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from wplnc_sim.channel.signals import Reception
from wplnc_sim.detectors.reference import Map
from wplnc_sim.detectors.weights import Weights
from wplnc_sim.engine.trace import Event
from wplnc_sim.metrics.scores import SERIES_WINDOWS
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.receiver.branch import Branch, Prepared
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.results.measures.measurement import path_in
from wplnc_sim.results.offsets import OffsetLog, TrueOffsets, finding_branch, has_offsets
from wplnc_sim.results.recording import Recording, Snapshot
from wplnc_sim.results.regions import FrozenDetector, freeze
from wplnc_sim.results.spectrum import SpectrumMeter
from wplnc_sim.scenario.planning.plan import usable_derived_links
from wplnc_sim.simulation.links import new_link
from wplnc_sim.simulation.network import Network
from wplnc_sim.stats.tally import Bins
from wplnc_sim.tools.arrays import Array

STILLS = 4
_FILM_FRAMES = 100
_FILMED_EXCHANGES = 500
_TIMELINE_SLOTS = 8
_CONTENDED_TIMELINE_SLOTS = 20
_TIMELINE_EVENTS = 5000
_SAMPLES_SHOWN = 600
# In cycles. Samples are shown with the regions only while no carrier has turned by more.
_MOST_TURN = 1 / 24
_MOST_METRICS = 2000
# Of other events the timeline shows nothing, and a behaviour's values may be of any size.
_NOT_DRAWN = ("offer", "discard", "acknowledged", "log", "end")


class _PendingSnapshot(NamedTuple):
    """A snapshot whose regions are still to be worked out, from these detectors by title."""

    snapshot: Snapshot
    detectors: dict[str, FrozenDetector | None]


class Recorder:
    def __init__(self, network: Network, film: bool) -> None:
        self._network = network
        self._recording = Recording()
        self._path = partial(path_in, network.scenario)
        frames = _expected_exchanges(network)
        moments = np.linspace(0, frames - 1, STILLS)
        if film:
            moments = np.r_[
                moments, np.linspace(0, min(frames, _FILMED_EXCHANGES) - 1, _FILM_FRAMES)
            ]
        due = sorted({int(moment) for moment in moments}, reverse=True)
        timeline = self._end_of_first_slots(0) + network.schedule.exchange
        self.seen_alone = {*due, *range(network.schedule.exchange_at(timeline) + 1)}
        """The exchanges that it must be shown by themselves, and not in a train."""
        self._due: dict[str, list[int]] = defaultdict(due.copy)
        self._watched: dict[str, Receiver] = {}
        self._pending: dict[str, list[_PendingSnapshot]] = defaultdict(list)
        self._link = cache(partial(new_link, network.scenario, network.plan))
        self._truth = TrueOffsets(network, self._link)
        self._spectra: dict[str, SpectrumMeter] = {}
        self._offsets: dict[str, OffsetLog] = {}
        self._metrics: dict[tuple[str, str], Bins] = {}
        """By node and name: the count and the sum of what was recorded."""
        self._timeline_end: int | None = None
        self._shown_until = 0
        self._network.ledger.on_record = self._note_value
        self._network.trace.sinks.append(self._note_event)
        self._network.ledger.detections.watchers += [self._watch, self._measure]

    def finish(self) -> Recording:
        self._recording.series = self._series()
        for pending in self._pending.values():
            self._recording.snapshots += _with_regions(pending)
        self._recording.spectra = [each.spectrum() for each in self._spectra.values()]
        self._recording.offsets = [each.series() for each in self._offsets.values()]
        network = self._network
        self._recording.derived_links = usable_derived_links(network.scenario, network.plan)
        for relay, receiver in self._watched.items():
            for branch in receiver.branches:
                if branch.learner is not None:
                    path = self._path(relay, branch.name)
                    self._recording.first_losses[path] = branch.learner.trainer.first_losses
        return self._recording

    def weights(self) -> dict[str, Weights]:
        """By each learned detector's path in the results; the active ones come first."""
        branches = [
            (relay, branch) for relay, each in self._watched.items() for branch in each.branches
        ]
        return {
            self._path(relay, branch.name): weights
            for relay, branch in sorted(branches, key=lambda entry: entry[1].name is not None)
            if branch.learner is not None and (weights := branch.learner.trainer.weights())
        }

    def _note_event(self, event: Event) -> None:
        timeline = self._recording.timeline
        if event["event"] in _NOT_DRAWN:
            return
        if event["event"] == "node":
            timeline += [event] if event["outages"] else []
            return
        if self._timeline_end is None:
            self._timeline_end = self._end_of_first_slots(event["start"])
        end = self._timeline_end
        # Receptions are told of when they end, so wait for those of the last slot that is shown.
        if event["start"] > max(end, self._shown_until) or len(timeline) >= _TIMELINE_EVENTS:
            self._network.trace.sinks.remove(self._note_event)
        elif event["start"] < end or event["end"] == end:
            timeline.append(event)
            latest = end + self._network.schedule.slot
            self._shown_until = min(max(self._shown_until, event["end"]), latest)

    def _end_of_first_slots(self, first_event: int) -> int:
        """With light traffic nothing may happen for long."""
        schedule = self._network.schedule
        if self._network.plan.contention is not None:
            return first_event + _CONTENDED_TIMELINE_SLOTS * schedule.exchange
        return max(first_event, schedule.origin) + _TIMELINE_SLOTS * schedule.slot

    def _note_value(self, node: str, name: str, value: float, now: int) -> None:
        if (node, name) not in self._metrics:
            if len(self._metrics) >= _MOST_METRICS:
                return
            self._metrics[node, name] = Bins(2, SERIES_WINDOWS)
        # What is recorded as an exchange ends is about that exchange.
        exchange = self._network.schedule.exchange_at(now - 1)
        self._metrics[node, name].add_one(exchange, 1, value)

    def _true_gains(self, receiver: Receiver, time: int) -> Array:
        """Returns (senders, 1): those of the symbol that is sent then, with its carrier's phase."""
        links = [self._link(sender, receiver.node) for sender in receiver.senders]
        peak = time + links[0].lead
        turns = np.exp(2j * np.pi * peak * self._truth.oscillators(receiver))
        gains = np.array([link.paths[0].gains(peak, 1)[0] for link in links])
        return np.asarray(gains * turns[:, None])

    def _measure(self, receiver: Receiver, heard: Reception, truth: Array) -> None:
        node = receiver.node
        blocks = receiver.branches[0].blocks
        if self._network.scenario.waveform is not None:
            if node not in self._spectra:
                rate = receiver.air.samples_per_symbol[node]
                self._spectra[node] = SpectrumMeter(node, blocks.layout, rate)
            self._spectra[node].add(heard)
        if has_offsets(blocks.bounds):
            if node not in self._offsets:
                name = _described(receiver.branches[finding_branch(receiver)])
                self._offsets[node] = OffsetLog(self._network, self._truth, node, name)
            self._offsets[node].add(receiver, heard)

    def _watch(self, receiver: Receiver, heard: Reception, truth: Array) -> None:
        relay = receiver.node
        watched = self._watched.setdefault(relay, receiver)
        # A relay is drawn for the first of its receivers that has the most senders.
        if len(receiver.senders) > len(watched.senders):
            self._watched[relay] = receiver
            self._pending.pop(relay, None)
            self._due.pop(relay, None)
        elif receiver is not watched:
            return
        due = self._due[relay]
        exchange = self._network.schedule.exchange_at(heard.start)
        if not due or exchange < due[-1] or len(heard.train) > 1:
            return
        while due and exchange >= due[-1]:
            due.pop()
        # Weights that cannot be saved should fail the run at its start, not at its end.
        self.weights()
        if self._is_drawn(receiver):
            self._pending[receiver.node].append(self._snapshot(receiver, heard, truth))

    def _is_drawn(self, receiver: Receiver) -> bool:
        """Regions and h belong to relays on flat links."""
        is_relay = receiver.node in self._network.plan.topology.relays
        return is_relay and receiver.branches[0].blocks.is_plain

    def _snapshot(self, receiver: Receiver, heard: Reception, truth: Array) -> _PendingSnapshot:
        frame = self._network.plan.frame_format.air
        middle = heard.start + frame.pilots + frame.payload_symbols // 2
        channel = Channel(self._true_gains(receiver, middle), 1.0)
        extent = 1.05 * float(np.abs(channel.gains).sum() * np.abs(receiver.alphabet.points).max())
        # A symbol's filter adds up that many samples of a constant, and keeps the noise's power.
        rate = receiver.air.samples_per_symbol[receiver.node]
        dc = self._truth.dc(receiver.node) * math.sqrt(rate)
        extent += 2.5 + abs(dc)
        detectors = {
            _title(branch): _frozen(each.prepared)
            for branch, each in zip(receiver.branches, receiver.decisions, strict=True)
        }
        if not any(s.spec.type_name == "map" and s.csi == "perfect" for s in receiver.branches):
            active = receiver.decisions[0].prepared
            informed = active.blocks.block(0)._replace(channel=channel, equaliser=None)
            detectors["reference (map, true channel)"] = freeze(
                Map(active.detector.setup), informed, dc
            )
        shown = self._symbols_shown(receiver, heard)
        snapshot = Snapshot(
            relay=receiver.node,
            time_s=middle / self._network.scenario.symbol_rate,
            extent=extent,
            titles=[],
            regions=np.empty(0),
            samples=heard.samples[frame.pilots : frame.payload_end][shown].copy(),
            labels=truth[0, shown].copy(),
            is_brief=shown.start > 0,
        )
        return _PendingSnapshot(snapshot, detectors)

    def _symbols_shown(self, receiver: Receiver, heard: Reception) -> slice:
        """Returns those of the payload for which the regions of its middle hold."""
        if receiver.branches[0].blocks.bounds.has_carrier_offsets:
            middle = self._network.plan.frame_format.air.payload_symbols // 2
            fastest = np.abs(self._truth.of(receiver, heard).carriers).max()
            if fastest * middle > _MOST_TURN:
                reach = min(int(_MOST_TURN / fastest), _SAMPLES_SHOWN // 2)
                return slice(middle - reach, middle + reach + 1)
        return slice(0, _SAMPLES_SHOWN)

    def _series(self) -> dict[str, Array]:
        ledger = self._network.ledger
        schedule = self._network.schedule
        scores = {
            self._path(*key): each.series for key, each in ledger.detections.detectors.items()
        }
        every: list[Bins] = [ledger.total.series, *scores.values(), *self._metrics.values()]
        width = max(each.width for each in every)
        span = max(each.exchanges for each in every)
        for each in every:
            each.exchanges = span
            while each.width < width:
                each.widen()
        first = np.arange(0, span, width)
        middle = (first + np.minimum(first + width, span) - 1) // 2
        times = schedule.origin + middle * schedule.exchange + schedule.slot // 2
        series = {"time_s": times / self._network.scenario.symbol_rate, "first_exchange": first}
        with np.errstate(divide="ignore", invalid="ignore"):
            errors, bits = ledger.total.series.used
            series |= {"total.bits": bits, "total.ber": errors / bits}
            for path, bins in scores.items():
                errors, symbols, retrainings, losses, trainings = bins.used
                series |= {f"{path}.symbols": symbols, f"{path}.ser": errors / symbols}
                series[f"{path}.retrainings"] = retrainings
                if trainings.any():
                    series[f"{path}.loss"] = losses / trainings
            for (node, name), bins in sorted(self._metrics.items()):
                counts, sums = bins.used
                path = f"nodes.{node}.metrics.{name}"
                series |= {f"{path}.count": counts, f"{path}.mean": sums / counts}
            for relay, receiver in self._watched.items():
                if len(receiver.senders) == 2 and span and self._is_drawn(receiver):
                    gains = np.hstack([self._true_gains(receiver, int(time)) for time in times])
                    h = gains[1] / gains[0]
                    series[f"relays.{relay}.h_magnitude"] = np.abs(h)
                    series[f"relays.{relay}.h_phase_deg"] = np.degrees(np.angle(h))
        return series


def _expected_exchanges(network: Network) -> int:
    schedule = network.schedule
    frames = network.planned_frames // len(network.plan.flows)
    return max(min(frames, (network.end - schedule.origin) // schedule.exchange), 1)


def _frozen(prepared: Prepared) -> FrozenDetector | None:
    block = prepared.blocks.block(0)
    if not prepared.offsets:
        return freeze(prepared.detector, block)
    if block.channel is None and block.equaliser is None:
        # It decides on samples that have been turned back, so its plane is not the one drawn.
        return None
    return freeze(prepared.detector, block, prepared.offsets[0].dc[0])


def _described(branch: Branch) -> str:
    kind = branch.spec.type_name + (f", csi: {branch.csi}" if branch.csi else "")
    return kind if branch.name is None else f"{branch.name} ({kind})"


def _title(branch: Branch) -> str:
    kind = branch.spec.type_name + (", true channel" if branch.csi == "perfect" else "")
    return f"in use: {kind}" if branch.name is None else f"{branch.name} ({kind})"


def _with_regions(pending: list[_PendingSnapshot]) -> list[Snapshot]:
    """Of one relay. A detector is drawn at every moment, or at none."""
    columns = {}
    for title in pending[0].detectors:
        frozen = [(each.detectors[title], each.snapshot.extent) for each in pending]
        regions = [detector and detector.regions(extent) for detector, extent in frozen]
        if all(each is not None for each in regions):
            columns[title] = regions
    return [
        each.snapshot._replace(titles=list(columns), regions=np.array(row))
        for each, row in zip(pending, zip(*columns.values(), strict=True), strict=True)
    ]
