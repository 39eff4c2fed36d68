"""Routes over a networkx graph whose edges point from sender to receiver."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

import networkx as nx

from wplnc_sim.topology.quality import NEGLIGIBLE_RISK, Quality

Route = tuple[str, ...]
Use = Literal["usable", "avoided", "faint"]

# Interference 6 dB below the noise costs a receiver 1 dB.
_HARMLESS_INTERFERENCE = 0.252
# Whatever is not this far below the wanted signal is avoided, however noisy the receiver is.
_FAINT_SHARE = 0.1
# A frame may be overheard over a link with this share of the power of its route's weakest.
_OVERHEARD_SHARE = 0.5


class Edge(NamedTuple):
    sender: str
    receiver: str
    link: int
    """Its index among the links."""
    quality: Quality
    use: Use | None
    """What `path_loss` has decided for it. With None, its quality decides."""


class Topology:
    """Who hears whom, and which links are good enough to use or loud enough to avoid."""

    def __init__(self, nodes: Iterable[str], relays: Iterable[str], edges: Iterable[Edge]) -> None:
        self.relays = frozenset(relays)
        self.graph = nx.DiGraph()
        # Sorted, so that the order in a file can never break a tie.
        self.graph.add_nodes_from(sorted(nodes))
        self._usable = self.graph.copy()
        self._edges = {(edge.sender, edge.receiver): edge for edge in sorted(edges)}
        self.disturbers: dict[str, set[str]] = {node: set() for node in self.graph}
        """For each node, those that must be silent while it listens to others."""
        for ends, edge in self._edges.items():
            self.graph.add_edge(*ends, link=edge.link)
            if edge.use in ("usable", None):
                self._usable.add_edge(*ends, risk=0.0 if edge.use else edge.quality.risk())
            if edge.use != "faint":
                self.disturbers[edge.receiver].add(edge.sender)

    def carries(self, *route: str) -> bool:
        return all(self._usable.has_edge(*leg) for leg in pairwise(route))

    def risk(self, *route: str) -> float:
        return sum(self._usable.edges[leg]["risk"] for leg in pairwise(route))

    def route(self, source: str, destination: str) -> Route | None:
        """A path of the fewest hops, with only relays in between, and no weak link.

        A link is weak if it alone errs more often than the most reliable route does in all.
        """
        allowed = self.relays | {source, destination}
        usable = nx.subgraph_view(self._usable, filter_node=allowed.__contains__)
        try:
            shortest = tuple(nx.shortest_path(usable, source, destination))
        except nx.NetworkXNoPath:
            return None
        if self.risk(*shortest) <= NEGLIGIBLE_RISK:
            return shortest
        least = nx.shortest_path_length(usable, source, destination, weight="risk")
        sound = nx.subgraph_view(
            usable, filter_edge=lambda *leg: self.risk(*leg) <= least + NEGLIGIBLE_RISK
        )
        return tuple(nx.shortest_path(sound, source, destination))

    def is_as_good(self, route: Route, other: Route) -> bool:
        """Whether `route` exists, and has no link that is weak beside `other`."""
        if not self.carries(*route):
            return False
        most = self.risk(*other) + NEGLIGIBLE_RISK
        return all(self.risk(*leg) <= most for leg in pairwise(route))

    def can_overhear(self, sender: str, listener: str, route: Route) -> bool:
        """Whether the flow on `route` can rely on what `listener` overhears of `sender`."""
        if not self.carries(sender, listener):
            return False
        weakest = min(self._edges[leg].quality.snr for leg in pairwise(route))
        is_comparable = self._edges[sender, listener].quality.snr >= _OVERHEARD_SHARE * weakest
        return is_comparable or self.is_as_good((sender, listener), route)

    def tolerate_faint_links(self, routes: Iterable[Route]) -> None:
        """Takes those off the disturbers that, all together, do these routes no real harm."""
        wanted: dict[str, set[Quality]] = defaultdict(set)
        for route in routes:
            for sender, receiver in pairwise(route):
                wanted[receiver].add(self._edges[sender, receiver].quality)
        for receiver, signals in wanted.items():
            edges = [self._edges[sender, receiver] for sender in self.disturbers[receiver]]
            interference = 0.0
            for edge in sorted(edges, key=lambda edge: (edge.quality.snr, edge.sender)):
                if edge.use in ("usable", "avoided"):
                    continue
                interference += edge.quality.snr
                if not all(_bears(signal, interference) for signal in signals):
                    break
                self.disturbers[receiver].remove(edge.sender)


def _bears(signal: Quality, interference: float) -> bool:
    if interference >= _FAINT_SHARE * signal.snr:
        return False
    return interference <= _HARMLESS_INTERFERENCE or signal.risk(interference) <= NEGLIGIBLE_RISK
