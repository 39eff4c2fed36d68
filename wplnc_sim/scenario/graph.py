"""A scenario's links, and the graph that they make."""

from wplnc_sim.nodes.specs import RelaySpec
from wplnc_sim.scenario.edges import edges_of
from wplnc_sim.scenario.geometry import derived_links
from wplnc_sim.scenario.links import Link
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.topology import Topology


def graph_of(scenario: Scenario) -> tuple[list[Link], Topology]:
    """The links are the stated ones, then those from positions."""
    links = [*scenario.links, *derived_links(scenario)]
    relays = [name for name, spec in scenario.nodes.items() if isinstance(spec, RelaySpec)]
    return links, Topology(scenario.nodes, relays, edges_of(scenario, links))
