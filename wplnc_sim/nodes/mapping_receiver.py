"""A relay's receiver whose map changes, or has more labels than there are symbols."""

from collections.abc import Sequence
from typing import Self

from wplnc_sim.engine.signals import Reception
from wplnc_sim.nodes.mapping import MapChooser, Mapping
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.phy.pilots import known_symbols


class MappingReceiver(Receiver):
    def choosing_from(self, mapping: Mapping) -> Self:
        self._chooser, self._is_fixed = (
            MapChooser(mapping, self.alphabet),
            mapping.chosen_by is None,
        )
        self._format = self._format.with_labels(max(each.label_count for each in mapping.book.maps))
        return self

    def train(self, heard: Reception, rows: Sequence[int]) -> None:
        super().train(heard, rows)
        known = known_symbols(self._format.constellation, len(heard.samples))
        pairs = self.alphabet.pairs([known[row] for row in rows])
        self._chooser.train(heard.samples, pairs, max(self._format.length, 16))

    def _show(self, heard: Reception) -> None:
        super()._show(heard)
        if self._chooser.learns:
            self._chooser.follow_pilots(heard.samples[: self._format.pilots], self._pattern.pairs)
        elif not self._is_fixed:
            self._chooser.follow_channel(self.channel(heard))
        self.map_index = self._chooser.index
