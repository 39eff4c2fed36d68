"""A digest of a user's type and all that its code can reach, the same in every process.

A pickle would not do: it holds random class ids, line numbers, and sets in the order of their
hashes.
"""

import dis
import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pickle import PicklingError
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

# What Python and pydantic note in a class or module: places, addresses and caches.
_BOOKKEEPING = (
    "__annotat",
    "__builtins__",
    "__cached__",
    "__dict__",
    "__doc__",
    "__file__",
    "__firstlineno__",
    "__loader__",
    "__module__",
    "__name__",
    "__package__",
    "__path__",
    "__pydantic_",
    "__signature__",
    "__slotnames__",
    "__spec__",
    "__warningregistry__",
    "__weakref__",
)
_IMMUTABLE_TYPE_FLAG = 1 << 8


class UsedValues:
    """Follows globals, closures, defaults, class attributes and helpers, from one root.

    What a library defines counts by its name alone.
    """

    def __init__(self, root: Any, is_library: Callable[[ModuleType], bool]) -> None:
        self.modules: set[ModuleType] = set()
        """The user's modules that were reached."""
        self.imported_names: set[str] = set()
        """The modules that functions import when they are called."""
        self._is_library = is_library
        # With each value itself, so that no other can take over its id.
        self._seen: dict[int, tuple[Any, bytes]] = {}
        self.digest = self._digest(root, depth=0)

    def _digest(self, value: Any, depth: int) -> bytes:
        if type(value) is bytes:
            return hashlib.sha256(b"bytes " + value).digest()
        if value is None or type(value) in (bool, int, float, complex, str):
            # Python refuses to write a very long integer in decimal.
            text = hex(value) if type(value) is int else ascii(value)
            return hashlib.sha256(text.encode()).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, f"a cycle back to depth {depth}".encode()
            digests = [self._digest(part, depth + 1) for part in self._parts(value)]
            if isinstance(value, set | frozenset):
                digests.sort()
            content = b"".join([type(value).__name__.encode(), *digests])
            self._seen[id(value)] = value, hashlib.sha256(content).digest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple) or isinstance(value, set | frozenset):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, ModuleType):
            return _attributes(vars(value)) if self._is_users(value) else [value.__name__]
        if isinstance(value, type | FunctionType) and self._is_known_by_name(value):
            return [value.__module__, value.__qualname__]
        if isinstance(value, type):
            return [value.__name__, value.__bases__, *_attributes(vars(value))]
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            return [value.co_code, value.co_consts, value.co_exceptiontable, names]
        return self._object_parts(value)

    def _is_users(self, module: ModuleType) -> bool:
        if self._is_library(module):
            return False
        self.modules.add(module)
        return True

    def _is_known_by_name(self, value: Any) -> bool:
        if isinstance(value, type) and value.__flags__ & _IMMUTABLE_TYPE_FLAG:
            return True
        module = sys.modules.get(value.__module__)
        if module is None or self._is_users(module):
            return False
        # A library's decorator or factory also makes things out of the user's code and values.
        with suppress(AttributeError):
            return reduce(getattr, value.__qualname__.split("."), module) is value
        return False

    def _function_parts(self, function: FunctionType) -> list[Any]:
        instructions = list(_instructions(function.__code__))
        self.imported_names |= {i.argval for i in instructions if i.opname == "IMPORT_NAME"}
        names = {i.argval for i in instructions if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        # A library's own globals, such as its caches, are not the user's values.
        home = sys.modules.get(function.__globals__.get("__name__", ""))
        is_wrapper = home is not None and self._is_library(home)
        if is_wrapper and vars(home) is function.__globals__:
            names.clear()
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        cells = []
        for cell in function.__closure__ or ():
            # An empty cell has no contents.
            with suppress(ValueError):
                cells.append(cell.cell_contents)
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, _attributes(used), cells, defaults, _attributes(vars(function))]

    def _object_parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, value.tobytes()]
        if kind.__module__.startswith("torch") and kind.__name__ in ("Tensor", "Parameter"):
            # A pickled tensor holds its address.
            return [str(value.dtype), value.tolist()]
        if isinstance(value, TypeVar):
            return [value.__name__]
        if "__wrapped__" in getattr(value, "__dict__", ()) and self._is_known_by_name(kind):
            # Such as functools.cache and numba.njit, which change no result.
            return [kind, value.__wrapped__]
        try:
            reducer = cloudpickle.Pickler.dispatch_table.get(kind)
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except (TypeError, PicklingError):
            # Such as a lock. If the workers need it, packing it for them says so.
            return [kind]
        if isinstance(recipe, str):
            return [kind, recipe]
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _attributes(namespace: Mapping[str, Any]) -> list[Any]:
    names = sorted(name for name in namespace if not name.startswith(_BOOKKEEPING))
    return [(name, namespace[name]) for name in names]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
