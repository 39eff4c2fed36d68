"""The network as a graph: who hears whom, and who forwards."""

from wplnc_sim.topology.graph import Topology

__all__ = ["Topology"]
