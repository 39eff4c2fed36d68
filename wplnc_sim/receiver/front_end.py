"""The first stage: who sent, and with which known symbols."""

from collections.abc import Sequence
from functools import cache, cached_property

from wplnc_sim.engine.signals import Reception
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.estimation import GainEstimator, separable
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array


class KnownSymbols:
    """Known symbols as a receiver gets them."""

    def __init__(self, alphabet: Alphabet, pairs: Array) -> None:
        self.pairs = pairs
        """(count,): the combination of symbols at each."""
        self.pairs.flags.writeable = False
        self.points = alphabet.points[:, self.pairs]
        """(senders, count)."""

    @classmethod
    def of_rows(
        cls, alphabet: Alphabet, layout: FrameFormat, rows: Sequence[int], count: int
    ) -> "KnownSymbols":
        """The first `count`, from senders that use these pilot `rows`."""
        return cls(alphabet, alphabet.pairs([layout.known_symbols(row, count) for row in rows]))

    @cached_property
    def estimator(self) -> GainEstimator:
        self.check_separable()
        return GainEstimator(self.points)

    def check_separable(self) -> None:
        if not separable(self.points):
            senders, count = self.points.shape
            raise ValueError(
                f"{count} pilots cannot tell these {senders} sender(s) apart; raise frame.pilots "
                "or use csi: perfect"
            )


class FrontEnd:
    """Finds the frame in a reception. Headers say which pilots each sender used."""

    def __init__(self, alphabet: Alphabet, layout: FrameFormat, usual_rows: dict[str, int]) -> None:
        self._alphabet = alphabet
        self._layout = layout
        self._length = layout.length - layout.guard
        self.rows = dict(usual_rows)
        """Those that each sender last used."""
        self._known = cache(self._new_known)
        self._expected = self._known(*self.rows.values())

    def pilots(self, heard: Reception) -> KnownSymbols:
        """Those that the frame in `heard` begins with."""
        if heard.train.shape[1] < self._length:
            count = heard.train.shape[1]
            raise ValueError(f"a frame has {self._length} symbols, but only {count} were heard")
        for sender, header in heard.headers.items():
            if self.rows.get(sender, header.pilot_row) != header.pilot_row:
                self.rows[sender] = header.pilot_row
                self._expected = self._known(*self.rows.values())
        return self._expected

    def _new_known(self, *rows: int) -> KnownSymbols:
        return KnownSymbols.of_rows(self._alphabet, self._layout, rows, self._layout.pilots)
