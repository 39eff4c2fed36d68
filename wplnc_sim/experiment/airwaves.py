"""Builds the links and radios of one run."""

from wplnc_sim.engine.link import Link, Path, Span
from wplnc_sim.engine.multipath import MultipathLink, MultipathRadio
from wplnc_sim.engine.radio import Medium, Radio
from wplnc_sim.experiment.processes import Processes
from wplnc_sim.nodes.source import ENDLESS
from wplnc_sim.nodes.specs import Outage
from wplnc_sim.phy.fading import Fading, FadingSetup
from wplnc_sim.phy.impairments import Impairment, ImpairmentSetup
from wplnc_sim.phy.multipath import FLAT
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.channels import fixed_gains, profile_of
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
        self._shared_links: dict[int, Link] = {}
        self.links = {ends: self._link(*ends) for ends in plan.topology.edges}
        is_reached_by_multipath = {
            receiver for (_, receiver), link in self.links.items() if link.profile != FLAT
        }
        self.radios = {
            name: self._new_radio(medium, name, name in is_reached_by_multipath)
            for name in plan.topology.nodes
        }
        for (sender, receiver), link in self.links.items():
            self.radios[receiver].hear(self.radios[sender], link)
        for radio in self.radios.values():
            self._equip(radio)

    def twin_of_link(self, sender: str, receiver: str) -> Link:
        """A link of its own, with the same gains as the one that the medium uses."""
        return self._new_link(sender, receiver)

    def training_noise(self, sender: str, receiver: str) -> float:
        """The noise's deviation while a sender's training symbols reach a receiver."""
        in_use = self._plan.link(sender, receiver).snr_db
        wanted = self._scenario.training_snr_db
        return 1.0 if wanted is None or in_use is None else float(10 ** ((in_use - wanted) / 20))

    def _new_radio(self, medium: Medium, name: str, hears_multipath: bool) -> Radio:
        rng = self._seeds.rng("noise", name)
        antennas = self._scenario.nodes[name].antennas
        rate = self._plan.air.samples_per_symbol[name]
        if hears_multipath or antennas > 1 or rate > 1:
            return MultipathRadio(medium, name, rng, antennas, rate)
        return Radio(medium, name, rng)

    def _link(self, sender: str, receiver: str) -> Link:
        """Both directions share one, unless they lead to several antennas."""
        if self._scenario.nodes[receiver].antennas > 1:
            return self._new_link(sender, receiver)
        index = self._plan.link_index(sender, receiver)
        if index not in self._shared_links:
            self._shared_links[index] = self._new_link(sender, receiver)
        return self._shared_links[index]

    def _new_link(self, sender: str, receiver: str) -> Link:
        scenario = self._scenario
        index = self._plan.link_index(sender, receiver)
        link = self._plan.links[index]
        assert link.snr_db is not None
        first, second = (scenario.nodes[end] for end in (sender, receiver))
        outages = self._spans(*link.outages, *first.outages, *second.outages)
        profile = profile_of(link, second.antennas)
        paths = []
        for antenna, taps in enumerate(fixed_gains(link, profile.antennas)):
            for tap, gain in enumerate(taps):
                if gain or not tap:
                    fading = self._fading(index, receiver, antenna, tap)
                    amplitude = 10 ** (link.snr_db / 20) * gain
                    path = Link(amplitude, fading, outages, self._plan.schedule.exchange)
                    paths.append(Path(antenna, tap, path))
        return paths[0].link if profile == FLAT else MultipathLink(profile, paths, outages)

    def _fading(self, index: int, receiver: str, antenna: int, tap: int) -> Fading | None:
        scenario = self._scenario
        schedule = self._plan.schedule
        link = self._plan.links[index]
        if link.fading is None:
            return None
        ends = min(link.directions)
        # Unequal powers make two links of one path, which fades as one.
        seeds = self._seeds.child("link", *(ends if index < len(scenario.links) else sorted(ends)))
        # Nodes send from their first antennas, so only the paths between those serve both ways.
        if antenna:
            seeds = seeds.child("antenna", receiver, antenna)
        if tap:
            seeds = seeds.child("tap", tap)
        setup = FadingSetup(
            scenario.symbol_rate,
            seeds,
            schedule.origin,
            schedule.slot,
            schedule.exchange,
            schedule.slot_starts,
        )
        with self._processes.blaming(f"the fading between {ends[0]!r} and {ends[1]!r}"):
            fading: Fading = link.fading.build(setup)
        return fading

    def _spans(self, *outages: Outage) -> list[Span]:
        return [
            (in_symbols(each.at_s, self._scenario), in_symbols(each.until_s, self._scenario))
            for each in outages
        ]

    def _equip(self, radio: Radio) -> None:
        radio.outages = self._spans(*self._scenario.nodes[radio.name].outages)
        radio.counted_from = in_symbols(self._scenario.warm_up_s, self._scenario)
        radio.transmitter = self._impairments(radio.name, "transmitter")
        if self._scenario.nodes[radio.name].receiver:
            radio.receiver = self._receiver_impairments(radio, antenna=0)
            if isinstance(radio, MultipathRadio):
                further = range(1, self._scenario.nodes[radio.name].antennas)
                radio.further_receivers = [self._receiver_impairments(radio, k) for k in further]

    def _receiver_impairments(self, radio: Radio, antenna: int) -> list[Impairment]:
        rate = self._plan.air.samples_per_symbol[radio.name]
        paths = [path for link in radio.links.values() for path in link.paths]
        energy = sum(abs(path.link.amplitude) ** 2 for path in paths if path.antenna == antenna)
        return self._impairments(radio.name, "receiver", 1 + energy / rate, rate, antenna)

    def _impairments(
        self, node: str, side: str, power: float = 1, rate: int = 1, antenna: int = 0
    ) -> list[Impairment]:
        built = []
        seeds = self._seeds.child("antenna", antenna) if antenna else self._seeds
        for index, spec in enumerate(getattr(self._scenario.nodes[node], side)):
            rng = seeds.rng(side, node, index)
            setup = ImpairmentSetup(self._scenario.symbol_rate * rate, rng, power)
            with self._processes.blaming(f"the {side} of {node!r}"):
                built.append(spec.build(setup))
        return built
