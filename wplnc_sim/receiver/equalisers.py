"""The waveform stage: from a frame's samples and its response to what a detector is shown."""

import math
from abc import ABC, abstractmethod

import numpy as np

from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.forward_backward import Observations
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Response, SymbolSpaced, lags_of
from wplnc_sim.phy.ofdm import Ofdm
from wplnc_sim.phy.trellis import MAX_STATES, memory, trellis
from wplnc_sim.tools.arrays import Array, Samples


class Equaliser(ABC):
    """Samples come at `rate` a symbol. It is told the response first, and then shown frames."""

    def __init__(self, alphabet: Alphabet, layout: FrameFormat, rate: int) -> None:
        self._points = np.array([each.points for each in alphabet.constellations], complex)
        self._size = alphabet.shape[0]
        self._pilots = layout.pilots
        self._count = layout.air.payload_symbols
        self._rate = rate

    @abstractmethod
    def tune(self, response: Response) -> None: ...

    @abstractmethod
    def observe(self, samples: Samples, pilots: Array) -> Observations:
        """From one frame's (antennas, samples), and the (senders, n) points of its pilots."""


class SingleCarrier(Equaliser):
    """Its symbol clock follows the earliest sender."""

    def tune(self, response: Response) -> None:
        response = within_the_limit(response, self._rate, self._size)
        self._spaced = SymbolSpaced(response, self._rate, min(response.delays))
        self._trellis = trellis(self._size, self._spaced.lags)

    def observe(self, samples: Samples, pilots: Array) -> Observations:
        spaced = self._spaced
        views = np.ascontiguousarray(spaced.views(samples)[:, self._pilots :])
        return Observations(
            views, spaced.gains, spaced.noise, self._points, pilots, self._count, self._trellis
        )


class Subcarriers(Equaliser):
    """Its blocks keep to the schedule's clock, so a delay uses up the prefix as an echo does."""

    def __init__(self, alphabet: Alphabet, layout: FrameFormat, rate: int, ofdm: Ofdm) -> None:
        super().__init__(alphabet, layout, rate)
        self._ofdm = ofdm
        self._trellis = trellis(self._size, ((0, 0),) * len(alphabet.shape))

    def tune(self, response: Response) -> None:
        self._spaced = SymbolSpaced(response, self._rate, origin=0)
        taps = self._spaced.gains
        if taps.shape[3] > 1:
            taps = taps[..., self._pilots :]
        gains = self._ofdm.subcarrier_gains(taps, self._count)
        self._gains = np.ascontiguousarray(gains[:, :, None])

    def observe(self, samples: Samples, pilots: Array) -> Observations:
        views = self._spaced.views(samples)[:, self._pilots :]
        return Observations(
            np.ascontiguousarray(self._ofdm.demodulate(views, self._count)),
            self._gains,
            self._spaced.noise,
            self._points,
            np.zeros((len(pilots), 0), complex),
            self._count,
            self._trellis,
        )


def equaliser_for(alphabet: Alphabet, layout: FrameFormat, rate: int) -> Equaliser:
    if layout.ofdm is None:
        return SingleCarrier(alphabet, layout, rate)
    return Subcarriers(alphabet, layout, rate, layout.ofdm)


def within_the_limit(response: Response, rate: int, size: int) -> Response:
    """The true response always is. From an estimate that is not, the weakest outer taps go."""
    most = round(math.log2(MAX_STATES)) // round(math.log2(size))
    delays = list(response.delays)
    taps = list(response.taps)
    while memory(lags_of(delays, [each.shape[1] for each in taps], rate, min(delays))) > most:
        strongest = int(np.argmax(Response(tuple(delays), taps, 0).powers))
        outer = [
            (np.abs(each[:, end]).max(), sender, end)
            for sender, each in enumerate(taps)
            for end in (0, -1)
            if each.shape[1] > 1 or delays[sender] != delays[strongest]
        ]
        _, sender, end = min(outer)
        if taps[sender].shape[1] == 1:
            # It is lost in the noise, so its delay was only a guess.
            delays[sender] = delays[strongest]
            taps[sender] = np.zeros_like(taps[sender])
        elif end == 0:
            delays[sender] += rate
            taps[sender] = taps[sender][:, 1:]
        else:
            taps[sender] = taps[sender][:, :-1]
    return Response(tuple(delays), taps, response.noise)
