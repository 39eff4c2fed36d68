"""What `mixture` and `neural` are on links that are not flat: learners of delays and taps."""

import math
from typing import Any

import numpy as np

from wplnc_sim.detectors.weights import Weights, prefixed, purpose, read_weights, section
from wplnc_sim.learning.cancelling import Canceller, Explain
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Response
from wplnc_sim.receiver.front_end import KnownSymbols
from wplnc_sim.receiver.refining import ROUNDS_FROM_PILOTS, Refiner, signal_of
from wplnc_sim.receiver.responses import PilotResponses, ResponseEstimator, TrainingResponses
from wplnc_sim.receiver.spread import Spread
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.errors import BadValueError, RunError

# In nats, beyond two for each gain: how much better the pilots' own fit must be to start anew.
_LOYALTY = 6
# Frames over which the canceller forgets.
_MEMORY = 10


class ResponseLearner(ResponseEstimator):
    """Starts from the training symbols, and refits to each frame's pilots and payload.

    It goes on from what it knew, unless the pilots show that the channel has jumped.
    """

    def __init__(
        self, spec: Any, alphabet: Alphabet, layout: FrameFormat, spread: Spread, rate: int
    ) -> None:
        self.retrainings = 0
        self.retrained = False
        self.loss = math.nan
        self.busy_symbols = 0
        self.first_losses: list[float] = []
        self._purpose = purpose(spec.type_name, alphabet.shape)
        self._retrains = type(spec.retrain).factory.retrains
        self._has_enough_pilots = layout.pilots >= spread.fewest_pilots(len(alphabet.shape))
        self._shape = (spread.antennas, rate)
        self._rate = rate
        self._from_pilots = PilotResponses(spread, rate)
        self._from_training = TrainingResponses(spread, rate)
        self._refiner = Refiner(alphabet, layout, spread, rate)
        window = getattr(spec, "window", 0)
        self._canceller = Canceller(window * rate) if window else None
        self._cancelling_operations = 0
        self._response: Response | None = None
        self._is_stored = spec.weights is not None
        if spec.weights is not None:
            self._load(read_weights(spec.weights))

    @property
    def operations(self) -> int:
        return self._refiner.operations + self._cancelling_operations

    @property
    def memory(self) -> float:
        if self._retrains:
            return _MEMORY
        return 1 if self._is_stored else math.inf

    def train(self, samples: Samples, known: KnownSymbols) -> None:
        if self._is_stored and not self._retrains:
            return
        self._response = self._from_training.response(samples, known)
        if self._canceller is not None:
            signal = signal_of(known.points, self._response, self._rate)
            self._canceller.train(samples, signal, explain=None)
            self._cancelling_operations += self._canceller.operations(samples.size)

    def cleaned(self, raw: Samples, pilots: KnownSymbols) -> Samples:
        samples = raw[:, 0]
        self.retrained = self._retrains and self._response is not None
        self.retrainings += self.retrained
        if self._retrains or self._response is None:
            self._learn(samples, pilots)
        samples, self._believed = self._cancelled(samples, pilots.points)
        return samples[:, None]

    def estimate(self, raw: Samples, start: int, pilots: KnownSymbols) -> list[Response]:
        return [self._believed]

    def _learn(self, samples: Samples, pilots: KnownSymbols) -> None:
        points = pilots.points
        if self._response is None or self._is_outdated(samples, pilots):
            self._start_anew(samples, pilots)
        cleaned, believed = self._cancelled(samples, points)
        refitted = self._refiner.refit(cleaned, points, believed)
        assert self._response is not None
        # Its noise stays that of the samples as they are heard, from which the canceller starts.
        is_cleaned = cleaned is not samples
        self._response = refitted._replace(noise=self._response.noise) if is_cleaned else refitted
        if self._canceller is not None:
            self._canceller.learn(samples, self._explainer(points), points.shape[1] * self._rate)
            self._cancelling_operations += self._canceller.operations(samples.size)

    def _start_anew(self, samples: Samples, pilots: KnownSymbols) -> None:
        if not self._has_enough_pilots:
            raise RunError(
                "a learned detector has nothing to learn these senders from; set training_symbols "
                "or raise frame.pilots"
            )
        self._response = self._fit_to_pilots(samples, pilots)
        for _ in range(ROUNDS_FROM_PILOTS - 1):
            self._response = self._refiner.refit(samples, pilots.points, self._response)

    def _fit_to_pilots(self, samples: Samples, pilots: KnownSymbols) -> Response:
        return self._from_pilots.estimate(samples[:, None], 0, pilots)[0]

    def _cancelled(self, samples: Samples, pilots: Array) -> tuple[Samples, Response]:
        """The samples without any disturbance that it can predict, and the response to go by."""
        assert self._response is not None
        if self._canceller is None or not self._canceller.is_useful:
            return samples, self._response
        cleaned, variance = self._canceller.cleaned(samples, self._explainer(pilots))
        return cleaned, _in_noise(self._response, variance)

    def _explainer(self, pilots: Array) -> Explain:
        response = self._response
        assert response is not None
        return lambda samples, variance: self._refiner.expected(
            samples, pilots, _in_noise(response, variance)
        )

    def _is_outdated(self, samples: Samples, pilots: KnownSymbols) -> bool:
        if not self._has_enough_pilots:
            return False
        samples, old = self._cancelled(samples, pilots.points)
        fresh = self._fit_to_pilots(samples, pilots)
        heard = samples[:, : pilots.points.shape[1] * self._rate].astype(complex)
        by_old, by_fresh = (
            np.sum(np.abs(heard - signal_of(pilots.points, each, self._rate)) ** 2)
            for each in (old, fresh)
        )
        gains = sum(each.size for each in fresh.taps)
        return bool(by_old - by_fresh > (2 * gains + _LOYALTY) * fresh.noise)

    def weights(self) -> Weights | None:
        if self._response is None:
            return None
        arrays = {f"taps_{sender}": taps for sender, taps in enumerate(self._response.taps)}
        arrays["delays"] = np.array(self._response.delays)
        arrays["variance"] = np.array(self._response.noise)
        arrays["sampling"] = np.array(self._shape)
        arrays |= self._canceller.weights() if self._canceller else {}
        return {"purpose": np.array(self._purpose)} | prefixed("detector", arrays)

    def _load(self, weights: Weights) -> None:
        arrays = section("detector", weights)
        try:
            if str(weights["purpose"]) != self._purpose:
                raise ValueError(f"they are for {weights['purpose']}, not {self._purpose}")
            if "delays" not in arrays:
                raise ValueError("they were learned on flat links")
            if tuple(arrays["sampling"]) != self._shape:
                raise ValueError("they are for other antennas, or other samples a symbol")
            delays = tuple(arrays["delays"].tolist())
            taps = [arrays[f"taps_{sender}"].astype(complex) for sender in range(len(delays))]
            self._response = Response(delays, taps, float(arrays["variance"]))
            if self._canceller is not None:
                self._canceller.load_weights(arrays)
            elif "window_gram" in arrays:
                raise ValueError("they were learned with another window")
        except (ValueError, KeyError) as error:
            raise BadValueError(f"these weights do not fit: {error}") from None


def _in_noise(response: Response, variance: float | None) -> Response:
    return response if variance is None else response._replace(noise=variance)
