"""Compiles hot loops with numba, which is imported only when one is first called."""

from wplnc_sim.tools.jit.kernels import inlined, kernel

__all__ = ["inlined", "kernel"]
