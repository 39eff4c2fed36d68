"""Machine code on disk, in files that any number of processes may read and write at once.

numba's own cache keeps an index beside numbered files, so a reader can meet a new index with an
old file. Here a file's name says all that it was compiled from, and it appears whole or not at all.
"""

import pickle
import re
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize, sigutils
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys

from wplnc_sim.tools.jit.fingerprint import Source, digest

_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"
_LIBRARIES = (numba.__version__, llvmlite.__version__, np.__version__)


class DiskCache(NullCache):  # type: ignore[misc]
    """One kernel's files: `module.kernel-source.python.signature.nbc`.

    Raises `RuntimeError` if neither the package's folder nor the user's cache can be written.
    """

    def __init__(self, source: Source) -> None:
        self._function = source.function
        self._format = CompileResultCacheImpl(source.function)
        self._folder = Path(self._format.locator.get_cache_path())
        self._module = Path(source.function.__code__.co_filename).stem
        self._stamp = digest((source.fingerprint, _LIBRARIES))

    def holds(self, signature: Any, context: Any) -> bool:
        return self._path(signature, context).exists()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Machine code needs numba's runtime, but not the many imports of `context.refresh()`.
        rtsys.initialize(context)
        try:
            stored = pickle.loads(self._path(signature, context).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return self._format.rebuild(context, stored)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._format.check_cachable(compiled):
            return
        path = self._path(signature, compiled.target_context)
        unfinished = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        # A full disk costs the next run its compiling, and this run nothing.
        with suppress(OSError):
            try:
                unfinished.write_bytes(serialize.dumps(self._format.reduce(compiled)))
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
            self._remove_stale_files()

    def _path(self, signature: Any, context: Any) -> Path:
        arguments, _ = sigutils.normalize_signature(signature)
        types = [(str(each), getattr(each, "fields", None)) for each in arguments]
        variant = digest((types, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK))
        name = f"{self._module}.{self._function.__name__}-{self._stamp}.{_PYTHON}.{variant}.nbc"
        return self._folder / name

    def _remove_stale_files(self) -> None:
        """Those of this kernel's earlier sources, and of kernels that its module has lost."""
        pattern = re.compile(rf"{re.escape(self._module)}\.(\w+)-(\w+)\.{_PYTHON}\.")
        for path in list(self._folder.iterdir()):
            if not (found := pattern.match(path.name)):
                continue
            name, stamp = found.groups()
            is_outdated = name == self._function.__name__ and stamp != self._stamp
            if is_outdated or name not in self._function.__globals__:
                path.unlink(missing_ok=True)
