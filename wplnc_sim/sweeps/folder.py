"""A sweep's folder. `chunks.jsonl` is its record; the other files are worked out from that."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wplnc_sim.errors import InputError
from wplnc_sim.experiment import storage
from wplnc_sim.sweeps.agenda import Chunk
from wplnc_sim.sweeps.counts import Counts
from wplnc_sim.sweeps.table import FORMAT, FORMAT_VERSION, SweepResult

_CHUNKS_FILE = "chunks.jsonl"
_TABLE_FILE = "results.csv"
_FIGURES = ("curves.png", "curves.pdf", "heatmap.png", "heatmap.pdf", "report.html")


def load_sweep(folder: str | os.PathLike[str]) -> SweepResult:
    """Reads the results in a sweep's folder."""
    file = Path(folder) / storage.SWEEP_FILE
    return SweepResult(storage.read_stored(file, FORMAT, FORMAT_VERSION))


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def earlier_fingerprints(self, overwrite: bool) -> set[str]:
        """Of the points in the folder's results. Refuses a folder that holds other things."""
        if (self._path / storage.RESULT_FILE).exists():
            raise InputError(f"{self._path} holds the results of a run; choose another folder")
        if (self._path / storage.SWEEP_FILE).exists():
            points = load_sweep(self._path).data["points"]
            return {point["fingerprint"] for point in points if point["runs"]}
        for name in (_TABLE_FILE, storage.SCENARIO_FILE, *_FIGURES):
            is_ours = overwrite or (self._path / _CHUNKS_FILE).exists()
            if (self._path / name).exists() and not is_ours:
                raise storage.already_holds(self._path, name)
        return set()

    def chunks(self) -> Iterator[tuple[Chunk, Counts]]:
        with (self._path / _CHUNKS_FILE).open("a+b") as file:
            file.seek(0)
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    # Cut short by a crash or a full disk. That chunk is run again.
                    continue
                yield (record["point"], record["index"]), Counts.from_json(record["counts"])

    def store(self, chunk: Chunk, counts: Counts) -> None:
        record = json.dumps({"point": chunk[0], "index": chunk[1], "counts": counts})
        with (self._path / _CHUNKS_FILE).open("ab") as file:
            # The line end comes first, so that a record never joins one that was cut short.
            file.write(f"\n{record}".encode())
            file.flush()
            os.fsync(file.fileno())

    def publish(self, result: SweepResult) -> None:
        files = {
            storage.SWEEP_FILE: result.to_json() + "\n",
            _TABLE_FILE: result.to_csv(),
            storage.SCENARIO_FILE: storage.as_yaml(result.data["scenario"]),
        }
        for name, text in files.items():
            storage.write_atomically(self._path / name, text)
        for name in _FIGURES:
            (self._path / name).unlink(missing_ok=True)


@contextmanager
def locked_folder(path: Path) -> Iterator[SweepFolder]:
    """The system lifts the lock when its process ends, however it ends."""
    storage.make_folder(path)
    try:
        lock = FileLock(path / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path} is in use by another sweep") from None
    with lock:
        yield SweepFolder(path)
