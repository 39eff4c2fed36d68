"""Users' code, which comes in from a file that they name or from an installed entry point."""

import hashlib
import re
import sys
import types
from functools import cache
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path

from wplnc_sim.tools.errors import InputError, users_traceback

ENTRY_POINT_GROUP = "wplnc_sim.plugins"

loaded: set[str] = set()
"""The modules of users that have run in this process, even if they then failed."""


def load_plugin(path: str | PathLike[str]) -> types.ModuleType:
    """Runs a Python file, so that its decorators register its types. It may import its siblings."""
    file = Path(path).resolve()
    try:
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"plug-in {path}: {error.strerror}") from None
    # Unique, so that a plug-in called random.py shadows nothing.
    place = hashlib.sha256(bytes(file)).hexdigest()[:8]
    module = types.ModuleType("_".join(["plugin", re.sub(r"\W", "_", file.stem), place]))
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    loaded.add(module.__name__)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"plug-in {path} failed to load: {users_traceback(error)}") from error
    return module


@cache
def load_installed_plugins() -> None:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        loaded.add(entry.value)
        try:
            entry.load()
        except Exception as error:
            message = f"the installed plug-in {entry.name!r} failed to load"
            raise InputError(f"{message}: {users_traceback(error)}") from error
