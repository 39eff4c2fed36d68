"""Exact error rates on a fixed channel, by numerical integration."""

from wplnc_sim.theory.integration import label_probabilities, symbol_error_rate
from wplnc_sim.theory.rates import LinkRates, RelayRates, one_link, two_way_relay

__all__ = [
    "LinkRates",
    "RelayRates",
    "label_probabilities",
    "one_link",
    "symbol_error_rate",
    "two_way_relay",
]
