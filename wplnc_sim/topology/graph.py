"""Routes over a networkx graph whose edges point from sender to receiver."""

from collections.abc import Iterable

import networkx as nx


class Topology:
    def __init__(
        self, nodes: Iterable[str], relays: Iterable[str], edges: Iterable[tuple[str, str, int]]
    ) -> None:
        """Each edge names the scenario's link that it comes from, by index."""
        self.relays = frozenset(relays)
        self.graph = nx.DiGraph()
        # Sorted, so that the order in a file can never break a tie.
        self.graph.add_nodes_from(sorted(nodes))
        self.graph.add_edges_from((a, b, {"link": link}) for a, b, link in sorted(edges))

    def heard_by(self, node: str) -> tuple[str, ...]:
        return tuple(self.graph.predecessors(node))

    def shared_relays(self, first: str, second: str) -> list[str]:
        """The relays that both nodes reach and hear."""
        both_ways = [
            set(self.graph.successors(end)) & set(self.graph.predecessors(end))
            for end in (first, second)
        ]
        return sorted(self.relays.intersection(*both_ways))

    def route(self, source: str, destination: str) -> list[str] | None:
        """A path of the fewest hops with only relays in between."""
        usable = nx.subgraph_view(
            self.graph,
            filter_node=lambda node: node in self.relays or node in (source, destination),
        )
        try:
            return list(nx.shortest_path(usable, source, destination))
        except nx.NetworkXNoPath:
            return None
