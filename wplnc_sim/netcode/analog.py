"""Analog network coding: a relay sends on the sum that it heard, noise and all."""

from dataclasses import dataclass

import numpy as np

from wplnc_sim.netcode.functions import NetworkFunction
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array, Samples, Symbols


@dataclass(frozen=True, eq=False)
class Amplified(NetworkFunction):
    """The packet's symbols are the samples that the relay heard, the senders' pilots included."""

    senders: tuple[str, ...]
    pilot_rows: tuple[int, ...]
    heard_at: int
    scales: Array
    """(train, 1). With `heard_at`, it tells a receiver under `csi: perfect` its true channel."""
    needs_own_frame = True

    def solve(self, labels: Array, own: Symbols, position: int) -> Symbols:
        raise TypeError("an amplified sum can be solved only with its channel")

    def modulate(self, symbols: Array, layout: FrameFormat, pilot_row: int) -> Samples:
        return np.asarray(symbols * self.scales.astype(np.float32))


def unit_power_scales(samples: Samples) -> Array:
    """(train, 1): the factor that brings each row to mean power 1."""
    axes = samples.view(np.float32)
    energies = np.einsum("ij,ij->i", axes, axes, dtype=float)
    return np.asarray(np.sqrt(samples.shape[1] / energies)[:, None])
