"""Builds the links and radios of one run."""

from wplnc_sim.engine.link import Link, Span
from wplnc_sim.engine.radio import Medium, Radio
from wplnc_sim.experiment.processes import Processes
from wplnc_sim.nodes.source import ENDLESS
from wplnc_sim.nodes.specs import Outage
from wplnc_sim.phy.fading import FadingSetup
from wplnc_sim.phy.impairments import Impairment, ImpairmentSetup
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.plan import Plan
from wplnc_sim.tools.seeds import Seeds


def in_symbols(seconds: float | None, scenario: Scenario) -> int:
    return ENDLESS if seconds is None else round(seconds * scenario.symbol_rate)


class Airwaves:
    def __init__(
        self, scenario: Scenario, plan: Plan, medium: Medium, processes: Processes
    ) -> None:
        self._scenario = scenario
        self._plan = plan
        self._processes = processes
        self._seeds = Seeds(scenario.seed)
        links = [self._new_link(index) for index in range(len(plan.links))]
        self.links = {ends: links[edge.link] for ends, edge in plan.topology.edges.items()}
        self.radios = {
            name: Radio(medium, name, self._seeds.rng("noise", name))
            for name in plan.topology.nodes
        }
        for (sender, receiver), link in self.links.items():
            self.radios[receiver].hear(self.radios[sender], link)
        for radio in self.radios.values():
            self._equip(radio)

    def twin_of_link(self, sender: str, receiver: str) -> Link:
        """A link of its own, with the same gains as the one that the medium uses."""
        return self._new_link(self._index(sender, receiver))

    def training_noise(self, sender: str, receiver: str) -> float:
        """The noise's deviation while a sender's training symbols reach a receiver."""
        in_use = self._plan.links[self._index(sender, receiver)].snr_db
        wanted = self._scenario.training_snr_db
        return 1.0 if wanted is None or in_use is None else float(10 ** ((in_use - wanted) / 20))

    def _index(self, sender: str, receiver: str) -> int:
        return self._plan.topology.edges[sender, receiver].link

    def _new_link(self, index: int) -> Link:
        scenario = self._scenario
        schedule = self._plan.schedule
        link = self._plan.links[index]
        assert link.snr_db is not None
        amplitude = 10 ** (link.snr_db / 20) * link.gain.value
        ends = min(link.directions)
        first, second = (scenario.nodes[end] for end in ends)
        outages = self._spans(*link.outages, *first.outages, *second.outages)
        if link.fading is None:
            return Link(amplitude, None, outages)
        # Unequal powers make two links of one path, which fades as one.
        seeds = self._seeds.child("link", *(ends if index < len(scenario.links) else sorted(ends)))
        setup = FadingSetup(
            scenario.symbol_rate,
            seeds,
            schedule.origin,
            schedule.slot,
            schedule.exchange,
            schedule.slot_starts,
        )
        with self._processes.blaming(f"the fading between {ends[0]!r} and {ends[1]!r}"):
            return Link(amplitude, link.fading.build(setup), outages, schedule.exchange)

    def _spans(self, *outages: Outage) -> list[Span]:
        return [
            (in_symbols(each.at_s, self._scenario), in_symbols(each.until_s, self._scenario))
            for each in outages
        ]

    def _equip(self, radio: Radio) -> None:
        radio.outages = self._spans(*self._scenario.nodes[radio.name].outages)
        radio.counted_from = in_symbols(self._scenario.warm_up_s, self._scenario)
        heard_power = 1 + sum(abs(link.amplitude) ** 2 for link in radio.links.values())
        radio.transmitter = self._impairments(radio.name, "transmitter", 1)
        radio.receiver = self._impairments(radio.name, "receiver", heard_power)

    def _impairments(self, node: str, side: str, power: float) -> list[Impairment]:
        built = []
        for index, spec in enumerate(getattr(self._scenario.nodes[node], side)):
            rng = self._seeds.rng(side, node, index)
            with self._processes.blaming(f"the {side} of {node!r}"):
                built.append(spec.build(ImpairmentSetup(self._scenario.symbol_rate, rng, power)))
        return built
