"""Compiles hot loops with numba, which is imported only when one is first called."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums. Infinities and NaNs keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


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
            forceinline=self.inline,
        )
        # Raised when neither the package's folder nor the user's cache is writable.
        with suppress(RuntimeError):
            compiled.enable_caching()
        namespace[self.function.__name__] = compiled
        return compiled

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def kernel(function: Function) -> Function:
    """Compiles a module-level function on its first call and caches the machine code."""
    return cast(Function, _Kernel(function, inline=False))


def scalar_kernel(function: Function) -> Function:
    """Like `kernel`, for arithmetic on scalars that must dissolve into its caller's loop."""
    return cast(Function, _Kernel(function, inline=True))
