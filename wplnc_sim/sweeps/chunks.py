"""A chunk is one whole run. Its task carries all that a worker on any machine needs."""

import os
import pickle
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from wplnc_sim.errors import InputError, RunError
from wplnc_sim.experiment.provenance import users_types, values_in
from wplnc_sim.experiment.simulate import simulate
from wplnc_sim.registry import KINDS, Spec
from wplnc_sim.scenario import Scenario, load
from wplnc_sim.scenario.points import NOT_SIMULATED
from wplnc_sim.seeds import Seeds
from wplnc_sim.sweeps import identity
from wplnc_sim.sweeps.counts import Counts


class Task(NamedTuple):
    scenario: dict[str, Any]
    types: tuple[bytes, ...]
    """Users' types, pickled with their code."""
    files: dict[str, bytes]
    """The content of each file that the scenario names, as it was when the sweep began."""
    simulator: str


class Packer:
    """Makes tasks. It reads each type and each file once, however many points use them."""

    def __init__(self) -> None:
        self._types: dict[type[Spec], tuple[str, bytes]] = {}
        self._files: dict[str, bytes] = {}

    def pack(self, scenario: Scenario) -> tuple[str, Task]:
        """A point's fingerprint and task."""
        data = {k: v for k, v in scenario.to_dict().items() if k not in NOT_SIMULATED}
        types = [self._type(spec) for spec in users_types(scenario)]
        paths = [value for value in values_in(scenario) if isinstance(value, Path)]
        files = {str(path): self._file(path) for path in paths if path.is_file()}
        simulator = identity.simulator_fingerprint()
        sources = sorted(fingerprint for fingerprint, _ in types)
        fingerprint = identity.digest(_replaced(data, files), sources, simulator)
        return fingerprint, Task(data, tuple(code for _, code in types), files, simulator)

    def _file(self, path: Path) -> bytes:
        if str(path) not in self._files:
            self._files[str(path)] = path.read_bytes()
        return self._files[str(path)]

    def _type(self, spec: type[Spec]) -> tuple[str, bytes]:
        if spec not in self._types:
            try:
                self._types[spec] = identity.type_fingerprint(spec), _pickled(spec)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"{spec.type_name!r} cannot go to workers: {error}") from None
        return self._types[spec]


def _pickled(spec: type[Spec]) -> bytes:
    files = {file for file in identity.source_files(spec) if not identity.is_installed(file)}
    names = {file.name for file in files}
    modules = {
        module.__name__: module
        for module in list(sys.modules.values())
        if (file := getattr(module, "__dict__", {}).get("__file__"))
        and os.path.basename(file) in names
        and Path(file).resolve() in files
    }
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps((spec.type_kind.name, spec.definition)))
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)


def _replaced(data: Any, replacements: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {key: _replaced(value, replacements) for key, value in data.items()}
    if isinstance(data, list):
        return [_replaced(value, replacements) for value in data]
    return replacements.get(data, data) if isinstance(data, str) else data


def chunk_seed(seed: int, index: int) -> int:
    """The first chunk is the run that `wplnc run` would make."""
    return Seeds(seed).child("chunk", index).entropy if index else seed


def run_chunk(task: Task, index: int) -> Counts:
    if task.simulator != identity.simulator_fingerprint():
        raise RunError("a worker has another version of wplnc-sim; install the same on all")
    # Anew for each chunk, so that nothing in a plug-in's globals carries over to the next.
    for code in task.types:
        kind, definition = pickle.loads(code)
        KINDS[kind].install(*definition)
    with tempfile.TemporaryDirectory() if task.files else nullcontext("") as folder:
        copies = {
            name: Path(folder, f"{k}{Path(name).suffix}") for k, name in enumerate(task.files)
        }
        for name, copy in copies.items():
            copy.write_bytes(task.files[name])
        seed = chunk_seed(task.scenario["seed"], index)
        return Counts.of(simulate(load(_replaced(task.scenario, copies) | {"seed": seed})))
