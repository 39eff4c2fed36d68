"""The searches for paths, held to networkx."""

import math

import networkx as nx
import numpy as np
import pytest

from wplnc_sim.topology.paths import fewest_hops, least_cost


@pytest.mark.parametrize("seed", range(10))
def test_paths_and_their_ties_are_those_of_networkx(seed):
    graph = nx.gnp_random_graph(25, 0.1, seed, directed=True)
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.random() for edge in graph.edges}, "cost")
    for end in range(1, len(graph)):
        path = fewest_hops(0, end, graph.successors, graph.predecessors)
        cost = least_cost(0, end, graph.successors, lambda *leg: graph.edges[leg]["cost"])
        if nx.has_path(graph, 0, end):
            assert list(path) == nx.shortest_path(graph, 0, end)
            assert cost == pytest.approx(nx.shortest_path_length(graph, 0, end, "cost"))
        else:
            assert (path, cost) == (None, math.inf)
