"""Physical-layer network coding: opposite flows share a multiple-access and a broadcast slot."""

from collections.abc import Sequence
from itertools import pairwise

from wplnc_sim.schemes.schedule import Flow, Hop
from wplnc_sim.topology import Topology


class NoRouteError(ValueError):
    def __init__(self, message: str, flow: Flow) -> None:
        super().__init__(message)
        self.flow = flow


def plan_hops(topology: Topology, flows: Sequence[Flow]) -> list[Hop]:
    """Flows take turns. One with a direct link, or with no opposite, travels alone."""
    hops: list[Hop] = []
    waiting = dict.fromkeys(flows)
    for flow in flows:
        if flow not in waiting:
            continue
        del waiting[flow]
        route = topology.route(*flow)
        if route is None:
            raise NoRouteError(
                f"no route from {flow.source!r} to {flow.destination!r}: every link on the way "
                "must run in that direction, and every node between must be a relay (a behaviour "
                "of your own needs relays=True)",
                flow,
            )
        opposite = Flow(flow.destination, flow.source)
        if len(route) > 2 and opposite in waiting and not topology.graph.has_edge(*opposite):
            del waiting[opposite]
            hops += _exchange(topology, flow, opposite)
        else:
            hops += [Hop((near,), (far,), (flow,)) for near, far in pairwise(route)]
    return hops


def _exchange(topology: Topology, flow: Flow, opposite: Flow) -> list[Hop]:
    ends = (flow.source, flow.destination)
    relay = tuple(topology.shared_relays(*ends)[:1])
    if not relay:
        raise NoRouteError(
            f"pnc needs one relay with links to and from both {ends[0]!r} and {ends[1]!r}", flow
        )
    return [Hop(ends, relay, (flow, opposite)), Hop(relay, ends, (flow, opposite))]
