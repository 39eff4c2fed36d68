"""Routes over a networkx graph whose edges point from sender to receiver."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

import networkx as nx

Route = tuple[str, ...]


class Edge(NamedTuple):
    sender: str
    receiver: str
    link: int
    """Its index among the links."""
    use: Literal["carries", "avoided", "faint"]
    """Routes use only edges that carry. The schedule avoids all but faint ones as interference."""


class Topology:
    def __init__(self, nodes: Iterable[str], relays: Iterable[str], edges: Iterable[Edge]) -> None:
        self.relays = frozenset(relays)
        self.graph = nx.DiGraph()
        # Sorted, so that the order in a file can never break a tie.
        self.graph.add_nodes_from(sorted(nodes))
        self._usable = self.graph.copy()
        self.disturbers: dict[str, set[str]] = {node: set() for node in self.graph}
        """For each node, those that must be silent while it listens to others."""
        for sender, receiver, link, use in sorted(edges):
            self.graph.add_edge(sender, receiver, link=link)
            if use == "carries":
                self._usable.add_edge(sender, receiver)
            if use != "faint":
                self.disturbers[receiver].add(sender)

    def carries(self, *route: str) -> bool:
        return all(self._usable.has_edge(*leg) for leg in pairwise(route))

    def route(self, source: str, destination: str) -> Route | None:
        """A path of the fewest hops with only relays in between."""
        allowed = self.relays | {source, destination}
        usable = nx.subgraph_view(self._usable, filter_node=allowed.__contains__)
        try:
            return tuple(nx.shortest_path(usable, source, destination))
        except nx.NetworkXNoPath:
            return None
