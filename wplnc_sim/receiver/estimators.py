"""The second stage: what a model-based detector is to believe of the channel, for each `csi`."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.equalisation.burst import Burst, BurstBatch, Preamble
from wplnc_sim.equalisation.changes import steady_stretches
from wplnc_sim.equalisation.model import ChannelModel, ChannelState
from wplnc_sim.equalisation.sounding import Sounder, separable
from wplnc_sim.learning.frame_tracking import track_from_pilots
from wplnc_sim.learning.synchronising import synchronised

# Known symbols times lags. More would add nothing but memory.
_MOST_TRAINING = 2**20

Truth = Callable[[BurstBatch], ChannelState]
"""Gives the true channel of some frames. Only `csi: perfect` may call it."""


class Estimator(ABC):
    """Gives a batch of frames its `ChannelState`. No frame's result depends on the others."""

    def __init__(self, bounds: ChannelBounds, truth: Truth) -> None:
        self._bounds = bounds
        self._truth = truth

    @abstractmethod
    def estimate(self, batch: BurstBatch) -> ChannelState:
        """Returns what can be said without knowing which points the payloads may have."""

    def train(self, burst: Burst) -> None:  # noqa: B027
        """Is shown the training symbols, if there are any."""


class PilotEstimator(Estimator):
    """Least squares on each frame's own pilots, with no memory of earlier frames."""

    def __init__(self, bounds: ChannelBounds, truth: Truth) -> None:
        super().__init__(bounds, truth)
        self._sounders: dict[Preamble, Sounder] = {}

    def estimate(self, batch: BurstBatch) -> ChannelState:
        template = batch.template
        return self.sounder(template.preamble).state(
            batch.samples, template.payload if template.ofdm is None else 0, template.points
        )

    def sounder(self, pilots: Preamble) -> Sounder:
        if pilots not in self._sounders:
            if not separable(pilots.points):
                raise ValueError(
                    f"{pilots.length} pilots cannot tell these {len(pilots.points)} sender(s) "
                    "apart; raise frame.pilots or use csi: perfect"
                )
            self._sounders[pilots] = pilots.sounder(self._bounds)
        return self._sounders[pilots]


class TrackedEstimator(PilotEstimator):
    """The pilots' estimate, refitted to each whole frame. Its taps may move within the frame."""

    def estimate(self, batch: BurstBatch) -> ChannelState:
        # The payload's scatter would hide how much of it is movement.
        return super().estimate(batch.without_payloads())

    def refine(self, burst: Burst, sounded: ChannelModel) -> ChannelState:
        """Returns the state of one frame, once it is known which points its payload may have."""
        bounds = self._bounds
        if not (bounds.has_carrier_offsets or bounds.has_dc_offset):
            return ChannelState.of_one(track_from_pilots(burst, bounds, sounded))
        burst, offsets = synchronised(burst, bounds)
        model = burst.with_carriers(track_from_pilots(burst, bounds, burst.sounded(bounds)))
        return ChannelState.of_one(model, offsets)


class TrainingEstimator(Estimator):
    """Least squares, once, on the training symbols since the channel last changed."""

    _state: ChannelState | None = None

    def train(self, burst: Burst) -> None:
        last = steady_stretches(burst, self._bounds, _MOST_TRAINING // self._bounds.lags**2)[-1]
        model = burst.part(last.start, last.stop).sounded(self._bounds)
        self._state = ChannelState.of_one(model)

    def estimate(self, batch: BurstBatch) -> ChannelState:
        if self._state is None:
            raise ValueError(
                "csi: training needs training symbols from all these senders at once, "
                "on the same points"
            )
        return self._state


class PerfectKnowledge(Estimator):
    """The links' true delays and taps, symbol by symbol, and the true noise level."""

    def estimate(self, batch: BurstBatch) -> ChannelState:
        return self._truth(batch)


ESTIMATORS: dict[str, Callable[[ChannelBounds, Truth], Estimator]] = {
    "pilots": PilotEstimator,
    "tracked": TrackedEstimator,
    "training": TrainingEstimator,
    "perfect": PerfectKnowledge,
}
"""By the value of `csi`."""
