"""Builds the links, radios and SimPy processes of one run."""

import inspect
from functools import partial
from typing import Any

import simpy

from wplnc_sim.engine.clock import Clock
from wplnc_sim.engine.link import Link, Span
from wplnc_sim.engine.radio import Medium, Radio
from wplnc_sim.experiment.demands import demands, horizon
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.scorer import Scorer
from wplnc_sim.nodes.scores import Timing
from wplnc_sim.nodes.specs import Outage, Steps
from wplnc_sim.nodes.supply import ENDLESS
from wplnc_sim.nodes.training import hear_training, send_training
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.fading import FadingSetup
from wplnc_sim.phy.impairments import ImpairmentSetup
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.coding import plain_map
from wplnc_sim.scenario.plan import formats_of, plan, relays_of
from wplnc_sim.tools.errors import RunError, users_traceback
from wplnc_sim.tools.seeds import Seeds


class Network:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.plan = planned = plan(scenario)
        self.topology, schedule, frame_format = (
            planned.topology,
            planned.schedule,
            planned.frame_format,
        )
        self._seeds, relays = Seeds(scenario.seed), relays_of(scenario)
        self._clock = Clock()
        timing = Timing(schedule.origin, schedule.exchange, self._symbols(scenario.warm_up_s))
        try:
            wanted = demands(scenario, planned, self._seeds)
            scorer = Scorer(wanted, frame_format, timing, self._seeds, horizon(scenario, planned))
        except Exception as error:
            raise self._failure("a flow's traffic", error) from error
        links = [self.new_link(index) for index in range(len(planned.links))]
        self.world = world = World(
            env=self._clock,
            seeds=self._seeds,
            symbol_rate=scenario.symbol_rate,
            csi=scenario.csi,
            frame_format=frame_format,
            ack_format=planned.ack_format,
            links={(a, b): links[index] for a, b, index in self.topology.graph.edges(data="link")},
            arq_retries=scenario.arq.retries if scenario.arq else None,
            round_trips={flow: demand.planned_trip for flow, demand in wanted.items()},
            formats=formats_of(scenario, frame_format),
            training_noise=self._training_noise,
            schedule=schedule,
            scorer=scorer,
            mappings=planned.mappings,
            default_map=plain_map(scenario, None),
            relay_maps={name: plain_map(scenario, spec.hnc) for name, spec in relays.items()},
        )
        self.end = (
            ENDLESS if scenario.stop.time_s is None else max(self._symbols(scenario.stop.time_s), 1)
        )
        self.planned_frames, self.longest_wait = (
            max(scorer.unsent, 1),
            max(world.round_trips.values()),
        )
        self.receivers: list[Receiver] = []
        self.radios = self._radios()
        self._owners: dict[simpy.Process, tuple[str, Any]] = {}
        for hop in schedule.trained:
            for name in hop.senders:
                self._start(name, send_training(world, self.radios[name], hop))
        self.behaviours: dict[str, simpy.Process] = {}
        for name, radio in self.radios.items():
            spec = scenario.nodes[name]
            node = Node(name, spec, radio, world, partial(self._adopt, radio))
            self.behaviours[name] = self._start(name, spec.build(node))

    def _symbols(self, seconds: float | None) -> int:
        return ENDLESS if seconds is None else round(seconds * self.scenario.symbol_rate)

    def _spans(self, *outages: Outage) -> list[Span]:
        return [(self._symbols(each.at_s), self._symbols(each.until_s)) for each in outages]

    def _radios(self) -> dict[str, Radio]:
        world = self.world
        medium = Medium(world.env, world.trace)
        radios = {n: Radio(medium, n, world.seeds.rng("noise", n)) for n in self.topology.graph}
        for (sender, receiver), link in world.links.items():
            radios[receiver].hear(radios[sender], link)
        for name, radio in radios.items():
            radio.outages = self._spans(*self.scenario.nodes[name].outages)
            radio.counted_from = world.scorer.timing.counted_from
            self._impair(name, radio)
        return radios

    def new_link(self, index: int) -> Link:
        """A link of its own, with the same gains as the one that the medium uses."""
        link, schedule = self.plan.links[index], self.plan.schedule
        assert link.snr_db is not None
        amplitude, ends = 10 ** (link.snr_db / 20) * link.gain.value, min(link.directions)
        outages = self._spans(
            *link.outages, *(o for end in ends for o in self.scenario.nodes[end].outages)
        )
        if link.fading is None:
            return Link(amplitude, None, outages)
        # Unequal powers make two links of one path, which fades as one.
        seeds = self._seeds.child(
            "link", *(ends if index < len(self.scenario.links) else sorted(ends))
        )
        setup = FadingSetup(
            self.scenario.symbol_rate, seeds, schedule.origin, schedule.slot, schedule.exchange
        )
        try:
            return Link(amplitude, link.fading.build(setup), outages)
        except Exception as error:
            raise self._failure(f"the fading between {ends[0]!r} and {ends[1]!r}", error) from error

    def _training_noise(self, sender: str, receiver: str) -> float:
        in_use = self.plan.links[self.topology.graph[sender][receiver]["link"]].snr_db
        wanted = self.scenario.training_snr_db
        return 1.0 if wanted is None or in_use is None else float(10 ** ((in_use - wanted) / 20))

    def _impair(self, name: str, radio: Radio) -> None:
        heard_power = 1 + sum(abs(link.amplitude) ** 2 for link in radio.links.values())
        for side, power in (("transmitter", 1), ("receiver", heard_power)):
            for index, spec in enumerate(getattr(self.scenario.nodes[name], side)):
                rng = self.world.seeds.rng(side, name, index)
                try:
                    built = spec.build(ImpairmentSetup(self.world.symbol_rate, rng, power))
                except Exception as error:
                    raise self._failure(f"the {side} of {name!r}", error) from error
                getattr(radio, side).append(built)

    def blame(self, error: Exception) -> RunError:
        """Words an error that came out of the event loop, not out of a process."""
        if isinstance(error, RunError):
            # SimPy passes on a copy of what a process raised, with the original as its cause.
            return error.__cause__ if isinstance(error.__cause__, RunError) else error
        if (process := self.world.env.active_process) not in self._owners:
            return self._failure("a link or a receiver's impairment", error)
        # All else that goes wrong in a process is raised inside it.
        name, steps = self._owners[process]
        while inspect.isgenerator(steps.gi_yieldfrom):
            steps = steps.gi_yieldfrom
        place = f"{steps.gi_code.co_filename}, line {steps.gi_frame.f_lineno}"
        advice = f"{place}: yield an event, such as node.wait(10) or node.listen()"
        return self._failure(f"node {name!r}", RunError(advice))

    def _adopt(self, radio: Radio, receiver: Receiver) -> None:
        self.receivers.append(receiver)
        if steps := hear_training(self.world, radio, receiver):
            self._start(radio.name, steps)

    def _start(self, name: str, steps: Steps) -> simpy.Process:
        def guarded() -> Steps:
            try:
                yield from steps
            except Exception as error:
                raise self._failure(f"node {name!r}", error) from error

        process: simpy.Process = self.world.env.process(guarded())
        self._owners[process] = name, steps
        return process

    def _failure(self, who: str, error: Exception) -> RunError:
        now = self._clock.now
        heading = f"{who} failed at {now / self.scenario.symbol_rate:.6g} s (symbol {now})"
        return RunError(f"{heading}: {users_traceback(error)}")
