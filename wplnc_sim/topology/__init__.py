"""The network as a graph: who hears whom, and who forwards."""

from wplnc_sim.topology.graph import Edge, Route, Topology

__all__ = ["Edge", "Route", "Topology"]
