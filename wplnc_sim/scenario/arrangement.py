"""From a scenario's flows to their hops, and the slot that each hop gets."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from wplnc_sim.access.planner.combining import acknowledgement_hops, plan_hops
from wplnc_sim.access.planner.contention import Contention, contended_hops
from wplnc_sim.access.planner.hops import Flow, PlanError
from wplnc_sim.access.planner.routes import Rivals, find_routes, routes_back
from wplnc_sim.access.planner.schedule import Layout
from wplnc_sim.access.planner.slots import assign_slots
from wplnc_sim.access.planner.solvability import check_solvable
from wplnc_sim.scenario.access import random_access_of
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.tools.errors import BadValueError
from wplnc_sim.topology import Topology


class Arrangement(NamedTuple):
    layout: Layout
    alone: dict[Flow, str]
    """Why a flow is combined nowhere."""
    contention: Contention | None
    message_bits: Mapping[str, int]
    """By each node that sends short messages."""


def arrange(scenario: Scenario, topology: Topology, flows: Mapping[Flow, int]) -> Arrangement:
    """`flows` has each direction, with the index of its entry in the scenario."""
    via = {flow: scenario.flows[index].via for flow, index in flows.items()}
    try:
        if random_access_of(scenario) is None:
            return _scheduled(scenario, topology, via)
        return _contended(scenario, topology, via)
    except PlanError as error:
        raise BadValueError(str(error), "flows", flows[error.flow]) from None


def _scheduled(scenario: Scenario, topology: Topology, via: Rivals) -> Arrangement:
    routes = find_routes(topology, via)
    back = {flow: routes_back(topology, flow, via[flow]) for flow in via if scenario.arq}
    topology.tolerate_faint_links(chain(*routes.values(), *back.values()))
    paths, alone = plan_hops(topology, routes, scenario.scheme)
    check_solvable(list(dict.fromkeys(chain(*paths.values()))), paths)
    acks = {flow: acknowledgement_hops(flow, each) for flow, each in back.items()}
    slots = assign_slots(topology, paths.values())
    layout = Layout(paths, slots, acks, assign_slots(topology, acks.values()))
    return Arrangement(layout, alone, None, {})


def _contended(scenario: Scenario, topology: Topology, via: Rivals) -> Arrangement:
    for flow, relays in via.items():
        if len(relays) > 1:
            raise PlanError("rival relays need the scheduled mac; name one relay in via", flow)
    routes = {flow: route for flow, (route,) in find_routes(topology, via).items()}
    paths, alone = contended_hops(routes, scenario.scheme)
    slots = dict.fromkeys(chain(*paths.values()), 0)
    contention = Contention(topology, list(slots), has_arq=scenario.arq is not None)
    layout = Layout(paths, slots, {}, contention.ack_slots())
    message_bits = dict.fromkeys(chain(*contention.ack_turns), contention.ack_bits)
    return Arrangement(layout, alone, contention, message_bits)
