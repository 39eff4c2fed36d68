"""Streams a run's events to a file as JSON Lines."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wplnc_sim.engine.trace import Event
from wplnc_sim.errors import InputError


@contextmanager
def trace_file(
    path: Path, symbol_rate: float, overwrite: bool
) -> Iterator[Callable[[Event], None]]:
    if path.suffix.lower() in (".yaml", ".yml", ".py", ".npz"):
        raise InputError(f"{path}: the trace is written there; give it a name such as trace.jsonl")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("w" if overwrite else "x", encoding="utf-8")
    except FileExistsError:
        raise InputError(f"{path} exists; choose another name, or use --overwrite") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

    def write(event: Event) -> None:
        line = event | {f"{edge}_s": event[edge] / symbol_rate for edge in ("start", "end")}
        for key in {"frames", "acknowledges"} & line.keys():
            line[key] = [frame._asdict() for frame in line[key]]
        file.write(json.dumps(line, ensure_ascii=False, default=float) + "\n")

    with file:
        yield write
