"""Error rates of the reference detectors with perfect channel knowledge."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wplnc_sim.netcode.maps import HncMap, default_hnc, hnc_map
from wplnc_sim.phy import decisions
from wplnc_sim.phy.alphabet import MAX_PAIRS, Alphabet
from wplnc_sim.phy.constellation import Constellation, constellation
from wplnc_sim.theory.arrays import over_arrays
from wplnc_sim.theory.integration import DecisionMap, label_probabilities
from wplnc_sim.tools.arrays import Array

_RULES = {"map": decisions.most_probable_labels, "min_distance": decisions.nearest_labels}


class LinkRates(NamedTuple):
    """The symbol error rate `ser` and the bit error rate `ber` of one link."""

    ser: float
    ber: float


class RelayRates(NamedTuple):
    """The relay's `relay_ser` and `relay_ber`, and end to end `ber_a_to_b` and `ber_b_to_a`."""

    relay_ser: float
    relay_ber: float
    ber_a_to_b: float
    ber_b_to_a: float


@over_arrays(LinkRates, "snr_db")
def one_link(modulation: str | Sequence[complex], snr_db: Any) -> LinkRates:
    """One sender and one receiver, at that Es/N0. For an array of them, the rates are arrays.

    >>> round(one_link("bpsk", snr_db=4).ber, 5)
    0.0125
    >>> one_link("bpsk", snr_db=[0, 4]).ber.round(4)
    array([0.0786, 0.0125])
    """
    points = constellation(modulation)
    table = _link_table(points, 10 ** (snr_db / 20))
    return LinkRates(*_rates(table, np.arange(points.size), points))


@over_arrays(RelayRates, "snr_db", "h")
def two_way_relay(
    modulation: str | Sequence[complex],
    snr_db: Any,
    h: Any = 1,
    detector: str | DecisionMap = "map",
    hnc: str | Sequence[Sequence[int]] | None = None,
) -> RelayRates:
    """A's link has gain 1 and B's has gain `h`, both at `snr_db`. Those two may be arrays.

    `detector` is `map`, `min_distance`, or any function from the relay's samples to labels.

    >>> round(two_way_relay("bpsk", snr_db=5).relay_ser, 5)
    0.00836
    """
    points = constellation(modulation)
    if points.size**2 > MAX_PAIRS:
        raise ValueError(f"the limit at a relay is {MAX_PAIRS} symbol pairs, not {points.size**2}")
    named = default_hnc(modulation) if hnc is None else hnc
    network_map = (
        hnc_map(named, points) if isinstance(named, str) else HncMap(np.array(named, np.uint8))
    )
    if network_map.label_count != points.size:
        raise ValueError("for a map with more labels than symbols, use symbol_error_rate")
    alphabet = Alphabet([points, points], network_map)
    gains = 10 ** (snr_db / 20) * np.array([1, h], complex)
    decide = _reference(detector, alphabet, gains) if isinstance(detector, str) else detector
    at_relay = label_probabilities(decide, gains @ alphabet.points, points.size)

    def ber_at(end: int) -> float:
        heard = at_relay @ _link_table(points, gains[end])
        solved = network_map.solutions[end][alphabet.symbols[end]]
        wrong_bits = np.bitwise_count(solved ^ alphabet.symbols[1 - end][:, None])
        return float((heard * wrong_bits).sum() / alphabet.size / points.bits_per_symbol)

    return RelayRates(*_rates(at_relay, alphabet.labels, points), ber_at(1), ber_at(0))


def _reference(name: str, alphabet: Alphabet, gains: Array) -> DecisionMap:
    if name not in _RULES:
        raise ValueError(f"theory knows {' and '.join(_RULES)}, not {name!r}")
    channel = decisions.Channel(gains.reshape(-1, 1), 1.0)
    return lambda samples: _RULES[name](samples, alphabet, channel)


def _link_table(points: Constellation, gain: complex) -> Array:
    decide = _reference("map", Alphabet([points]), np.array([gain], complex))
    return label_probabilities(decide, gain * points.points, points.size)


def _rates(table: Array, truth: Array, points: Constellation) -> tuple[float, float]:
    wrong_bits = np.bitwise_count(truth[:, None] ^ np.arange(points.size))
    ser = (table * (wrong_bits > 0)).sum() / len(table)
    return float(ser), float((table * wrong_bits).sum() / len(table) / points.bits_per_symbol)
