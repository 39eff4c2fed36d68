"""From a scenario to its graph and slot schedule."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from wplnc_sim.access.planner.combining import acknowledgement_hops, plan_hops
from wplnc_sim.access.planner.hops import Flow, PlanError
from wplnc_sim.access.planner.pilots import assign_pilots, pilot_rows
from wplnc_sim.access.planner.routes import find_routes, routes_back
from wplnc_sim.access.planner.schedule import Schedule
from wplnc_sim.access.planner.solvability import check_solvable
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.engine.air_interface import AirInterface
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.nodes.specs import RelaySpec, detector_of
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.scenario.channels import guard_of, ofdm_of, sample_rates, samples_per_symbol
from wplnc_sim.scenario.coding import agreed_maps, check_chain_maps, frame_formats, plain_map
from wplnc_sim.scenario.edges import edges_of
from wplnc_sim.scenario.geometry import derived_links
from wplnc_sim.scenario.links import Link
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.tools.errors import BadValueError, KeyPath
from wplnc_sim.tools.registry import Spec
from wplnc_sim.topology import Topology


class Plan(NamedTuple):
    links: list[Link]
    """The stated ones, then those from positions."""
    topology: Topology
    flows: dict[Flow, int]
    """Each direction, and the index of its entry in the scenario."""
    alone: dict[Flow, str]
    air: AirInterface
    schedule: Schedule

    @property
    def frame_format(self) -> FrameFormat:
        return self.air.frame_format

    def link_index(self, sender: str, receiver: str) -> int:
        return self.topology.edges[sender, receiver].link

    def link(self, sender: str, receiver: str) -> Link:
        return self.links[self.link_index(sender, receiver)]


def relays_of(scenario: Scenario) -> dict[str, RelaySpec]:
    nodes = sorted(scenario.nodes.items())
    return {name: spec for name, spec in nodes if isinstance(spec, RelaySpec)}


def detectors_at(
    scenario: Scenario, node: str, is_detected: bool
) -> Iterator[tuple[KeyPath, Spec]]:
    """Each with its place in the scenario."""
    settings = scenario.nodes[node]
    detector = detector_of(settings)
    if detector is None or not is_detected:
        yield ("nodes", node), DETECTORS.spec("map")
        return
    yield ("nodes", node, "detector"), detector
    for name, spec in settings.compare.items() if isinstance(settings, RelaySpec) else ():
        yield ("nodes", node, "compare", name), spec


def _formats_of(scenario: Scenario, common: FrameFormat) -> dict[str, FrameFormat]:
    formats = dict.fromkeys(scenario.nodes, common)
    for name, node in scenario.nodes.items():
        if node.modulation is not None:
            own = constellation(node.modulation)
            size = common.constellation.size
            if own.size != size:
                problem = f"has {own.size} points; it needs {size}, like the scenario's modulation"
                raise BadValueError(problem, "nodes", name, "modulation")
            formats[name] = common.with_points(own)
    return formats


def plan(scenario: Scenario) -> Plan:
    rate = samples_per_symbol(scenario)
    links = [*scenario.links, *derived_links(scenario)]
    topology = Topology(scenario.nodes, relays_of(scenario), edges_of(scenario, links))
    flows = {Flow(*ends): k for k, flow in enumerate(scenario.flows) for ends in flow.directions}
    via = {flow: scenario.flows[k].via for flow, k in flows.items()}
    try:
        routes = find_routes(topology, via)
        back = {flow: routes_back(topology, flow, via[flow]) for flow in flows if scenario.arq}
        topology.tolerate_faint_links(chain(*routes.values(), *back.values()))
        paths, alone = plan_hops(topology, routes, scenario.scheme)
        hops = list(dict.fromkeys(hop for path in paths.values() for hop in path))
        check_solvable(hops, flows)
        acks = {flow: acknowledgement_hops(flow, each) for flow, each in back.items()}
    except PlanError as error:
        raise BadValueError(str(error), "flows", flows[error.flow]) from None
    guard = guard_of(scenario)
    frame_format, ack_format = (
        each.sent_as(ofdm_of(scenario), guard) for each in frame_formats(scenario)
    )
    check_chain_maps(hops, relays_of(scenario))
    formats = _formats_of(scenario, frame_format)
    rows = pilot_rows(topology)
    counts = (scenario.frame.pilots, scenario.training_symbols)
    assign_pilots(chain(hops, *acks.values()), rows, min(filter(None, counts), default=0))
    air = AirInterface(
        frame_format=frame_format,
        ack_format=ack_format,
        formats=formats,
        maps=_maps(scenario),
        agreed_maps=agreed_maps(scenario, hops, formats),
        pilot_rows=rows,
        csi=scenario.csi,
        samples_per_symbol=sample_rates(scenario, rate),
    )
    index_symbols = max((each.index_symbols for each in air.agreed_maps.values()), default=0)
    schedule = Schedule(
        topology,
        paths,
        acks,
        slot=frame_format.length + index_symbols,
        ack_slot=ack_format.length,
        training_symbols=scenario.training_symbols or 0,
        guard=guard,
        learners={name for name, node in scenario.nodes.items() if detector_of(node)},
        unscheduled={name: rows[name] for name in _unscheduled_sources(scenario, flows)},
    )
    return Plan(links, topology, flows, alone, air, schedule)


def _unscheduled_sources(scenario: Scenario, flows: Iterable[Flow]) -> list[str]:
    """Once one source has a behaviour of a user's own, any of them may come to send together."""
    sources = {flow.source for flow in flows} - relays_of(scenario).keys()
    is_planned = all(scenario.nodes[name].is_built_in for name in sources)
    return [] if is_planned else sorted(sources)


def _maps(scenario: Scenario) -> dict[str, HncMap]:
    maps = dict.fromkeys(scenario.nodes, plain_map(scenario, None))
    return maps | {
        name: plain_map(scenario, relay.hnc) for name, relay in relays_of(scenario).items()
    }
