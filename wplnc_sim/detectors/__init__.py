"""Reference and learned detectors, and the policies that retrain the learned ones."""

from wplnc_sim.detectors import mixture, neural, reference

__all__ = ["mixture", "neural", "reference"]
