"""Fits delays and taps to a whole frame, by taking decisions on it for pilots."""

import numpy as np

from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.forward_backward import Observations, drawn_pairs, posteriors
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Response
from wplnc_sim.phy.superposition import add_pulses
from wplnc_sim.receiver.equalisers import equaliser_for
from wplnc_sim.receiver.front_end import KnownSymbols
from wplnc_sim.receiver.responses import PilotResponses, ResponseEstimator
from wplnc_sim.receiver.spread import Spread
from wplnc_sim.tools.arrays import Array, Samples

ROUNDS_FROM_PILOTS = 2
_OPERATIONS_PER_BRANCH = 30


class Refiner:
    """It takes one frame's (antennas, samples), and the (senders, n) points of its pilots."""

    def __init__(self, alphabet: Alphabet, layout: FrameFormat, spread: Spread, rate: int) -> None:
        self.operations = 0
        self._points = alphabet.points
        self._pairs = np.arange(alphabet.size, dtype=np.uint32)
        self._ofdm = layout.ofdm
        self._spread = spread
        self._rate = rate
        self._equaliser = equaliser_for(alphabet, layout, rate)

    def refit(self, samples: Samples, pilots: Array, response: Response) -> Response:
        """One step of stochastic expectation-maximisation.

        The frame is drawn by its probability: the likeliest one would flatter the present response.
        """
        # Seeded by the frame itself, so that no other frame can change the outcome.
        rng = np.random.default_rng(samples[0, :1].view(np.uint32))
        pairs = drawn_pairs(self._observe(samples, pilots, response), rng)
        sent = self._on_air(pilots, self._points[:, pairs], samples.shape[1] // self._rate)
        return self._spread.sounder(sent, self._rate).response(samples)

    def expected(self, samples: Samples, pilots: Array, response: Response) -> Samples:
        """The mean signal in each sample, given them all."""
        seen = self._observe(samples, pilots, response)
        means = self._points @ posteriors(seen, self._pairs, len(self._pairs)).T
        sent = self._on_air(pilots, means, samples.shape[1] // self._rate)
        return signal_of(sent, response, self._rate)

    def _observe(self, samples: Samples, pilots: Array, response: Response) -> Observations:
        self._equaliser.tune(response)
        seen = self._equaliser.observe(samples, pilots)
        branches = seen.trellis.of_state.shape[1] * seen.trellis.of_input.shape[1]
        self.operations += _OPERATIONS_PER_BRANCH * branches * seen.views.size
        return seen

    def _on_air(self, pilots: Array, payloads: Array, length: int) -> Array:
        """(senders, length): the frames, and silence after them."""
        waveform = payloads if self._ofdm is None else self._ofdm.modulate(payloads)
        sent = np.hstack([pilots, waveform])
        return np.pad(sent, ((0, 0), (0, length - sent.shape[1])))


def signal_of(sent: Array, response: Response, rate: int) -> Samples:
    """(antennas, n * rate): what (senders, n) points give over a response that holds still."""
    signal = np.zeros((len(response.taps[0]), sent.shape[1] * rate), np.complex64)
    for points, delay, taps in zip(sent, response.delays, response.taps, strict=True):
        at_each_antenna = np.tile(points.astype(np.complex64), (len(signal), 1))
        for tap in range(taps.shape[1]):
            gains = np.ascontiguousarray(taps[:, tap])
            add_pulses(signal, at_each_antenna, gains, delay + tap * rate, rate)
    return signal


class TrackedResponses(ResponseEstimator):
    """From each frame's pilots, and then from all of it."""

    def __init__(self, from_pilots: PilotResponses, refiner: Refiner) -> None:
        self._from_pilots = from_pilots
        self._refiner = refiner

    def estimate(self, raw: Samples, start: int, pilots: KnownSymbols) -> list[Response]:
        responses = self._from_pilots.estimate(raw, start, pilots)
        for _ in range(ROUNDS_FROM_PILOTS):
            responses = [
                self._refiner.refit(raw[:, row], pilots.points, response)
                for row, response in enumerate(responses)
            ]
        return responses
