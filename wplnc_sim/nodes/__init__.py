"""Behaviours as SimPy processes, and the node that they act through."""

from wplnc_sim.nodes import bystanders, ends, relay

__all__ = ["bystanders", "ends", "relay"]
