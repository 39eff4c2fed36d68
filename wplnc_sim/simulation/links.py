"""Builds the links and the radios of one run."""

from collections.abc import Mapping

from wplnc_sim.channel.fading import Fading, FadingSetup
from wplnc_sim.channel.impairments import Impairment, ImpairmentSetup
from wplnc_sim.channel.link import Link, Path, Span
from wplnc_sim.channel.motion import Passage
from wplnc_sim.channel.radio import Medium, Radio
from wplnc_sim.nodes.source import ENDLESS
from wplnc_sim.nodes.specs import Outage
from wplnc_sim.phy.multipath import Profile
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.planning.plan import Plan
from wplnc_sim.simulation.processes import building
from wplnc_sim.tools.seeds import Seeds


def in_symbols(seconds: float | None, scenario: Scenario) -> int:
    return ENDLESS if seconds is None else round(seconds * scenario.symbol_rate)


def outage_spans(scenario: Scenario, *outages: Outage) -> list[Span]:
    return [
        (in_symbols(each.at_s, scenario), in_symbols(each.until_s, scenario)) for each in outages
    ]


def all_links(scenario: Scenario, plan: Plan) -> dict[tuple[str, str], Link]:
    """Returns them by sender and receiver. Two directions that are alike share one."""
    links = {}
    built: dict[tuple[int, Profile, str | None], Link] = {}
    for sender, receiver in plan.topology.edges:
        has_antennas = scenario.nodes[receiver].antennas > 1
        index, profile = plan.link_index(sender, receiver), plan.profile(sender, receiver)
        key = (index, profile, receiver if has_antennas else None)
        if key not in built:
            built[key] = new_link(scenario, plan, sender, receiver)
        links[sender, receiver] = built[key]
    return links


def new_link(scenario: Scenario, plan: Plan, sender: str, receiver: str) -> Link:
    """Builds one direction of a link. Each call gives the same gains."""
    index = plan.link_index(sender, receiver)
    link = plan.links[index]
    first, second = (scenario.nodes[end] for end in (sender, receiver))
    passage = Passage(link.motion, scenario.symbol_rate) if link.motion else None
    period = plan.schedule.exchange
    paths = []
    factors = [each.value for each in link.gain.antennas[: second.antennas]]
    for antenna, factor in enumerate(factors or [1] * second.antennas):
        for tap, (delay, echo) in enumerate(plan.channels.echoes(link)):
            gain = link.gain.value * factor * echo
            if gain or not tap:
                fading = _fading(scenario, plan, index, receiver, antenna, tap)
                amplitude = 10 ** (link.best_snr_db / 20) * gain
                paths.append(Path(amplitude, fading, period, antenna, tap, passage, delay))
    outages = outage_spans(scenario, *link.outages, *first.outages, *second.outages)
    lead, drift = plan.frame_format.pulse_span // 2, plan.channels.drift(sender, receiver)
    return Link(paths, plan.profile(sender, receiver), outages, lead, drift)


def _fading(
    scenario: Scenario, plan: Plan, index: int, receiver: str, antenna: int, tap: int
) -> Fading | None:
    schedule = plan.schedule
    link = plan.links[index]
    if link.fading is None:
        return None
    ends = min(link.directions)
    # Unequal powers make two links of one path, which fades as one.
    names = ends if index < len(scenario.links) else sorted(ends)
    seeds = Seeds(scenario.seed).child("link", *names)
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
    with building(f"the fading between {ends[0]!r} and {ends[1]!r}"):
        fading: Fading = link.fading.build(setup)
    return fading


def all_radios(
    scenario: Scenario, plan: Plan, medium: Medium, links: Mapping[tuple[str, str], Link]
) -> dict[str, Radio]:
    seeds = Seeds(scenario.seed)
    rates = plan.air.samples_per_symbol
    radios = {
        name: Radio(
            medium, name, seeds.rng("noise", name), scenario.nodes[name].antennas, rates[name]
        )
        for name in plan.topology.nodes
    }
    for (sender, receiver), link in links.items():
        least_power = plan.topology.least_audible_power(sender, receiver)
        radios[receiver].hear(radios[sender], link, least_power)
    for name, radio in radios.items():
        _equip(radio, scenario, rates[name], medium.shaper.impaired_rate if medium.shaper else 1)
    return radios


def _equip(radio: Radio, scenario: Scenario, rate: int, sending_rate: int) -> None:
    node = scenario.nodes[radio.name]
    radio.meter.outages = outage_spans(scenario, *node.outages)
    radio.transmitter = _impairments(scenario, radio.name, "transmitter", rate=sending_rate)
    for antenna in range(node.antennas if node.receiver else 0):
        paths = [path for link in radio.links.values() for path in link.paths]
        energy = sum(abs(path.amplitude) ** 2 for path in paths if path.antenna == antenna)
        chain = _impairments(scenario, radio.name, "receiver", 1 + energy / rate, rate, antenna)
        radio.mixer.impairments.append(chain)


def _impairments(
    scenario: Scenario, node: str, side: str, power: float = 1, rate: int = 1, antenna: int = 0
) -> list[Impairment]:
    built = []
    for index, spec in enumerate(getattr(scenario.nodes[node], side)):
        seeds = Seeds(scenario.seed)
        rng = (seeds.child("antenna", antenna) if antenna else seeds).rng(side, node, index)
        with building(f"the {side} of {node!r}"):
            built.append(spec.build(ImpairmentSetup(scenario.symbol_rate * rate, rng, power)))
    return built
