"""Turns a finished network's counts into the fields of the results."""

from wplnc_sim.metrics.accounts import FlowAccount
from wplnc_sim.metrics.scores import FrameScore, Level
from wplnc_sim.nodes.specs import EndSpec, RelaySpec
from wplnc_sim.planner.rules import Flow
from wplnc_sim.results.measures.fields import (
    Fields,
    Sums,
    access_fields,
    age_sums,
    energy_fields,
    fairness,
    frame_fields,
    latency_percentiles,
    listed_causes,
    mean_age,
    mean_sums,
    rate_fields,
    ratio_fields,
    sums_of,
    total_age,
)
from wplnc_sim.results.measures.means import Means
from wplnc_sim.results.measures.sampling import Sampler, Samplers
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.checks.sums import unresolved_fades, unresolved_flows
from wplnc_sim.scenario.planning.alphabets import relays_of
from wplnc_sim.scenario.planning.plan import free_signallers, not_combined
from wplnc_sim.simulation.network import Network
from wplnc_sim.stats.intervals import Moments
from wplnc_sim.stats.ratio import PairedErrors

_DECODED_FIELDS = ("frames", "frame_errors", "fer", "fer_ci", "bits", "bit_errors", "ber", "ber_ci")


class Measurement:
    def __init__(self, network: Network, symbols: int) -> None:
        self.symbols = symbols
        self._network = network
        self._ledger = network.ledger
        self._symbol_rate = network.scenario.symbol_rate
        self._counted = max(symbols - network.ledger.timing.counted_from, 0)
        self._samplers = Samplers(network)
        accounts = network.ledger.flows.values()
        self._causes = listed_causes(cause for account in accounts for cause in account.drops)
        self.moments: dict[str, Moments] = {}
        """By the rate's path in the results. Unlike intervals, they add up over runs."""
        self.sums: Sums = {}
        """Behind the total's other fields, `access`, ratios, means and ages. They too add up."""

    def for_adding_up(self) -> Fields:
        """Returns what a sweep needs to add runs together. Call `fields` first."""
        sampling = {path: sums._asdict() for path, sums in self.moments.items()}
        return {"sampling": sampling, "sums": self.sums}

    def fields(self) -> Fields:
        flows = [
            self._flow(index, flow, self._ledger.flows[flow])
            for index, flow in enumerate(self._network.plan.flows)
        ]
        return {
            "duration_s": self.symbols / self._symbol_rate,
            **energy_fields(self._network.plan),
            "unresolved_fades": unresolved_fades(self._network.scenario, self._network.plan),
            "unresolved_flows": unresolved_flows(self._network.scenario, self._network.plan),
            "not_combined": not_combined(self._network.scenario, self._network.plan),
            "learning_airtime": self._learning_airtime(),
            "perfect_csi": self._perfect_receivers(),
            "free_signalling": free_signallers(self._network.plan),
            "short_trellis": [
                name
                for name, bank in self._network.banks.items()
                if any(each.is_shortened for each in bank.receivers)
            ],
            "total": self._total(flows),
            "flows": flows,
            "relays": {
                name: self._detector(name, None)
                | {"queue": self._queue(self._ledger.queues.get(name))}
                | {"compare": {label: self._compared(name, label) for label in spec.compare}}
                for name, spec in relays_of(self._network.scenario).items()
            },
            "nodes": self._node_records(),
            "access": self._access(),
        }

    def _access(self) -> Fields | None:
        scores = self._ledger.access
        contention = self._network.plan.contention
        if scores is None or contention is None:
            return None
        sums: Sums = {
            "slots": self._counted // self._network.schedule.exchange,
            "transmissions": scores.transmissions,
            "deliveries": scores.deliveries,
        }
        resolving = [name for name, score in scores.listeners.items() if score.counts.senders]
        wrong_sets = {}
        for name in sorted({*contention.flows_into, *resolving}):
            score = scores.listeners[name]
            sums |= {f"receivers.{name}.{key}": count for key, count in vars(score.counts).items()}
            wrong_sets[name] = self._samplers.at(name).frames(score.wrong_sets)
            self.moments[f"access.receivers.{name}.wrong_set_rate"] = wrong_sets[name]
        self.sums |= {f"access.{path}": count for path, count in sums.items()}
        return access_fields(sums, wrong_sets)

    def _flow(self, index: int, flow: Flow, account: FlowAccount) -> Fields:
        warm = self._ledger.timing.counted_from
        pending = [entry.offered for entry in account.in_flight.values()]
        pending += self._network.sources[flow].queue
        sums: Sums = {
            "in_flight": sum(warm <= offered < self.symbols for offered in pending),
            "retransmissions": account.retransmissions,
            "duplicates": account.duplicates,
            "raw_bit_errors": account.raw_bit_errors,
            "raw_bits": account.raw_bits,
            **{f"drops.{cause}": account.drops[cause] for cause in self._causes},
        }
        path = f"flows.{index}"
        fields = self._frames(path, account.score, self._samplers.of_flows([flow]), sums)
        self.sums |= age_sums(path, account.score, self.symbols, self._symbol_rate)
        fields["age_s"] = mean_age(path, self.sums)
        fields["queue"] = self._queue(account.queue)
        if account.file is not None:
            fields["file"] = {
                "bytes": len(account.file.sent),
                "intact": account.file.received == account.file.sent,
            }
        return {"from": flow.source, "to": flow.destination} | fields

    def _total(self, flows: list[Fields]) -> Fields:
        schedule = self._network.schedule
        added = ("in_flight", "retransmissions", "duplicates", "raw_bits", "raw_bit_errors")
        self.sums |= {name: sum(flow[name] for flow in flows) for name in added}
        for cause in self._causes:
            self.sums[f"drops.{cause}"] = sum(flow["drops"][cause] for flow in flows)
        self.sums["airtime_s"] = self.sums["energy_j"] = 0
        for name in self._network.participants():
            for key, spent in self._spent_by(name).items():
                self.sums[key] += spent
        sampler = self._samplers.of_flows(list(schedule.paths))
        fields = self._frames("total", self._ledger.total, sampler, self.sums)
        fields["age_s"] = total_age([flow["age_s"] for flow in flows])
        return fields | {"fairness": fairness([flow["goodput"] or 0 for flow in flows])}

    def _spent_by(self, node: str) -> Sums:
        meter = self._network.radios[node].meter
        watts = 10 ** (self._network.scenario.nodes[node].power_dbm / 10 - 3)
        return {
            "airtime_s": meter.airtime / self._symbol_rate,
            "energy_j": meter.energy / self._symbol_rate * watts,
        }

    def _radio(self, node: str) -> Fields:
        meter = self._network.radios[node].meter
        return {
            **self._spent_by(node),
            "duty_cycle": meter.airtime / self._counted if self._counted else None,
            "frames_sent": meter.frames_sent,
            "frames_received": meter.frames_received,
        }

    def _queue(self, level: Level | None) -> Fields:
        if level is None:
            return {"mean": None, "max": None}
        return {
            "mean": level.waited / self._counted if self._counted else None,
            "max": level.longest,
        }

    def _frames(self, path: str, score: FrameScore, sampler: Sampler, sums: Sums) -> Fields:
        """Adds the score's own sums to `sums`."""
        frames = self.moments[f"{path}.fer"] = sampler.frames(score.frames)
        bits = self.moments[f"{path}.ber"] = sampler.symbols(score.bits)
        sums |= sums_of(score, self._counted, self._symbol_rate)
        goodput = latency = None
        # Detectors' and behaviours' scores belong to no flow.
        if sampler.flows:
            means = Means(sampler, score)
            goodput, latency = means.goodput(self.symbols), means.latency()
            self.sums |= mean_sums(f"{path}.goodput", goodput)
            self.sums |= mean_sums(f"{path}.latency_s.mean", latency)
        fields = frame_fields(frames, bits, sums, goodput, latency)
        fields["latency_s"] |= latency_percentiles(score.latencies, self._symbol_rate)
        return fields

    def _detector(self, relay: str, compared: str | None) -> Fields:
        score = self._ledger.detections.detectors[relay, compared]
        sampler = self._samplers.at(relay, compared)
        path = path_in(self._network.scenario, relay, compared)
        symbols = self.moments[f"{path}.ser"] = sampler.symbols(score.symbols)
        efforts = [
            self._ledger.detections.effort_of(branch.learner)
            for receiver in self._network.banks[relay].receivers
            for branch in receiver.branches
            if receiver.is_scored and branch.name == compared and branch.learner is not None
        ]
        busy_symbols = sum(effort.busy_symbols for effort in efforts)
        decoded = self._ledger.detections.decoders.get((relay, compared))
        after = decoded and self._frames(f"{path}.decoded", decoded, sampler, {})
        bits = self.moments[f"{path}.ber"] = sampler.symbols(score.bits)
        return {
            "decoded": {key: after[key] for key in _DECODED_FIELDS} if after else None,
            "symbols": symbols.trials,
            "symbol_errors": symbols.errors,
            **rate_fields("ser", symbols),
            **rate_fields("ber", bits),
            "retrainings": sum(effort.retrainings for effort in efforts),
            "training_operations": int(sum(effort.operations for effort in efforts)),
            "training_time_s": busy_symbols / self._symbol_rate,
        }

    def _compared(self, relay: str, name: str) -> Fields:
        both = (name, None)
        memory = max(1, *(self._samplers.at(relay, each).memory for each in both))
        scores = [self._ledger.detections.detectors[relay, each] for each in both]
        paired = PairedErrors.of(*(score.symbols.batches(memory)[0] for score in scores))
        path = detector_path(relay, name)
        self.sums |= {f"{path}.paired.{key}": total for key, total in paired.sums.items()}
        return self._detector(relay, name) | ratio_fields(paired)

    def _learning_airtime(self) -> Fields:
        """The time in which known symbols, which carry no payload, were on the air."""
        schedule = self._network.schedule
        rate = self._symbol_rate
        pilots = self._network.medium.meters.pilot_symbols
        share = (schedule.origin + pilots) / self.symbols
        return {"training_s": schedule.origin / rate, "pilots_s": pilots / rate, "share": share}

    def _perfect_receivers(self) -> list[str]:
        names = {
            receiver.node if branch.name is None else f"{receiver.node}.compare.{branch.name}"
            for bank in self._network.banks.values()
            for receiver in bank.receivers
            for branch in receiver.branches
            if branch.csi == "perfect" and branch.is_used
        }
        return sorted(names)

    def _node_records(self) -> Fields:
        nodes: Fields = {
            node: {"radio": self._radio(node), "metrics": {}, "scores": {}}
            for node in self._network.scenario.nodes
        }
        ledger = self._ledger
        for (node, name), metric in sorted(ledger.metrics.items()):
            fields = vars(metric) | {"mean": metric.sum / metric.count}
            nodes[node]["metrics"][name] = fields
        for (node, name), score in sorted(ledger.guesses.items()):
            fields = self._frames(f"nodes.{node}.scores.{name}", score, self._samplers.at(node), {})
            nodes[node]["scores"][name] = fields
        for node, spec in self._network.scenario.nodes.items():
            if isinstance(spec, EndSpec) and spec.detector is not None:
                nodes[node]["detector"] = self._detector(node, None)
        return nodes


def path_in(scenario: Scenario, node: str, compared: str | None) -> str:
    """Of a detector's fields in the results."""
    is_relay = isinstance(scenario.nodes[node], RelaySpec)
    return detector_path(node, compared) if is_relay else f"nodes.{node}.detector"


def detector_path(relay: str, compared: str | None) -> str:
    return f"relays.{relay}" if compared is None else f"relays.{relay}.compare.{compared}"
