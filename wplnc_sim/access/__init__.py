"""Medium access: who sends and who listens, and when."""

from wplnc_sim.access import protocols

__all__ = ["protocols"]
