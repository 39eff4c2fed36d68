"""`snr_db` and `eb_n0_db`: two ways to give one setting, the level of signal over noise."""

from collections.abc import Mapping
from typing import Any

from wplnc_sim.tools.errors import KeyPath
from wplnc_sim.tools.params import is_nothing
from wplnc_sim.tools.scalars import spelling

LEVEL_KEYS = ("snr_db", "eb_n0_db")
BOTH_LEVELS = "give either snr_db or eb_n0_db, not both"


def level_named(key: str | int) -> str | None:
    """Which of the two a key is, in any spelling."""
    return next((level for level in LEVEL_KEYS if spelling(level) == spelling(str(key))), None)


def is_same_setting(path: KeyPath, other: KeyPath) -> bool:
    return path == other or all(len(each) == 1 and level_named(each[0]) for each in (path, other))


def drop_replaced_levels(written: dict[str, Any], newly_set: Mapping[KeyPath, Any]) -> None:
    """Setting one of the two replaces the scenario's other, at the top level or in its sweep.

    If both are set at once, both stay, and validation refuses them.
    """
    for place, section in (((), written), (("sweep",), written.get("sweep"))):
        levels_set = {
            level_named(path[-1])
            for path, value in newly_set.items()
            if path[:-1] == place and level_named(path[-1]) and not is_nothing(value)
        }
        if levels_set and isinstance(section, dict):
            for key in list(section):
                if level_named(key) and level_named(key) not in levels_set:
                    del section[key]
