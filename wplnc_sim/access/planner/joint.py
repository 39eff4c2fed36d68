"""A joint flow: several sources send at once, and relays forward XORs of their frames.

Sets of sources are masks, with bit k for `sources[k]`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

from wplnc_sim.netcode.equations import NO_RISK, Destination, Risks, safest_choice
from wplnc_sim.netcode.spans import span_of
from wplnc_sim.tools.arrays import Array

MAX_SOURCES = 4
MAX_RELAYS = 16
MAX_DESTINATIONS = 16

RISK_BITS = 8
"""In a relay's report, for each XOR."""
_CERTAIN_ERROR = 0.0


def parts_of(mask: int) -> list[int]:
    """Each set of one or more of these sources."""
    return [part for part in range(1, mask + 1) if part & mask == part]


def singles_of(mask: int) -> list[int]:
    return [part for part in parts_of(mask) if part.bit_count() == 1]


def _bits(mask: int) -> list[int]:
    return [mask >> place & 1 for place in range(MAX_SOURCES)]


@dataclass(frozen=True, eq=False)
class JointFlow:
    sources: tuple[str, ...]
    feeds: Mapping[str, tuple[str, ...]]
    """By destination, the relays that it hears. Frames go on the air as the first one's."""
    hears: Mapping[str, tuple[str, ...]]
    """By relay or destination, the sources that it hears, however faintly."""
    reach: Mapping[str, int]
    """Of those, the ones whose links can carry frames."""
    usual: Mapping[str, int] = field(default_factory=dict)
    """By relay: what it forwards, unless it is told otherwise."""
    direct: Mapping[str, int] = field(default_factory=dict)
    """By destination: the sources that it is counted on to detect by itself."""
    choosers: tuple[str, ...] = ()
    """The relays that choose anew for each frame."""
    coordinator: str | None = None
    """The destination that chooses for them, if there are several."""

    @property
    def destinations(self) -> tuple[str, ...]:
        return tuple(self.feeds)

    def mask_of(self, sources: Iterable[str]) -> int:
        return sum(1 << self.sources.index(source) for source in set(sources))

    def names_in(self, mask: int) -> tuple[str, ...]:
        return tuple(compress(self.sources, _bits(mask)))

    def by_mask(self, listener: str, senders: Sequence[str], risks: Array) -> Risks:
        """From `xor_risks` for these senders, those of the XORs that the listener may use."""
        masks = [self.mask_of(compress(senders, _bits(places))) for places in range(len(risks))]
        usable = parts_of(self.reach[listener])
        return {
            mask: risk for mask, risk in zip(masks, risks.tolist(), strict=True) if mask in usable
        }

    def safest(self, options: Mapping[str, Risks], silent: int = 0) -> dict[str, int] | None:
        """The best of the relays' options that can be solved, if the `silent` sent no frame."""
        destinations = [
            Destination(relays, span_of(singles_of(self.direct.get(name, 0) | silent)))
            for name, relays in self.feeds.items()
        ]
        return safest_choice(options, destinations, len(self.sources))

    def choose(self, reports: Mapping[str, Risks]) -> Mapping[str, int]:
        """For one exchange, from the risks of the XORs that some choosers could detect.

        A chooser that is not needed stays silent. One that has not reported is the last resort.
        """
        options: dict[str, Risks] = {}
        reported = heard = 0
        for relay, usual in self.usual.items():
            if relay in reports:
                options[relay] = {0: NO_RISK, **reports[relay]}
                reported |= self.reach[relay]
                heard |= max(reports[relay], default=0)
            elif relay in self.choosers:
                options[relay] = {0: NO_RISK, usual: _CERTAIN_ERROR}
            else:
                options[relay] = {usual: NO_RISK}
                heard |= usual
        return self.safest(options, silent=reported & ~heard) or self.usual

    @property
    def message_bits(self) -> dict[str, int]:
        """By sender: of the reports, and of the decision."""
        if self.coordinator is None:
            return {}
        reports = dict.fromkeys(self.choosers, RISK_BITS * ((1 << len(self.sources)) - 1))
        return reports | {self.coordinator: len(self.sources) * len(self.choosers)}
