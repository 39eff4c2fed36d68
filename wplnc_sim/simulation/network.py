"""Wires up one run: the links and radios, each node's parts, and the ledger that they report to."""

import math
from collections import defaultdict
from functools import lru_cache, partial

import simpy

from wplnc_sim.channel.radio import Medium, Radio
from wplnc_sim.channel.shaping import Shaper
from wplnc_sim.detectors.learned import Training
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.engine.clock import Clock
from wplnc_sim.engine.overtime import Overtime
from wplnc_sim.engine.trace import Trace
from wplnc_sim.link.acknowledgements import Acknowledgements
from wplnc_sim.link.arq import Arq
from wplnc_sim.link.scheduled import ScheduledMac
from wplnc_sim.metrics.ledger import Ledger
from wplnc_sim.metrics.scores import Timing
from wplnc_sim.netcode.packet import FrameId
from wplnc_sim.netcode.recent import Recent
from wplnc_sim.nodes.endpoint import Endpoint, Retransmission
from wplnc_sim.nodes.framer import Framer
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.source import Source
from wplnc_sim.nodes.specs import NodeSpec, RelaySpec, detector_of
from wplnc_sim.nodes.training import hear_training, send_training
from wplnc_sim.planner.rules import Flow
from wplnc_sim.planner.schedule import Schedule
from wplnc_sim.planner.training import Turn
from wplnc_sim.receiver.assembly import Assembler, Detection
from wplnc_sim.receiver.bank import ReceiverBank
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.planning.plan import plan
from wplnc_sim.simulation.flows import horizon, new_source, open_account, paddings, planned_trip
from wplnc_sim.simulation.links import all_links, all_radios, in_symbols
from wplnc_sim.simulation.macs import new_collision_receiver, new_mac
from wplnc_sim.simulation.processes import Processes
from wplnc_sim.tools.registry import Spec
from wplnc_sim.tools.seeds import Seeds


