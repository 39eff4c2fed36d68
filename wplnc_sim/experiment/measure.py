"""Turns a finished network's counts into the fields of the results."""

from wplnc_sim.experiment.energies import energy_fields
from wplnc_sim.experiment.frame_fields import (
    Fields,
    Sums,
    fairness,
    frame_fields,
    latency_percentiles,
    rate_fields,
    sums_of,
)
from wplnc_sim.experiment.network import Network
from wplnc_sim.experiment.sampling import Sampler, Samplers
from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.nodes.scorer import FlowState
from wplnc_sim.nodes.scores import FrameScore, Level
from wplnc_sim.scenario.plan import relays_of
from wplnc_sim.scenario.sums import unresolved_fades
from wplnc_sim.stats.intervals import Moments

_DECODED_FIELDS = ("frames", "frame_errors", "fer", "fer_ci", "bits", "bit_errors", "ber", "ber_ci")


class Measurement:
    def __init__(self, network: Network, symbols: int) -> None:
        self._network, self._world, self.symbols = network, network.world, symbols
        self._counted = max(symbols - network.world.scorer.timing.counted_from, 0)
        self._samplers = Samplers(network)
        self.moments: dict[str, Moments] = {}
        """By the rate's path in the results. Unlike intervals, they add up over runs."""
        self.sums: Sums = {}
        """Behind the total's other fields. They too add up over runs."""

    def fields(self) -> Fields:
        world, states = self._world, self._world.scorer.flows
        flows = [
            self._flow(index, Flow(*flow), state)
            for index, (flow, state) in enumerate(states.items())
        ]
        return {
            "duration_s": self.symbols / world.symbol_rate,
            **energy_fields(self._network.plan),
            "unresolved_fades": unresolved_fades(self._network.scenario, self._network.plan),
            "learning_airtime": self._learning_airtime(),
            "perfect_csi": self._perfect_receivers(),
            "total": self._total(flows),
            "flows": flows,
            "relays": {
                name: self._detector(name, None)
                | {"queue": self._queue(world.scorer.queues[name])}
                | {"compare": {label: self._detector(name, label) for label in spec.compare}}
                for name, spec in relays_of(self._network.scenario).items()
            },
            "nodes": self._node_records(),
        }

    def _flow(self, index: int, flow: Flow, state: FlowState) -> Fields:
        warm = self._world.scorer.timing.counted_from
        pending = (*state.in_flight.values(), *state.supply.queue)
        sums: Sums = {
            "in_flight": sum(warm <= offered < self.symbols for offered in pending),
            "retransmissions": state.retransmissions,
            "duplicates": state.duplicates,
        }
        last = self._world.schedule.paths[flow][-1]
        raw = [
            self._world.scorer.raw[flow.destination, each] for each in last.groups(flow.destination)
        ]
        sums |= {
            "raw_bit_errors": sum(each[0] for each in raw),
            "raw_bits": sum(each[1] for each in raw),
        }
        fields = self._frames(f"flows.{index}", state.score, self._samplers.of_flows([flow]), sums)
        age = state.score.age.mean(self.symbols)
        fields["age_s"] = age and age / self._world.symbol_rate
        fields["queue"] = self._queue(state.queue)
        if state.file is not None:
            fields["file"] = {
                "bytes": len(state.file.sent),
                "intact": state.file.received == state.file.sent,
            }
        return {"from": flow.source, "to": flow.destination} | fields

    def _total(self, flows: list[Fields]) -> Fields:
        world, scenario = self._world, self._network.scenario
        self.sums = {
            n: sum(flow[n] for flow in flows)
            for n in ("in_flight", "retransmissions", "duplicates", "raw_bits", "raw_bit_errors")
        }
        # Bystanders, such as jammers, are not charged to the flows.
        seconds = {
            n: r.symbols_sent / world.symbol_rate
            for n, r in self._network.radios.items()
            if world.schedule.parts(n)
        }
        self.sums["airtime_s"] = sum(seconds.values())
        self.sums["energy_j"] = sum(
            s * 10 ** (scenario.nodes[n].power_dbm / 10 - 3) for n, s in seconds.items()
        )
        sampler = self._samplers.of_flows(list(world.schedule.paths))
        fields = self._frames("total", world.scorer.total, sampler, self.sums)
        ages = [flow["age_s"] for flow in flows]
        fields["age_s"] = None if None in ages else sum(ages) / len(ages)
        return fields | {"fairness": fairness([flow["goodput"] or 0 for flow in flows])}

    def _queue(self, level: Level) -> Fields:
        return {
            "mean": level.waited / self._counted if self._counted else None,
            "max": level.longest,
        }

    def _frames(self, path: str, score: FrameScore, sampler: Sampler, sums: Sums) -> Fields:
        """Adds the score's own sums to `sums`."""
        frames = self.moments[f"{path}.fer"] = sampler.frames(score.frames)
        bits = self.moments[f"{path}.ber"] = sampler.symbols(score.bits)
        sums |= sums_of(score, self._counted, self._world.symbol_rate)
        fields = frame_fields(frames, bits, sums)
        fields["latency_s"] |= latency_percentiles(score.latencies, self._world.symbol_rate)
        return fields

    def _detector(self, relay: str, compared: str | None) -> Fields:
        score = self._world.scorer.detectors[relay, compared]
        sampler = self._samplers.at(relay, compared)
        path = detector_path(relay, compared)
        symbols = self.moments[f"{path}.ser"] = sampler.symbols(score.symbols)
        seats = [
            seat
            for receiver in self._network.receivers
            for seat in receiver.seats
            if (receiver.node, seat.name) == (relay, compared) and receiver.scored
        ]
        trainers = [seat.trainer for seat in seats if seat.trainer]
        decoded = self._world.scorer.decoded.get((relay, compared))
        after = decoded and self._frames(f"{path}.decoded", decoded, sampler, {})
        bits = self.moments[f"{path}.ber"] = sampler.symbols(score.bits)
        return {
            "decoded": {key: after[key] for key in _DECODED_FIELDS} if after else None,
            "symbols": symbols.trials,
            "symbol_errors": symbols.errors,
            **rate_fields("ser", symbols),
            **rate_fields("ber", bits),
            "retrainings": sum(trainer.retrainings for trainer in trainers),
            "training_operations": int(sum(trainer.operations for trainer in trainers)),
            "training_time_s": sum(seat.busy_symbols for seat in seats) / self._world.symbol_rate,
        }

    def _learning_airtime(self) -> Fields:
        """The schedule's known symbols, which carry no payload."""
        schedule, rate = self._world.schedule, self._world.symbol_rate
        exchanges = max(self.symbols - schedule.origin, 0) // schedule.exchange
        pilots = (
            exchanges * (schedule.data_slots + schedule.ack_slots) * self._world.frame_format.pilots
        )
        share = (schedule.origin + pilots) / self.symbols
        return {"training_s": schedule.origin / rate, "pilots_s": pilots / rate, "share": share}

    def _perfect_receivers(self) -> list[str]:
        names = {
            receiver.node if seat.name is None else f"{receiver.node}.compare.{seat.name}"
            for receiver in self._network.receivers
            for seat in receiver.seats
            if seat.csi == "perfect" and hasattr(seat, "block")
        }
        echoes = [hop for hop in self._world.schedule.hops if hop.kind == "echo"]
        names.update(end for hop in echoes for end in hop.receivers if self._world.csi == "perfect")
        return sorted(names)

    def _node_records(self) -> Fields:
        nodes: Fields = {}
        scorer = self._world.scorer
        for (node, name), metric in sorted(scorer.metrics.items()):
            fields = vars(metric) | {"mean": metric.sum / metric.count}
            nodes.setdefault(node, {"metrics": {}, "scores": {}})["metrics"][name] = fields
        for (node, name), score in sorted(scorer.overheard.items()):
            fields = self._frames(f"nodes.{node}.scores.{name}", score, self._samplers.at(node), {})
            nodes.setdefault(node, {"metrics": {}, "scores": {}})["scores"][name] = fields
        return nodes


def detector_path(relay: str, compared: str | None) -> str:
    return f"relays.{relay}" if compared is None else f"relays.{relay}.compare.{compared}"
