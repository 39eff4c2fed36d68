"""Searches for paths. They are written out here because a graph library is slow to import."""

import heapq
import math
from collections.abc import Callable, Iterable

Route = tuple[str, ...]
Neighbours = Callable[[str], Iterable[str]]


class _Search:
    """Spreads out from one node, a hop at a time."""

    def __init__(self, start: str, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self.reached_from: dict[str, str | None] = {start: None}
        self.frontier = [start]

    def spread_towards(self, other: "_Search") -> str | None:
        """Goes one hop further, and returns the first node that both have reached, if any."""
        frontier = self.frontier
        self.frontier = []
        for node in frontier:
            for neighbour in self._neighbours(node):
                if neighbour not in self.reached_from:
                    self.reached_from[neighbour] = node
                    self.frontier.append(neighbour)
                if neighbour in other.reached_from:
                    return neighbour
        return None

    def way_back(self, node: str) -> list[str]:
        way = [node]
        while (previous := self.reached_from[way[-1]]) is not None:
            way.append(previous)
        return way


def fewest_hops(
    source: str, destination: str, successors: Neighbours, predecessors: Neighbours
) -> Route | None:
    """Searches from both ends. The order of the neighbours breaks ties."""
    outward = _Search(source, successors)
    inward = _Search(destination, predecessors)
    while outward.frontier and inward.frontier:
        if len(outward.frontier) <= len(inward.frontier):
            meeting = outward.spread_towards(inward)
        else:
            meeting = inward.spread_towards(outward)
        if meeting is not None:
            return (*reversed(outward.way_back(meeting)), *inward.way_back(meeting)[1:])
    return None


def least_cost(
    source: str, destination: str, successors: Neighbours, cost: Callable[[str, str], float]
) -> float:
    """The least sum of costs along any path, by Dijkstra's method. Infinite if there is none."""
    settled = set()
    heap = [(0.0, source)]
    while heap:
        total, node = heapq.heappop(heap)
        if node == destination:
            return total
        if node in settled:
            continue
        settled.add(node)
        for successor in successors(node):
            if successor not in settled:
                heapq.heappush(heap, (total + cost(node, successor), successor))
    return math.inf
