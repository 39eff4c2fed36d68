"""Fingerprints everything that a point's counts depend on. Only equal ones are ever added up."""

import ast
import hashlib
import inspect
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle

from wplnc_sim.registry import Spec

_PACKAGE = Path(__file__).resolve().parents[1]


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=lambda raw: hashlib.sha256(raw).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _contents(files: Iterable[Path]) -> list[bytes]:
    # Line ends differ between checkouts of the same code.
    return [file.read_bytes().replace(b"\r\n", b"\n") for file in files]


@cache
def simulator_fingerprint() -> str:
    """Of the source, since a checkout changes more often than its version number."""
    return digest(_contents(sorted(_PACKAGE.rglob("*.py"))))


def type_fingerprint(spec: type[Spec]) -> str:
    """Of a user's type: the source of its module, and of the user's modules that it imports."""
    if files := source_files(spec):
        return digest(_contents(files))
    # Typed into a notebook or a prompt.
    return digest(cloudpickle.dumps(spec.factory))


def source_files(spec: type[Spec]) -> list[Path]:
    module = inspect.getmodule(spec.factory)
    own = Path(getattr(module, "__file__", None) or "")
    if module is None or own.suffix != ".py" or not own.is_file():
        return []
    files = [own.resolve(), *_package_files(module.__package__ or "")]
    for file in files:
        for name in _imported_names(file):
            files += [each for each in _package_files(name, _is_users) if each not in files]
    return list(dict.fromkeys(files))


def is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts))


def _is_users(file: Path) -> bool:
    return not is_installed(file) and not file.is_relative_to(_PACKAGE)


def _imported_names(file: Path) -> list[str]:
    names = []
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return names


def _package_files(name: str, is_wanted: Callable[[Path], bool] = bool) -> list[Path]:
    top = name.partition(".")[0]
    found = None if top in sys.stdlib_module_names | {"", "__main__"} else find_spec(top)
    if found is None:
        return []
    places = [
        Path(each).resolve() for each in found.submodule_search_locations or [found.origin or ""]
    ]
    wanted = filter(is_wanted, places)
    files = [file for place in wanted for file in (sorted(place.rglob("*.py")) or [place])]
    return [file for file in files if file.suffix == ".py"]
