"""Tells whoever is interested what happens when. Listening changes nothing."""

from collections.abc import Callable
from typing import Any

Event = dict[str, Any]


class Trace:
    def __init__(self) -> None:
        self.sinks: list[Callable[[Event], None]] = []
        """Check this before building an event: most runs have none."""

    def emit(self, event: str, node: str, start: int, end: int, **details: Any) -> None:
        record = {"event": event, "node": node, "start": start, "end": end, **details}
        for sink in tuple(self.sinks):
            sink(record)
