"""The way that each flow's frames take, and the way that their acknowledgements come back."""

from collections.abc import Mapping

from wplnc_sim.access.planner.hops import Flow, PlanError
from wplnc_sim.topology import Route, Topology

Rivals = Mapping[Flow, tuple[str, ...]]
"""For each flow, the rival relays that it is to go through, if it names any."""


def find_routes(topology: Topology, flows: Rivals) -> dict[Flow, list[Route]]:
    """One route for each flow, or one through each of its rival relays."""
    routes: dict[Flow, list[Route]] = {}
    for flow, via in flows.items():
        if via:
            routes[flow] = [_route_via(topology, flow, relay) for relay in via]
        else:
            opposite = routes.get(Flow(flow.destination, flow.source), [()])
            routes[flow] = [_route(topology, flow, opposite[0][::-1])]
    return routes


def _route_via(topology: Topology, flow: Flow, relay: str) -> Route:
    route = (flow.source, relay, flow.destination)
    if relay not in topology.relays or not topology.carries(*route):
        problem = f"{relay!r} is not a relay from {flow.source!r} to {flow.destination!r}"
        raise PlanError(problem, flow)
    return route


def _route(topology: Topology, flow: Flow, back: Route) -> Route:
    route = topology.route(*flow)
    if route is None:
        raise PlanError(
            f"no route from {flow.source!r} to {flow.destination!r}: every link on the way "
            "must run in that direction, and every node between must be a relay (a behaviour "
            "of your own needs relays=True). Under path_loss a link must reach usable_snr_db",
            flow,
        )
    # Opposite flows keep to one path where they can, so that they meet.
    return back if len(back) == len(route) and topology.is_as_good(back, route) else route


def routes_back(topology: Topology, flow: Flow, via: tuple[str, ...]) -> list[Route]:
    """Rival relays all pass an acknowledgement on."""
    routes: list[Route] = [(flow.destination, relay, flow.source) for relay in via]
    routes = routes or [topology.route(flow.destination, flow.source) or ()]
    if not all(route and topology.carries(*route) for route in routes):
        problem = f"arq needs a route back from {flow.destination!r} to {flow.source!r}"
        raise PlanError(problem, flow)
    return routes
