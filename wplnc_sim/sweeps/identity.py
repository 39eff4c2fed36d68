"""Fingerprints everything that a point's counts depend on. Only equal ones are ever added up."""

import ast
import hashlib
import inspect
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from wplnc_sim.sweeps.used_values import UsedValues
from wplnc_sim.tools.registry import Spec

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


class TypeFingerprint(NamedTuple):
    sources: str
    values: str
    """Of its compiled code, and of the values that this uses."""


def type_fingerprint(spec: type[Spec]) -> TypeFingerprint:
    sources = digest(_contents(source_files(spec)))
    return TypeFingerprint(sources, digest(_used_values(spec).digest))


def point_fingerprint(scenario: Any, types: Sequence[TypeFingerprint]) -> str:
    """`scenario` is plain data, with the content of each file in place of its name."""
    written = digest(scenario, [each.sources for each in types], simulator_fingerprint())
    return f"{written}-{digest([each.values for each in types])}" if types else written


def without_values(fingerprint: str) -> str:
    """What a point's fingerprint has in common with those that differ only in types' values."""
    return fingerprint.partition("-")[0]


def source_files(spec: type[Spec]) -> list[Path]:
    """Of the type's module, which a notebook's lacks, and of the user's modules that it needs."""
    files = []
    module = inspect.getmodule(spec.factory)
    if module is not None and (own := _source_file(module)):
        files += [own, *_package_files(module.__package__ or "")]
    used = _used_values(spec)
    for name in sorted(used.imported_names):
        files += _package_files(name, _is_users)
    reached = (file for each in used.modules if (file := _source_file(each)))
    files += sorted(filter(_is_users, reached))
    for file in files:
        for name in _imported_names(file):
            files += [each for each in _package_files(name, _is_users) if each not in files]
    return list(dict.fromkeys(files))


def _used_values(spec: type[Spec]) -> UsedValues:
    own_package = str(spec.factory.__module__).partition(".")[0]

    @cache
    def is_library(module: ModuleType) -> bool:
        package = module.__name__.partition(".")[0]
        if package in sys.stdlib_module_names:
            return True
        file = vars(module).get("__file__")
        if file is None:
            # A notebook, a module made by hand, or a part of a compiled library.
            top = sys.modules.get(package, module)
            return top is not module and is_library(top)
        # An installed plug-in's values count too.
        return package != own_package and not _is_users(Path(file).resolve())

    return UsedValues(spec.factory, is_library)


def _source_file(module: ModuleType) -> Path | None:
    file = Path(vars(module).get("__file__") or "")
    return file.resolve() if file.suffix == ".py" and file.is_file() else None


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
    found = None
    if top not in sys.stdlib_module_names | {"", "__main__"}:
        # Raised for a module that was made by hand, as those of --plugin are.
        with suppress(ValueError):
            found = find_spec(top)
    if found is None:
        return []
    places = [
        Path(each).resolve() for each in found.submodule_search_locations or [found.origin or ""]
    ]
    wanted = filter(is_wanted, places)
    files = [file for place in wanted for file in (sorted(place.rglob("*.py")) or [place])]
    return [file for file in files if file.suffix == ".py"]
