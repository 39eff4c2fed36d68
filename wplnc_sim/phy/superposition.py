"""Adds a signal, through its gains, to what a receiver hears."""

import math

import numpy as np

from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.jit import kernel


@kernel
def add_signal(heard: Samples, sent: Samples, gains: Array, delay: int) -> None:
    """Adds the part of `sent` that overlaps `heard`, which it begins `delay` samples after.

    All are (train, samples). `gains` covers just the overlap, and either of its axes may have
    length 1.
    """
    first = max(delay, 0)
    count = min(heard.shape[1], delay + sent.shape[1]) - first
    for row in range(min(heard.shape[0], sent.shape[0])):
        into = heard[row, first:]
        samples = sent[row, first - delay :]
        factors = gains[row if gains.shape[0] > 1 else 0]
        if factors.size == 1:
            gain = np.complex64(factors[0])
            for i in range(count):
                into[i] += gain * samples[i]
        else:
            for i in range(count):
                into[i] += np.complex64(factors[i]) * samples[i]


@kernel
def add_pulses(heard: Samples, sent: Samples, gains: Array, delay: int, rate: int) -> None:
    """The same for rectangular pulses of `rate` samples, which share each symbol's energy.

    `heard` is (train, samples), and `sent` (train, symbols). `gains` covers all of `sent`.
    """
    height = 1 / math.sqrt(rate)
    for row in range(min(heard.shape[0], sent.shape[0])):
        factors = gains[row if gains.shape[0] > 1 else 0]
        for i in range(sent.shape[1]):
            pulse = np.complex64(height * factors[i if factors.size > 1 else 0]) * sent[row, i]
            begins = delay + i * rate
            for sample in range(max(begins, 0), min(begins + rate, heard.shape[1])):
                heard[row, sample] += pulse
