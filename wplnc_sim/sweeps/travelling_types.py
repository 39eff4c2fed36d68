"""Takes users' types to the workers, with their code and the values that it uses."""

import io
import os
import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from wplnc_sim.sweeps import identity
from wplnc_sim.tools.registry import KINDS, Spec

# Dask may run several chunks in one process, and there is one registry.
_REGISTRY_LOCK = threading.Lock()


def pack_types(specs: Sequence[type[Spec]]) -> bytes:
    """In one pickle, so that the types share their globals as they do in a plain run."""
    sources = {file for spec in specs for file in identity.source_files(spec)}
    files = {file for file in sources if not identity.is_installed(file)}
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
        return bytes(cloudpickle.dumps([(spec.type_kind.name, spec.definition) for spec in specs]))
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)


@contextmanager
def registered_copies(packed: bytes) -> Iterator[None]:
    """Within the block, the types' names stand for fresh copies of them.

    So nothing in their globals carries over from one chunk to the next, and without workers the
    user's own definitions are left as they were.
    """
    definitions = _CopyingUnpickler(io.BytesIO(packed)).load()
    with _REGISTRY_LOCK:
        before = {kind: dict(KINDS[kind].types) for kind, _ in definitions}
        try:
            for kind, definition in definitions:
                KINDS[kind].install(*definition)
            yield
        finally:
            for kind, types in before.items():
                KINDS[kind].types.clear()
                KINDS[kind].types.update(types)


class _CopyingUnpickler(pickle.Unpickler):
    """Makes new classes.

    cloudpickle would find the original class by its id, and replace its methods by copies that no
    longer see the user's globals. A later change to one of those would then have no effect.
    """

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if not (module.startswith("cloudpickle") and name.startswith("_make_skeleton_")):
            return found

        def make_without_id(*arguments: Any) -> Any:
            *description, _class_id, extra = arguments
            return found(*description, None, extra)

        return make_without_id
