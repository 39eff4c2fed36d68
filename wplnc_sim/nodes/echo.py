"""An end's receiver under the `analog` scheme."""

import numpy as np

from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.engine.signals import Reception
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channel, nearest_labels, pair_log_probs
from wplnc_sim.phy.pilots import GainEstimator
from wplnc_sim.phy.scatter import at_least_as_noisy_as_seen
from wplnc_sim.tools.arrays import Symbols


class EchoReceiver:
    """The relay amplifies both ends' pilots too, so they give the gains over both links at once."""

    def __init__(self, world: World, node: str, hop: Hop) -> None:
        links = world.links
        self._world, self._format, (self._relay,) = world, world.frame_format, hop.senders
        self._own = hop.receivers.index(node)
        self._constellations = [world.formats[end].constellation for end in hop.receivers]
        self._other = Alphabet([self._constellations[1 - self._own]])
        rows = zip(self._constellations, self._format.pilot_symbols, strict=True)
        self._estimator = GainEstimator(np.array([each.points[row] for each, row in rows]))
        self._down, self._ups = (
            links[self._relay, node],
            [links[end, self._relay] for end in hop.receivers],
        )

    def detect(self, heard: Reception, own: Symbols | None) -> Symbols:
        layout = self._format
        (gains, noise), payload = self._channel(heard), heard.samples[layout.pilots : layout.length]
        if own is not None:
            payload = (
                payload
                - gains[self._own] * self._constellations[self._own].points[layout.on_air(own)]
            )
        samples = payload.astype(np.complex64)
        channel = Channel(gains[None, 1 - self._own].copy(), noise)
        if not isinstance(layout, CodedFormat):
            return nearest_labels(samples, self._other, channel)
        channel = at_least_as_noisy_as_seen(channel, samples, self._other.points)
        return layout.decode(self._other.llrs(pair_log_probs(samples, self._other, channel)))

    def _channel(self, heard: Reception) -> Channel:
        skip, count = self._format.pilots, self._format.length
        if self._world.csi == "pilots":
            gains, noise, floor = self._estimator.estimate(heard.samples[:skip])
            return Channel(gains, max(noise, floor) if self._estimator.spare_samples else 1.0)
        echo = heard.headers[self._relay].echo
        assert echo is not None
        down = echo.scale * self._down.gains(heard.start, count)
        gains = np.array(
            np.broadcast_arrays(*(down * up.gains(echo.heard_at, count) for up in self._ups))
        )
        # The relay's own noise comes through too.
        return Channel(
            gains[:, skip:] if gains.shape[1] > 1 else gains, 1 + float(np.mean(np.abs(down) ** 2))
        )
