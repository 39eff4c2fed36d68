"""Binary linear channel codes: arrays in, arrays out."""

from wplnc_sim.codes import convolutional, ldpc

__all__ = ["convolutional", "ldpc"]
