"""The record, kept in each folder of results, of the files that wplnc-sim wrote there."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from wplnc_sim.experiment.unrecorded_files import files_by_part

RECORD_FILE = ".wplnc-files.json"


class WrittenFile(NamedTuple):
    name: str
    part: str
    """What it belongs to, such as `results` or `report`. A job replaces whole parts."""
    sha256: str | None
    """A file with other content has been changed by someone else, and is theirs now."""


_RECORD = TypeAdapter(list[WrittenFile])


def content_digest(path: Path) -> str | None:
    """None if there is no such file, or if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def written_files(folder: Path) -> dict[str, WrittenFile]:
    """By name, the files in `folder` that are still as wplnc-sim wrote them."""
    # Names come from a file, so only those that are really in this folder are believed.
    present = {path.name for path in folder.iterdir() if path.is_file()}
    try:
        entries = _RECORD.validate_json((folder / RECORD_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {
            name: WrittenFile(name, part, content_digest(folder / name))
            for part, names in files_by_part(folder).items()
            for name in present.intersection(names)
        }
    return {
        entry.name: entry
        for entry in entries
        if entry.name in present and entry.sha256 == content_digest(folder / entry.name)
    }


def record_content(entries: Iterable[WrittenFile]) -> bytes:
    return _RECORD.dump_json(list(entries)) + b"\n"
