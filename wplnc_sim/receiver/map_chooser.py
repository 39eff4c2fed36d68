"""Picks a relay's network map for each frame."""

from wplnc_sim.detectors.base import Blocks
from wplnc_sim.learning.tracking import ClusterTracker
from wplnc_sim.netcode.adaptive import AgreedMaps, ChosenMap
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.tools.arrays import Array, Samples


class MapChooser:
    """It puts its choice into the alphabet that a receiver's detectors share."""

    def __init__(self, agreed: AgreedMaps, alphabet: Alphabet) -> None:
        self.needs_channel = agreed.chosen_by == "adaptive"
        self._agreed = agreed
        self._alphabet = alphabet
        self._tracker = None
        if agreed.chosen_by == "learned":
            self._tracker = ClusterTracker(alphabet, most_components=1)
        alphabet.use(agreed.book.maps[0])

    def train(self, samples: Samples, pairs: Array, coherence: int) -> None:
        if self._tracker is not None:
            self._tracker.learn(samples, pairs, coherence)

    def choose(self, blocks: Blocks, channel: Channel | None) -> ChosenMap:
        """By the `channel` if it `needs_channel`, or else by clusters that follow the pilots."""
        book = self._agreed.book
        index = 0
        if self._tracker is not None:
            pilots = blocks.block(0).pilots
            self._tracker.track(pilots, blocks.pilot_pairs, pilots[:0])
            index = book.choose(self._tracker.clusters.centres, self._tracker.deviation**2)
        elif channel is not None:
            middle = channel.gains[:, channel.gains.shape[1] // 2]
            index = book.choose(middle @ self._alphabet.points, channel.noise)
        self._alphabet.use(book.maps[index])
        return ChosenMap(self._agreed, index)
