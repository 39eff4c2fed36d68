"""Scenario files: reading, validating and changing them."""

from wplnc_sim.scenario.loader import load
from wplnc_sim.scenario.model import Scenario

__all__ = ["Scenario", "load"]
