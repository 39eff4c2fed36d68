"""The one party that knows what was sent. Nodes report to it, and it tells them nothing back."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from wplnc_sim.arrays import Symbols
from wplnc_sim.engine.signals import FrameId
from wplnc_sim.nodes.scores import DetectorScore, FrameScore, Metric
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.records import maker
from wplnc_sim.schemes.schedule import Flow, Schedule
from wplnc_sim.seeds import Seeds

# A frame is lost once this many later ones of its flow have been sent.
FRAMES_IN_FLIGHT = 64


class Frame(NamedTuple):
    id: FrameId
    symbols: Symbols


_frame, _frame_id = maker(Frame), maker(FrameId)


class _FlowState:
    def __init__(self, flow: Flow, seeds: Seeds, frame_format: FrameFormat) -> None:
        self.supply = frame_format.random_payloads(seeds.rng("payload", *flow))
        self.score = FrameScore()
        self.issued = 0
        self.payloads: dict[int, Symbols] = {}
        self.in_flight: dict[int, int] = {}
        """When each frame that has not arrived was taken."""


class Scorer:
    def __init__(
        self,
        flows: Sequence[Flow],
        frames: int,
        frame_format: FrameFormat,
        schedule: Schedule,
        seeds: Seeds,
    ) -> None:
        self._frames, self._format, self._schedule = frames, frame_format, schedule
        self.total = FrameScore()
        self._flows: dict[tuple[str, str], _FlowState] = {
            flow: _FlowState(flow, seeds, frame_format) for flow in flows
        }
        self.flows = {flow: self._flows[flow].score for flow in flows}
        self.overheard: dict[tuple[str, str], FrameScore] = defaultdict(FrameScore)
        self.metrics: dict[tuple[str, str], Metric] = defaultdict(Metric)
        self.unsent = frames * len(flows)
        self.unsettled = self.unsent
        self.last_issue = self.last_delivery = schedule.origin
        self.on_air: dict[str, deque[tuple[int, Symbols]]] = defaultdict(lambda: deque(maxlen=2))
        """By sender: the start and the payload symbols of its latest frames."""
        self.detectors: dict[tuple[str, str | None], DetectorScore] = defaultdict(
            lambda: DetectorScore(frame_format.payload_symbols, frame_format.payload_bits)
        )
        """By relay, and by the name of a compared detector or None."""

    def issue(self, flow: tuple[str, str], now: int) -> Frame | None:
        state = self._flows.get(flow)
        if state is None:
            raise ValueError(f"the scenario has no flow from {flow[0]!r} to {flow[1]!r}")
        number = state.issued
        if number == self._frames:
            return None
        state.payloads.pop(number - FRAMES_IN_FLIGHT, None)
        if number - FRAMES_IN_FLIGHT in state.in_flight:
            self._lose(state, number - FRAMES_IN_FLIGHT)
        state.payloads[number] = payload = next(state.supply)
        state.in_flight[number] = self.last_issue = now
        state.issued += 1
        self.unsent -= 1
        return _frame((_frame_id((*flow, number)), payload.copy()))

    def deliver(self, frame: FrameId, symbols: Symbols, now: int) -> None:
        """Only a frame's first arrival counts."""
        state = self._flows[frame[:2]]
        taken = state.in_flight.pop(frame.number, None)
        if taken is None:
            return
        exchange = self._schedule.exchange_at(taken)
        errors = self._format.count_errors(state.payloads[frame.number], symbols)[1]
        state.score.log.rows += exchange, errors, self._format.payload_bits, now - taken
        self.unsettled -= 1
        self.last_delivery = now

    def overhear(self, key: tuple[str, str], frame: FrameId, symbols: Symbols, now: int) -> None:
        payload = self._flows[frame[:2]].payloads.get(frame.number)
        if payload is not None:
            errors = self._format.count_errors(payload, symbols)[1]
            exchange = self._schedule.exchange_at(now - 1)
            self.overheard[key].log.rows += exchange, errors, self._format.payload_bits, 0

    def unfinished_sources(self) -> list[str]:
        return [flow[0] for flow, state in self._flows.items() if state.issued < self._frames]

    def close(self, count_in_flight_as_lost: bool) -> None:
        if count_in_flight_as_lost:
            for state in self._flows.values():
                for number in list(state.in_flight):
                    self._lose(state, number)
        self.flush()

    def _lose(self, state: _FlowState, number: int) -> None:
        state.score.log.rows += self._schedule.exchange_at(state.in_flight.pop(number)), 0, 0, 0
        self.unsettled -= 1

    def flush(self) -> None:
        """All at once, so that the total gets each exchange's rows from every flow together."""
        self.total.log.rows = list(chain.from_iterable(s.log.rows for s in self.flows.values()))
        for scores in (self.flows, self.overheard, self.detectors, {None: self.total}):
            for score in scores.values():
                score.log.flush()
