"""Builds the links, radios and SimPy processes of one run."""

import inspect
from functools import partial
from typing import Any

import simpy

from wplnc_sim.engine.clock import Clock
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.radio import Radio
from wplnc_sim.errors import RunError, users_traceback
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.scorer import Scorer
from wplnc_sim.nodes.specs import Steps
from wplnc_sim.nodes.training import hear_training, send_training
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.fading import FadingSetup
from wplnc_sim.phy.hnc import default_hnc, hnc_map
from wplnc_sim.phy.impairments import ImpairmentSetup
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.plan import formats_of, plan, relays_of
from wplnc_sim.seeds import Seeds


class Network:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.topology, flows, frame_format, schedule = plan(scenario)
        seeds, points = Seeds(scenario.seed), frame_format.constellation
        self.world = world = World(
            env=Clock(),
            seeds=seeds,
            symbol_rate=scenario.symbol_rate,
            csi=scenario.csi,
            frame_format=frame_format,
            formats=formats_of(scenario, frame_format),
            training_noise=self._training_noise,
            schedule=schedule,
            scorer=Scorer(flows, scenario.stop.frames, frame_format, schedule, seeds),
            default_map=hnc_map(default_hnc(scenario.modulation), points),
            relay_maps={n: hnc_map(str(r.hnc), points) for n, r in relays_of(scenario).items()},
        )
        self.receivers: list[Receiver] = []
        self.radios = {
            name: Radio(world.env, name, seeds.rng("noise", name), world.trace)
            for name in self.topology.graph
        }
        links = [self.new_link(index) for index in range(len(scenario.links))]
        for sender, receiver, index in self.topology.graph.edges(data="link"):
            self.radios[receiver].hear(self.radios[sender], links[index])
        for name, radio in self.radios.items():
            self._impair(name, radio)
        self._owners: dict[simpy.Process, tuple[str, Any]] = {}
        for senders in schedule.training_starts:
            for name in senders:
                self._start(name, send_training(world, self.radios[name], senders))
        self.behaviours: dict[str, simpy.Process] = {}
        for name, radio in self.radios.items():
            spec = scenario.nodes[name]
            node = Node(name, spec, radio, world, partial(self._adopt, radio))
            self.behaviours[name] = self._start(name, spec.build(node))

    def new_link(self, index: int) -> Link:
        """A link of its own, with the same gains as the one that the medium uses."""
        link, world = self.scenario.links[index], self.world
        assert link.snr_db is not None
        amplitude = 10 ** (link.snr_db / 20) * link.gain.value
        if link.fading is None:
            return Link(amplitude)
        seeds, schedule = world.seeds.child("link", *min(link.directions)), world.schedule
        timing = schedule.origin, schedule.slot, schedule.exchange
        try:
            return Link(
                amplitude, link.fading.build(FadingSetup(world.symbol_rate, seeds, *timing))
            )
        except Exception as error:
            raise self._failure(f"links.{index}.fading", error) from error

    def _training_noise(self, sender: str, receiver: str) -> float:
        in_use = self.scenario.links[self.topology.graph[sender][receiver]["link"]].snr_db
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
        now = self.world.env.now
        heading = f"{who} failed at {now / self.world.symbol_rate:.6g} s (symbol {now})"
        return RunError(f"{heading}: {users_traceback(error)}")
