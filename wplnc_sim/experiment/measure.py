"""Turns a finished network's counts into the fields of the results."""

from collections import Counter
from typing import Any

import numpy as np

from wplnc_sim.experiment.memory import memory_at
from wplnc_sim.experiment.network import Network
from wplnc_sim.nodes.scores import FrameScore
from wplnc_sim.scenario.plan import relays_of
from wplnc_sim.stats.intervals import Moments
from wplnc_sim.stats.tally import Tally

Fields = dict[str, Any]


def rate_fields(name: str, moments: Moments) -> Fields:
    interval = moments.interval()
    return {name: moments.rate, f"{name}_ci": list(interval) if interval else None}


def frame_fields(frames: Moments, bits: Moments, payload_bits: int, symbols: int) -> Fields:
    """`symbols` is the time that it all took."""
    return {
        "frames": frames.trials,
        "frame_errors": frames.errors,
        "frames_lost": frames.trials - bits.trials // payload_bits,
        "bits": bits.trials,
        "bit_errors": bits.errors,
        **rate_fields("ber", bits),
        **rate_fields("fer", frames),
        "goodput": (frames.trials - frames.errors) * payload_bits / symbols,
    }


class Measurement:
    def __init__(self, network: Network, symbols: int) -> None:
        self._network, self._world, self.symbols = network, network.world, symbols
        self.moments: dict[str, Moments] = {}
        """By the rate's path in the results. Unlike intervals, they add up over runs."""

    def fields(self) -> Fields:
        scorer, hops = self._world.scorer, self._world.schedule.hops
        flows = []
        for index, (flow, score) in enumerate(scorer.flows.items()):
            path = [node for hop in hops if flow in hop.flows for node in hop.receivers]
            path = [node for node in path if node != flow.source]
            ends = {"from": flow.source, "to": flow.destination}
            latency = _latency(score.latencies, self._world.symbol_rate)
            flows.append(ends | self._frames(f"flows.{index}", score, path) | latency)
        everyone = [node for hop in hops for node in hop.receivers]
        return {
            "duration_s": self.symbols / self._world.symbol_rate,
            "learning_airtime": self._learning_airtime(),
            "perfect_csi": self._perfect_receivers(),
            "total": self._frames("total", scorer.total, everyone),
            "flows": flows,
            "relays": {
                name: self._detector(name, None)
                | {"compare": {label: self._detector(name, label) for label in spec.compare}}
                for name, spec in relays_of(self._network.scenario).items()
            },
            "nodes": self._node_records(),
        }

    def _sample(self, path: str, tally: Tally, memory: float, per_symbol: bool) -> Moments:
        moments = tally.moments(memory)
        if per_symbol and memory == 0:
            symbols = self._world.frame_format.payload_symbols
            moments = moments._replace(chances=moments.chances * symbols)
        self.moments[path] = moments
        return moments

    def _frames(self, path: str, score: FrameScore, receivers: list[str]) -> Fields:
        memory = memory_at(self._network, receivers)
        frames = self._sample(f"{path}.fer", score.frames, memory, per_symbol=False)
        bits = self._sample(f"{path}.ber", score.bits, memory, per_symbol=True)
        return frame_fields(frames, bits, self._world.frame_format.payload_bits, self.symbols)

    def _detector(self, relay: str, compared: str | None) -> Fields:
        score = self._world.scorer.detectors[relay, compared]
        memory = memory_at(self._network, [relay], compared)
        path = detector_path(relay, compared)
        symbols = self._sample(f"{path}.ser", score.symbols, memory, per_symbol=True)
        seats = [
            seat
            for receiver in self._network.receivers
            for seat in receiver.seats
            if (receiver.node, seat.name) == (relay, compared) and receiver.scored
        ]
        trainers = [seat.trainer for seat in seats if seat.trainer]
        return {
            "symbols": symbols.trials,
            "symbol_errors": symbols.errors,
            **rate_fields("ser", symbols),
            **rate_fields("ber", self._sample(f"{path}.ber", score.bits, memory, per_symbol=True)),
            "retrainings": sum(trainer.retrainings for trainer in trainers),
            "training_operations": int(sum(trainer.operations for trainer in trainers)),
            "training_time_s": sum(seat.busy_symbols for seat in seats) / self._world.symbol_rate,
        }

    def _learning_airtime(self) -> Fields:
        """The schedule's known symbols, which carry no payload."""
        schedule, rate = self._world.schedule, self._world.symbol_rate
        pilots = (
            max(self.symbols - schedule.origin, 0)
            // schedule.slot
            * self._world.frame_format.pilots
        )
        share = (schedule.origin + pilots) / self.symbols
        return {"training_s": schedule.origin / rate, "pilots_s": pilots / rate, "share": share}

    def _perfect_receivers(self) -> list[str]:
        names = {
            receiver.node if seat.name is None else f"{receiver.node}.compare.{seat.name}"
            for receiver in self._network.receivers
            for seat in receiver.seats
            if seat.csi == "perfect"
        }
        return sorted(names)

    def _node_records(self) -> Fields:
        nodes: Fields = {}
        scorer = self._world.scorer
        for (node, name), metric in sorted(scorer.metrics.items()):
            fields = vars(metric) | {"mean": metric.sum / metric.count}
            nodes.setdefault(node, {"metrics": {}, "scores": {}})["metrics"][name] = fields
        for (node, name), score in sorted(scorer.overheard.items()):
            fields = self._frames(f"nodes.{node}.scores.{name}", score, [node])
            nodes.setdefault(node, {"metrics": {}, "scores": {}})["scores"][name] = fields
        return nodes


def detector_path(relay: str, compared: str | None) -> str:
    return f"relays.{relay}" if compared is None else f"relays.{relay}.compare.{compared}"


def _latency(counts: Counter[int], symbol_rate: float) -> Fields:
    if not counts:
        return {"latency_s": dict.fromkeys(("mean", "p50", "p95"))}
    values, weights = np.array(sorted(counts.items())).T
    p50, p95 = np.quantile(values, [0.5, 0.95], weights=weights, method="inverted_cdf")
    symbols = {"mean": np.average(values, weights=weights), "p50": p50, "p95": p95}
    return {"latency_s": {name: float(value / symbol_rate) for name, value in symbols.items()}}
