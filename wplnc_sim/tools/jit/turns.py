"""Processes compile in turn, so that a sweep's workers share the work instead of repeating it."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from numba.core.caching import CompileResultCacheImpl

_SILENT_WAIT_S = 1
_LONGEST_WAIT_S = 120


class _Turns:
    def __init__(self) -> None:
        # Whichever folder numba would cache this file's code in is one that can be written.
        folder = CompileResultCacheImpl(_Turns.take).locator.get_cache_path()
        self._lock = FileLock(Path(folder, "compiling.lock"))
        self._has_spoken = False
        self.is_given_up = False

    def take(self, held: ExitStack) -> None:
        with suppress(Timeout):
            held.enter_context(self._lock.acquire(timeout=_SILENT_WAIT_S))
            return
        if not self._has_spoken:
            print("Waiting for another process, which is compiling.", file=sys.stderr, flush=True)
            self._has_spoken = True
        held.enter_context(self._lock.acquire(timeout=_LONGEST_WAIT_S))


@cache
def _turns_of(process: int) -> _Turns:
    """A forked process cannot use its parent's lock."""
    return _Turns()


@contextmanager
def turn_to_compile() -> Iterator[None]:
    """May be nested. The cache is safe without it, so a suspended holder only delays others."""
    turns = _turns_of(os.getpid())
    with ExitStack() as held:
        if not turns.is_given_up:
            try:
                turns.take(held)
            except OSError:
                turns.is_given_up = True
        yield
