"""Compiles hot loops with numba, which is imported only when one is first called."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums. Infinities and NaNs keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


@cache
def _compile_in_turns() -> None:
    """numba's cache is not safe against two processes writing it at once, as new workers do."""
    import numba
    from filelock import FileLock
    from numba.core import event

    # Whichever folder numba would cache this file's code in is one that can be written.
    path = Path(numba.njit(kernel, cache=True).stats.cache_path, "compiling.lock")
    # A forked process cannot use its parent's.
    lock_of = cache(lambda process: FileLock(path))

    class Turn(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            lock_of(os.getpid()).acquire()

        def on_end(self, _: object) -> None:
            lock_of(os.getpid()).release()

    event.register("numba:compiler_lock", Turn())


class _Kernel:
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self.function = function
        self.inline = inline

    @cached_property
    def compiled(self) -> Any:
        import numba

        # numba must find compiled functions, not these stand-ins, under the names it meets.
        namespace = self.function.__globals__
        for name in self.function.__code__.co_names:
            if isinstance(callee := namespace.get(name), _Kernel):
                namespace[name] = callee.compiled
        compiled = numba.njit(
            self.function,
            fastmath={"contract"} if self.inline else _FAST_MATH,
            error_model="numpy",
            no_cfunc_wrapper=True,
            forceinline=self.inline,
        )
        # Raised when neither the package's folder nor the user's cache is writable.
        with suppress(RuntimeError):
            compiled.enable_caching()
            _compile_in_turns()
        # Later calls skip this stand-in, wherever the package imported it.
        name = self.function.__name__
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("wplnc_sim.") and vars(module).get(name) is self:
                setattr(module, name, compiled)
        return compiled

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def kernel(function: Function) -> Function:
    """Compiles a module-level function on its first call and caches the machine code."""
    return cast(Function, _Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """Like `kernel`, for a piece that must dissolve into the kernel that calls it."""
    return cast(Function, _Kernel(function, inline=True))
