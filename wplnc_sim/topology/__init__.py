"""The network as a graph: who hears whom, and who forwards."""

from wplnc_sim.topology.graph import Edge, Topology, Use
from wplnc_sim.topology.paths import Route
from wplnc_sim.topology.quality import Quality

__all__ = ["Edge", "Quality", "Route", "Topology", "Use"]
