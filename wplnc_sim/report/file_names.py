"""Reports get passed around, so they show files by name and not by their place on a disk."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from wplnc_sim.experiment.provenance import values_in, with_texts_replaced


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """For each absolute path its name, with as many folders as set it apart from its namesakes."""
    namesakes: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for text in paths:
        if path := _absolute_path(text):
            namesakes[path.name][text] = path.parts[1:]
    names: dict[str, str] = {}
    for group in namesakes.values():
        distinct = set(group.values())
        length = next(n for n in count(1) if len({p[-n:] for p in distinct}) == len(distinct))
        names |= {text: "/".join(parts[-length:]) for text, parts in group.items()}
    return names


def without_places(stored: dict[str, Any]) -> dict[str, Any]:
    """A copy of a run's or a sweep's data, with short names for its absolute paths."""
    node_names: Collection[str] = stored["scenario"]["nodes"]
    texts = {value for value in values_in(stored) if isinstance(value, str)}
    shortened: dict[str, Any] = with_texts_replaced(
        stored, short_names(texts.difference(node_names))
    )
    return shortened


def _absolute_path(text: str) -> PurePath | None:
    # Results may have been stored on another system.
    for path in (PureWindowsPath(text), PurePosixPath(text)):
        if path.is_absolute() and path.name:
            return path
    return None
