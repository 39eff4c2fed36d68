"""The one party that knows what was sent. Nodes report to it, and it tells them nothing back."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from wplnc_sim.engine.signals import FrameId
from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.nodes.scores import (
    ATTEMPT,
    DELIVERED,
    DROP_CAUSES,
    DetectorScore,
    FrameScore,
    Level,
    Metric,
    Timing,
)
from wplnc_sim.nodes.supply import Demand, FileTransfer, Supply
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Symbols
from wplnc_sim.tools.records import maker
from wplnc_sim.tools.seeds import Seeds


class Frame(NamedTuple):
    id: FrameId
    symbols: Symbols


_frame, _frame_id = maker(Frame), maker(FrameId)


class FlowState:
    def __init__(
        self, flow: Flow, demand: Demand, seeds: Seeds, frame_format: FrameFormat, timing: Timing
    ) -> None:
        self.bits = demand.payload_bits
        self.payloads = frame_format.random_payloads(seeds.rng("payload", *flow))
        self.file = FileTransfer(demand.file, self.bits, frame_format) if demand.file else None
        if self.file is not None:
            self.payloads, demand = (
                self.file.payloads(self.payloads),
                demand._replace(frames=self.file.frames),
            )
        if frame_format.has_crc:
            self.payloads = map(frame_format.with_crc, self.payloads)
        self.score, self.queue = FrameScore(timing), Level(timing)
        self.supply = Supply(demand, lambda offered: self.score.drop(offered, "source_queue"))
        self.issued = self.retransmissions = self.duplicates = 0
        self.sent: dict[int, Symbols] = {}
        self.in_flight: dict[int, int] = {}
        """When each frame that is on its way was offered."""
        self.delivered: set[int] = set()
        self.on_air: dict[int, tuple[int, int]] = {}
        """When each frame that is on its way was first sent, and when last."""
        self.longest_trip = demand.planned_trip

    @property
    def unsent(self) -> int:
        return self.supply.left + len(self.supply.queue)


class Scorer:
    """A frame is lost once `horizon` later ones of its flow have been sent."""

    def __init__(
        self,
        demands: Mapping[Flow, Demand],
        frame_format: FrameFormat,
        timing: Timing,
        seeds: Seeds,
        horizon: int,
    ) -> None:
        self._format, self.timing, self.horizon = frame_format, timing, horizon
        self.flows: dict[tuple[str, str], FlowState] = {
            flow: FlowState(flow, demand, seeds, frame_format, timing)
            for flow, demand in demands.items()
        }
        self.total = FrameScore(timing)
        self.overheard: dict[tuple[str, str], FrameScore] = defaultdict(lambda: FrameScore(timing))
        self.metrics: dict[tuple[str, str], Metric] = defaultdict(Metric)
        self.queues: dict[str, Level] = defaultdict(lambda: Level(timing))
        self.detectors: dict[tuple[str, str | None], DetectorScore] = defaultdict(
            lambda: DetectorScore(
                frame_format.air.payload_symbols, frame_format.air.scored_bits, timing
            )
        )
        """By relay, and by the name of a compared detector or None."""
        self.decoded: dict[tuple[str, str | None], FrameScore] = defaultdict(
            lambda: FrameScore(timing)
        )
        """The same, after the channel decoder."""
        self.raw: dict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(lambda: [0, 0])
        """By a receiver and its senders: wrong bits, and all bits, before the channel decoder."""
        self.on_air: dict[str, deque[tuple[int, Symbols]]] = defaultdict(lambda: deque(maxlen=2))
        """By sender: the start and the payload symbols of its latest frames."""
        self.issued = self.in_flight = 0
        self.last_issue = self.last_delivery = self.last_sent = timing.origin

    @property
    def unsent(self) -> int:
        return sum(state.unsent for state in self.flows.values())

    def state_of(self, flow: tuple[str, str]) -> FlowState:
        if flow not in self.flows:
            raise ValueError(f"the scenario has no flow from {flow[0]!r} to {flow[1]!r}")
        return self.flows[flow]

    def issue(self, flow: tuple[str, str], now: int) -> Frame | None:
        state = self.flows.get(flow) or self.state_of(flow)
        supply, offered = state.supply, now
        if supply.is_saturated:
            if not supply.left:
                return None
            supply.left -= 1
        else:
            supply.admit(now)
            if not supply.queue:
                return None
            offered = supply.queue.popleft()
            state.queue.add(offered, now, len(supply.queue) + 1)
        number = state.issued
        if (oldest := number - self.horizon) >= 0:
            del state.sent[oldest]
            state.delivered.discard(oldest)
            if oldest in state.in_flight:
                self._drop(state, oldest, "not_heard")
        state.sent[number] = payload = next(state.payloads)
        state.in_flight[number] = offered
        state.issued += 1
        self.issued += 1
        self.in_flight += 1
        self.last_issue = now
        return _frame((_frame_id((*flow, number)), payload.copy()))

    def note_sent(self, frames: Sequence[FrameId], now: int) -> None:
        self.last_sent = now
        for source, destination, number in frames:
            state = self.flows.get((source, destination))
            if state is not None and number in state.in_flight:
                first_sent, _ = state.on_air.get(number, (now, now))
                state.on_air[number] = (first_sent, now)

    def deliver(self, frame: FrameId, symbols: Symbols, now: int, accepted: bool) -> None:
        """Every decoding counts towards the bit errors; an `accepted` one settles the frame."""
        state, number = self.flows[frame[:2]], frame[2]
        offered = state.in_flight.get(number)
        if offered is None:
            state.duplicates += accepted and number in state.delivered
            return
        errors = self._format.count_bit_errors(state.sent[number], symbols, state.bits)
        state.score.log.rows += offered, errors, state.bits, DELIVERED if accepted else ATTEMPT, now
        self.last_delivery = now
        if accepted:
            first_sent, _ = state.on_air.pop(number, (now, now))
            state.longest_trip = max(state.longest_trip, now - first_sent)
            del state.in_flight[number]
            state.delivered.add(number)
            self.in_flight -= 1
            if state.file is not None:
                state.file.receive(number, symbols)

    def drop(self, frame: FrameId, cause: str, now: int) -> None:
        if cause not in DROP_CAUSES:
            raise ValueError(f"a cause is one of {', '.join(DROP_CAUSES)}, not {cause!r}")
        if frame.number in (state := self.flows[frame[:2]]).in_flight:
            self._drop(state, frame.number, cause)
            self.last_delivery = now

    def note_retransmission(self, frame: FrameId, now: int) -> None:
        self.flows[frame[:2]].retransmissions += now >= self.timing.counted_from
        self.last_issue = now

    def overhear(self, key: tuple[str, str], frame: FrameId, symbols: Symbols, now: int) -> None:
        state = self.flows[frame[:2]]
        if (payload := state.sent.get(frame.number)) is not None:
            errors = self._format.count_bit_errors(payload, symbols, state.bits)
            self.overheard[key].log.rows += now - 1, errors, state.bits, DELIVERED, now

    def note_raw(
        self, node: str, senders: tuple[str, ...], start: int, errors: int, bits: int
    ) -> None:
        if start >= self.timing.counted_from:
            self.raw[node, senders][0] += errors
            self.raw[node, senders][1] += bits

    def note_decoded(self, relay: str, compared: str | None, start: int, errors: int) -> None:
        self.decoded[relay, compared].log.rows += (
            start,
            errors,
            self._format.payload_bits,
            DELIVERED,
            start,
        )

    def close(self, now: int, drained: bool) -> None:
        """If the network was left to drain, what has not arrived never will.

        Otherwise a frame is lost once it has been off the air for twice its flow's longest trip.
        """
        for state in self.flows.values():
            state.supply.admit(now)
            for offered in state.supply.queue:
                state.queue.add(offered, now, len(state.supply.queue))
            silent_since = now - 2 * state.longest_trip
            vanished = [n for n, (_, last) in state.on_air.items() if last < silent_since]
            for number in list(state.in_flight) if drained else vanished:
                self._drop(state, number, "not_heard")
        self.flush()

    def _drop(self, state: FlowState, number: int, cause: str) -> None:
        state.score.drop(state.in_flight.pop(number), cause)
        state.on_air.pop(number, None)
        self.in_flight -= 1

    def flush(self) -> None:
        """All at once, so that the total gets each exchange's rows from every flow together."""
        scores = [state.score for state in self.flows.values()]
        self.total.log.rows = list(chain.from_iterable(score.log.rows for score in scores))
        for score in (*scores, *self.overheard.values(), *self.decoded.values(), self.total):
            score.log.flush()
        for detector in self.detectors.values():
            detector.log.flush()
