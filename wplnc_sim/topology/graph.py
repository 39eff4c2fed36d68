"""Routes over a graph whose edges point from sender to receiver."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

from wplnc_sim.topology.paths import Route, fewest_hops, least_cost
from wplnc_sim.topology.quality import NEGLIGIBLE_RISK, Quality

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
        # Sorted, so that the order in a file can never break a tie.
        self.nodes = sorted(nodes)
        self.edges = {(edge.sender, edge.receiver): edge for edge in sorted(edges)}
        self.listeners: dict[str, list[str]] = {node: [] for node in self.nodes}
        """For each node, those that hear it, however faintly."""
        self.disturbers: dict[str, set[str]] = {node: set() for node in self.nodes}
        """For each node, those that must be silent while it listens to others."""
        self._risks: dict[tuple[str, str], float] = {}
        """Of the edges that routes may use."""
        self._relays_after: dict[str, list[str]] = defaultdict(list)
        self._relays_before: dict[str, list[str]] = defaultdict(list)
        for edge in self.edges.values():
            self.listeners[edge.sender].append(edge.receiver)
            if edge.use in ("usable", None):
                self._add_usable(edge)
            if edge.use != "faint":
                self.disturbers[edge.receiver].add(edge.sender)

    def _add_usable(self, edge: Edge) -> None:
        self._risks[edge.sender, edge.receiver] = 0.0 if edge.use else edge.quality.risk()
        if edge.receiver in self.relays:
            self._relays_after[edge.sender].append(edge.receiver)
        if edge.sender in self.relays:
            self._relays_before[edge.receiver].append(edge.sender)

    def carries(self, *route: str) -> bool:
        return all(leg in self._risks for leg in pairwise(route))

    def risk(self, *route: str) -> float:
        return sum(self._risks[leg] for leg in pairwise(route))

    def route(self, source: str, destination: str) -> Route | None:
        """A path of the fewest hops, with only relays in between, and no weak link.

        A link is weak if it alone errs more often than the most reliable route does in all.
        """
        ends = {source, destination} - self.relays
        most_risk = math.inf

        def is_sound(sender: str, receiver: str) -> bool:
            risk = self._risks.get((sender, receiver))
            return risk is not None and risk <= most_risk

        def successors(node: str) -> list[str]:
            candidates = sorted([*self._relays_after[node], *ends])
            return [each for each in candidates if is_sound(node, each)]

        def predecessors(node: str) -> list[str]:
            candidates = sorted([*self._relays_before[node], *ends])
            return [each for each in candidates if is_sound(each, node)]

        shortest = fewest_hops(source, destination, successors, predecessors)
        if shortest is None or self.risk(*shortest) <= NEGLIGIBLE_RISK:
            return shortest
        most_risk = least_cost(source, destination, successors, self.risk) + NEGLIGIBLE_RISK
        return fewest_hops(source, destination, successors, predecessors)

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
        weakest = min(self.edges[leg].quality.snr for leg in pairwise(route))
        is_comparable = self.edges[sender, listener].quality.snr >= _OVERHEARD_SHARE * weakest
        return is_comparable or self.is_as_good((sender, listener), route)

    def tolerate_faint_links(self, routes: Iterable[Route]) -> None:
        """Takes those off the disturbers that, all together, do these routes no real harm."""
        wanted: dict[str, set[Quality]] = defaultdict(set)
        for route in routes:
            for sender, receiver in pairwise(route):
                wanted[receiver].add(self.edges[sender, receiver].quality)
        for receiver, signals in wanted.items():
            edges = [self.edges[sender, receiver] for sender in self.disturbers[receiver]]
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
