"""Behaviours as SimPy processes, and the node that they act through."""

from wplnc_sim.nodes import bystanders, scheduled

__all__ = ["bystanders", "scheduled"]
