"""Exact error rates on a fixed channel, by numerical integration."""

from wplnc_sim.theory.information import Limits, limits
from wplnc_sim.theory.integration import label_probabilities, symbol_error_rate
from wplnc_sim.theory.rates import LinkRates, RelayRates, one_link, two_way_relay

__all__ = [
    "Limits",
    "LinkRates",
    "RelayRates",
    "label_probabilities",
    "limits",
    "one_link",
    "symbol_error_rate",
    "two_way_relay",
]