class Network:
    """Ready to run. The experiment may look at all of it; each node gets only its own parts."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.plan = plan(scenario)
        self.schedule = schedule = self.plan.schedule
        self.end = max(in_symbols(scenario.stop.time_s, scenario), 1)
        self.clock = Clock()
        self.overtime = Overtime(schedule.origin, self.end)
        self.is_timed_out = False
        self.has_users_behaviour = not all(node.is_built_in for node in scenario.nodes.values())
        self.trace = Trace(self.clock, self.overtime)
        self.processes = Processes(self.clock, scenario.symbol_rate)
        self.medium = Medium(
            self.clock, self.trace, self.overtime, schedule.exchange, self.plan.frame_format.guard
        )
        self.medium.meters.counted_from = in_symbols(scenario.warm_up_s, scenario)
        if (pulse := self.plan.frame_format.pulse) is not None:
            self.medium.shaper = Shaper(pulse, self.plan.frame_format.ofdm)
        self.links = all_links(scenario, self.plan)
        self.radios = radios = all_radios(scenario, self.plan, self.medium, self.links)
        self._sent_gains = {name: radio.gains for name, radio in radios.items()}
        self._seeds = Seeds(scenario.seed)
        self._horizon = horizon(scenario, self.plan)
        self.trips = {flow: planned_trip(scenario, self.plan, flow) for flow in self.plan.flows}
        """The longest that the schedule takes to deliver a frame."""
        self.timeout = _timeout(scenario)
        """That of ARQ, unless the schedule decides it."""
        self._round_trip = lru_cache(len(self.trips) * 4)(self._find_round_trip)
        self.endpoints: dict[str, Endpoint] = {}
        self.acknowledgements: dict[str, Acknowledgements] = {}
        with self.processes.blaming("a flow's traffic"):
            self._open_flows()
        self.planned_frames = max(self.unsent, 1)
        self.framers = {name: self._new_framer(radio) for name, radio in radios.items()}
        transmitters = {name: framer.transmit for name, framer in self.framers.items()}
        self._pairs_of_senders = _pairs_of_senders(schedule)
        self.banks: dict[str, ReceiverBank] = {}
        self.mac = new_mac(
            scenario,
            self.plan,
            self.medium,
            self.ledger,
            radios=radios,
            banks=self.banks,
            transmitters=transmitters,
        )
        self.behaviours: dict[str, simpy.Process] = {}
        for turn in schedule.training:
            for name in turn.rows:
                radio = self.radios[name]
                steps = send_training(self.clock, radio, self.plan.air.formats[name], turn)
                self.processes.start(name, steps)
        for name, radio in self.radios.items():
            with self.processes.blaming(f"node {name!r}"):
                steps = scenario.nodes[name].build(self._new_node(radio))
            self.behaviours[name] = self.processes.start(name, steps)

    @property
    def unsent(self) -> int:
        """Frames that are still to be offered, or that wait at their source."""
        return sum(source.unsent for source in self.sources.values())

    def participants(self) -> list[str]:
        """Returns the ends of flows, the relays, and any other node that has sent a frame.

        The rest, such as jammers, are bystanders.
        """
        named = {end for flow in self.plan.flows for end in flow} | self.ledger.carriers
        nodes = self.scenario.nodes
        return [name for name in self.radios if name in named or isinstance(nodes[name], RelaySpec)]

    def time_out(self) -> None:
        """Notes that the stated time has come with work left."""
        self.is_timed_out = True
        self.overtime.put_off(self.end)

    def _open_flows(self) -> None:
        scenario = self.scenario
        warm_up = in_symbols(scenario.warm_up_s, scenario)
        timing = Timing(self.schedule.origin, self.schedule.exchange, warm_up)
        self._paddings = paddings(scenario, self.plan)
        accounts = {
            flow: open_account(scenario, self.plan, flow, timing, self._paddings.get(flow))
            for flow in self.plan.flows
        }
        self.ledger = Ledger(
            dict(accounts.items()),
            self.plan.air,
            timing,
            self._horizon,
            self.medium,
            may_detect_late=self.has_users_behaviour or self.schedule.has_late_detection,
            is_random_access=self.plan.contention is not None,
        )
        self.sources: dict[Flow, Source] = {}
        self._sources_at: dict[str, dict[str, Source]] = defaultdict(dict)
        for flow, account in accounts.items():
            self.sources[flow] = new_source(scenario, self.plan, flow, account, self.ledger)
            self._sources_at[flow.source][flow.destination] = self.sources[flow]

    def _new_framer(self, radio: Radio) -> Framer:
        parts = self.schedule.data_parts(radio.name)
        sending = [hop for _, hop in parts if radio.name in hop.senders]
        return Framer(radio, self.plan.air, sending, self.ledger)

    def _new_node(self, radio: Radio) -> Node:
        name = radio.name
        air = self.plan.air
        bank = self.banks[name] = self._new_bank(radio)
        if self.plan.contention is None and not self.scenario.nodes[name].is_built_in:
            radio.on_close = self.ledger.detections.keep
        self.endpoints[name] = self._new_endpoint(radio, bank)
        return Node(
            self.scenario.nodes[name],
            clock=self.clock,
            symbol_rate=self.scenario.symbol_rate,
            rng=self._seeds.rng("node", name),
            air=air,
            schedule=self.schedule,
            horizon=self._horizon,
            mac=self.mac,
            radio=radio,
            framer=self.framers[name],
            bank=bank,
            collisions=new_collision_receiver(self.scenario, self.plan, name, bank),
            endpoint=self.endpoints[name],
            reporter=self.ledger,
        )

    def _new_bank(self, radio: Radio) -> ReceiverBank:
        name = radio.name
        air = self.plan.air
        turns = self._training_turns(radio)
        nearby = [pair for sender in radio.links for pair in self._pairs_of_senders[sender]]
        own = [hop.hears[name] for _, hop in self.schedule.data_parts(name) if name in hop.hears]
        announce = partial(self._trace_training, name)
        amplified = self.ledger.detections.amplified
        bank = ReceiverBank(
            Assembler(name, air, self.links, self._seeds, announce, amplified, self._sent_gains),
            air,
            detection_of(self.scenario.nodes[name], self.scenario.symbol_rate),
            pilot_rows={sender: air.pilot_rows[sender] for sender in radio.links},
            usual_orders=[*own, *nearby],
            training_turns=[turn.rows for turn in turns],
            report=self.ledger.detected,
        )
        radio.expect(sender for senders in own for sender in senders)
        if turns:
            noise = [self._training_noise(next(iter(turn.rows)), name) for turn in turns]
            span = air.frame_format.pulse_span
            self.processes.start(name, hear_training(self.clock, radio, bank, turns, noise, span))
        return bank

    def _trace_training(
        self, node: str, compared: str | None, training: Training, ends: int
    ) -> None:
        if self.trace.sinks:
            now = self.clock.now
            loss = training.final_loss if math.isfinite(training.final_loss) else None
            details = {"compared": compared, "operations": training.operations, "loss": loss}
            self.trace.emit("train", node, now, max(now, ends), **details)

    def _training_noise(self, sender: str, receiver: str) -> float:
        """The noise's deviation while a sender's training symbols reach a receiver."""
        in_use = self.plan.link(sender, receiver).snr_db
        wanted = self.scenario.training_snr_db
        return 1.0 if wanted is None or in_use is None else float(10 ** ((in_use - wanted) / 20))

    def _training_turns(self, radio: Radio) -> list[Turn]:
        """Those that the schedule means it to hear; or all, if its behaviour may ask for any."""
        spec = self.scenario.nodes[radio.name]
        is_free = not spec.is_built_in and any(_is_detector(value) for _, value in spec)
        turns = []
        for turn in self.schedule.training:
            senders = turn.hears.get(radio.name) or (tuple(radio.links) if is_free else ())
            if not senders:
                continue
            heard = turn.heard_from(senders)
            if heard.rows and radio.name not in turn.rows:
                turns.append(heard)
        return turns

    def _new_endpoint(self, radio: Radio, bank: ReceiverBank) -> Endpoint:
        name = radio.name
        air = self.plan.air
        sources = self._sources_at[name]
        arq = self.scenario.arq
        if arq is None or self.mac.repeats_frames:
            return Endpoint(name, air, sources, self._paddings, self.ledger)
        # A destination tells duplicates only so far back, so a source keeps well within that.
        new_arq = partial(
            Arq,
            name,
            self.ledger,
            retries=arq.retries,
            window=arq.window or self._horizon // 2,
            deadline=self._deadline,
        )
        acks = None
        if arq.acks == "planned":
            assert isinstance(self.mac, ScheduledMac)
            transmit = self.framers[name].transmit_control
            acks = Acknowledgements(self.medium, radio, air.acks, bank.control, transmit)
            self.acknowledgements[name] = acks
            self.mac.carry_acknowledgements(name, acks, acks.transmit)
        repeats = Retransmission(new_arq, Recent(2 * self._horizon), acks, self.mac)
        endpoint = Endpoint(name, air, sources, self._paddings, self.ledger, repeats)
        self.framers[name].on_sent = endpoint.note_sent if sources else None
        return endpoint

    def _deadline(self, frame: FrameId, sent: int) -> int:
        if self.timeout is not None:
            return sent + self.timeout
        # The schedule repeats, and so does the wait.
        return sent + self._round_trip(
            frame.source, frame.destination, sent % self.schedule.exchange
        )

    def _find_round_trip(self, source: str, destination: str, sent: int) -> int:
        flow = Flow(source, destination)
        return self.schedule.acknowledged_by(flow, sent + self.trips[flow]) - sent


def _timeout(scenario: Scenario) -> int | None:
    arq = scenario.arq
    if arq is None or (arq.acks == "planned" and arq.timeout_s is None):
        return None
    return in_symbols(arq.timeout_s or 0, scenario)


def _pairs_of_senders(schedule: Schedule) -> dict[str, list[tuple[str, ...]]]:
    """For each node, the hops' senders where it is one of two."""
    pairs = defaultdict(list)
    for hop in schedule.hops:
        for sender in hop.senders if len(hop.senders) == 2 else ():
            pairs[sender].append(hop.senders)
    return pairs


def detection_of(spec: NodeSpec, symbol_rate: float) -> Detection:
    if not isinstance(spec, RelaySpec):
        detector = detector_of(spec)
        return Detection() if detector is None else Detection(detector, is_scored=True)
    return Detection(
        detector=spec.detector,
        compare=spec.compare,
        is_scored=True,
        may_decode_jointly=spec.decoding == "joint",
        operations_per_symbol=(spec.compute_rate or math.inf) / symbol_rate,
    )


def _is_detector(value: object) -> bool:
    return isinstance(value, Spec) and value.type_kind is DETECTORS
