"""From a scenario to its graph and slot schedule."""

from typing import NamedTuple

from wplnc_sim.errors import BadValueError
from wplnc_sim.nodes.specs import RelaySpec
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.schemes.pnc import NoRouteError, plan_hops
from wplnc_sim.schemes.schedule import Flow, Schedule
from wplnc_sim.topology import Topology


class Plan(NamedTuple):
    topology: Topology
    flows: list[Flow]
    frame_format: FrameFormat
    schedule: Schedule


def relays_of(scenario: Scenario) -> dict[str, RelaySpec]:
    nodes = sorted(scenario.nodes.items())
    return {name: spec for name, spec in nodes if isinstance(spec, RelaySpec)}


def formats_of(scenario: Scenario, common: FrameFormat) -> dict[str, FrameFormat]:
    formats = dict.fromkeys(scenario.nodes, common)
    for name, node in scenario.nodes.items():
        if node.modulation is not None:
            own, size = constellation(node.modulation), common.constellation.size
            if own.size != size:
                problem = f"has {own.size} points; it needs {size}, like the scenario's modulation"
                raise BadValueError(problem, "nodes", name, "modulation")
            formats[name] = common.with_points(own)
    return formats


def plan(scenario: Scenario) -> Plan:
    edges = [(*ends, k) for k, link in enumerate(scenario.links) for ends in link.directions]
    topology = Topology(scenario.nodes, relays_of(scenario), edges)
    flows = {Flow(*ends): k for k, flow in enumerate(scenario.flows) for ends in flow.directions}
    try:
        hops = plan_hops(topology, list(flows))
    except NoRouteError as error:
        raise BadValueError(str(error), "flows", flows[error.flow]) from None
    frame = scenario.frame
    frame_format = FrameFormat(constellation(scenario.modulation), frame.payload_bits, frame.pilots)
    trained = [hop for hop in hops if hop.receivers[0] in topology.relays] or hops[:1]
    schedule = Schedule(hops, frame_format.length, trained, scenario.training_symbols or 0)
    return Plan(topology, list(flows), frame_format, schedule)
