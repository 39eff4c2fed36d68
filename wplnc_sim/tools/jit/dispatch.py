"""What runs when a kernel is called: machine code, or Python under `NUMBA_DISABLE_JIT=1`."""

from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from wplnc_sim.tools.jit.cache import DiskCache
from wplnc_sim.tools.jit.fingerprint import Source
from wplnc_sim.tools.jit.linking import ProgramCompiler


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, source: Source) -> None:
        options = dict(source.options)
        super().__init__(source.function, targetoptions=options, pipeline_class=ProgramCompiler)
        # With nowhere to write, every process compiles for itself.
        with suppress(RuntimeError):
            self._cache = DiskCache(source)

    def compile(self, signature: Any) -> Any:
        cache = self._cache
        if not isinstance(cache, DiskCache) or cache.holds(signature, self.targetctx):
            return super().compile(signature)
        # Here, because the lock's library is slow to import and most runs compile nothing.
        from wplnc_sim.tools.jit.turns import turn_to_compile

        # numba looks in the cache again, and finds there what was compiled during the wait.
        with global_compiler_lock, turn_to_compile():
            return super().compile(signature)


def compile_lazily(source: Source) -> Any:
    """A callable that compiles, or loads, a version for each set of argument types it meets."""
    if numba.config.DISABLE_JIT:
        # Machine code wraps integers round, and reaches infinities, without a warning.
        return np.errstate(all="ignore")(source.function)
    return _Dispatcher(source)
