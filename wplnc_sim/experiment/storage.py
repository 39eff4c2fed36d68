"""A folder that holds one run's results."""

import json
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from wplnc_sim.detectors.weights import write_weights
from wplnc_sim.errors import InputError
from wplnc_sim.experiment.recording import Recording
from wplnc_sim.experiment.result import FORMAT, FORMAT_VERSION, Result

RESULT_FILE = "result.json"
SWEEP_FILE = "sweep.json"
SCENARIO_FILE = "scenario.yaml"
_RECORDING_FILE = "recording.npz"
_OUR_FILES = re.compile(
    r"result\.json|scenario\.yaml|timeseries\.csv|recording\.npz|report\.html|weights(_\d+)?\.npz"
    r"|received_\d+\.bin|(series|regions|loss|timeline|topology)(_\d+)?\.(png|pdf|gif)"
)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot hold results: {error.strerror}") from None


def already_holds(folder: Path, name: str) -> InputError:
    advice = "choose another folder, or replace it with --overwrite"
    return InputError(f"{folder} already holds {name}; {advice}")


def claim_folder(folder: Path, overwrite: bool) -> list[Path]:
    """Makes sure that results can go into `folder`. Returns the files that they would replace."""
    make_folder(folder)
    if (folder / SWEEP_FILE).exists():
        raise InputError(f"{folder} holds a sweep; choose another folder")
    taken = sorted(path for path in folder.iterdir() if _OUR_FILES.fullmatch(path.name))
    if taken and not overwrite:
        raise already_holds(folder, RESULT_FILE if folder / RESULT_FILE in taken else taken[0].name)
    return taken


def write_atomically(path: Path, text: str) -> None:
    """Readers, and a crash, see the old content or the new."""
    draft = path.with_name(f".{path.name}.part")
    with draft.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def as_yaml(scenario: dict[str, Any]) -> str:
    return yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True, default_flow_style=None)


def save_result(result: Result, folder: Path, overwrite: bool = False) -> None:
    replaced = claim_folder(folder, overwrite)
    files = {
        path: f"weights{f'_{k + 1}' if k else ''}.npz" for k, path in enumerate(result.weights)
    }
    result.data["weights_files"] = files
    write_atomically(folder / RESULT_FILE, result.to_json() + "\n")
    for path in replaced:
        if path.name != RESULT_FILE:
            path.unlink()
    (folder / SCENARIO_FILE).write_text(as_yaml(result["scenario"]), encoding="utf-8")
    for index, content in result.files.items():
        (folder / f"received_{index}.bin").write_bytes(content)
    for key, name in files.items():
        write_weights(folder / name, result.weights[key])
    if result.recording is not None:
        result.recording.write_csv(folder / "timeseries.csv")
        result.recording.save(folder / _RECORDING_FILE)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{file}: damaged ({error})") from None


def read_stored(file: Path, format_name: str, newest_version: int) -> dict[str, Any]:
    with _reading(file):
        data = json.loads(file.read_bytes())
        if not isinstance(data, dict) or data.get("format") != format_name:
            raise InputError(f"{file}: not a {format_name} file")
        if data["version"] > newest_version:
            raise InputError(f"{file}: written by a newer wplnc-sim; upgrade to read it")
    return data


def load_result(path: str | os.PathLike[str]) -> Result:
    """Reads a results folder, or just its `result.json`."""
    path = Path(path)
    data = read_stored(path / RESULT_FILE if path.is_dir() else path, FORMAT, FORMAT_VERSION)
    with _reading(file := path / _RECORDING_FILE):
        return Result(data, Recording.load(file) if file.is_file() else None)
