"""When a point shows that the rest of its curve need not be run."""

import math
from typing import Any

from wplnc_sim.scenario.levels import LEVEL_KEYS
from wplnc_sim.sweeps.counts import Counts

_NO_LEVELS = dict.fromkeys(LEVEL_KEYS)


def is_below(floor: float, ber: float | None, counts: Counts) -> bool:
    """The BER sees only what arrives, so each lost frame counts as if all its bits were wrong."""
    frames = counts.rates["total.fer"].trials
    if ber is None or not frames:
        return False
    lost = sum(number for name, number in counts.sums.items() if name.startswith("drops."))
    return ber + lost / frames < floor


def has_only_less_noise(scenario: dict[str, Any], than: dict[str, Any]) -> bool:
    """Whether every link gains the same, and all else is equal.

    Only then must errors fall. One link that gains alone may be an interferer's, or may bring two
    senders' signals to a ratio that the relay cannot resolve.
    """
    if scenario["path_loss"] or _without_levels(scenario) != _without_levels(than):
        return False
    pairs = zip(scenario["links"], than["links"], strict=True)
    gains_db = [link["snr_db"] - earlier["snr_db"] for link, earlier in pairs]
    return all(gain >= 0 and math.isclose(gain, gains_db[0], abs_tol=1e-9) for gain in gains_db)


def _without_levels(scenario: dict[str, Any]) -> dict[str, Any]:
    return scenario | _NO_LEVELS | {"links": [link | _NO_LEVELS for link in scenario["links"]]}
