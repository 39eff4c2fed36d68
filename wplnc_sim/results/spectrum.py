"""The spectrum of what a node receives, by Welch's method."""

import numpy as np

from wplnc_sim.channel.signals import Reception
from wplnc_sim.phy.frame import TxFormat
from wplnc_sim.results.recording import Spectrum
from wplnc_sim.tools.arrays import Samples

_SHORTEST_SEGMENT = 256
_BINS_A_SUBCARRIER = 8
# Each bin is then good to about 0.15 dB.
_ENOUGH_SEGMENTS = 1024


class SpectrumMeter:
    """Averages over a node's antennas and its first frames, which are at `rate` samples a symbol.

    Under OFDM it takes the payloads alone, since pilots are sent on a single carrier.
    """

    def __init__(self, node: str, layout: TxFormat, rate: int) -> None:
        self._node = node
        self._rate = rate
        lead = layout.pulse_span // 2
        first = lead + (0 if layout.ofdm is None else layout.pilots)
        stop = lead + layout.length - layout.guard
        wanted = 0 if layout.ofdm is None else _BINS_A_SUBCARRIER * layout.ofdm.subcarriers * rate
        length = min(max(wanted, _SHORTEST_SEGMENT), (stop - first) * rate)
        window = np.hanning(length + 2)[1:-1]
        self._window = window / np.linalg.norm(window)
        starts = range(first * rate, stop * rate - length + 1, max(length // 2, 1))
        self._places = np.add.outer(starts[:_ENOUGH_SEGMENTS], np.arange(length))
        """(segments, length): the samples of each segment of a frame."""
        self._total = np.zeros(length)
        self._segments = 0

    def add(self, heard: Reception) -> None:
        for _, frame in heard.rows():
            if self._segments >= _ENOUGH_SEGMENTS:
                return
            self._add_frame(frame.antenna_samples)

    def _add_frame(self, samples: Samples) -> None:
        segments = samples.take(self._places, axis=1)
        self._total += (np.abs(np.fft.fft(segments * self._window)) ** 2).sum(axis=(0, 1))
        self._segments += segments.shape[0] * segments.shape[1]

    def spectrum(self) -> Spectrum:
        frequencies = np.fft.fftfreq(len(self._window), 1 / self._rate)
        power = self._total / self._segments
        return Spectrum(self._node, np.fft.fftshift(frequencies), np.fft.fftshift(power))
