"""Where chunks run: local processes, or a Dask cluster."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Any, Protocol

from wplnc_sim.errors import InputError, RunError
from wplnc_sim.sweeps.chunks import Task, run_chunk
from wplnc_sim.sweeps.counts import Counts

_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_ATTEMPTS = 3


class Pool(Protocol):
    def capacity(self) -> int: ...

    def submit(self, task: Task, index: int) -> "Future[Counts]": ...

    def close(self) -> None:
        """At once: chunks that are still running are dropped."""


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class InlinePool:
    """No workers: chunks run in this process, where a debugger can reach them."""

    def capacity(self) -> int:
        return 1

    def submit(self, task: Task, index: int) -> "Future[Counts]":
        future: Future[Counts] = Future()
        try:
            future.set_result(run_chunk(task, index))
        except RunError as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        pass


class LocalPool:
    """Each thread here keeps one worker process, and replaces it if it dies.

    Unlike multiprocessing's workers, these never import the user's script again, need no
    `__main__` guard, and one's death does not break the others.
    """

    def __init__(self, workers: int) -> None:
        self._size = workers
        self._threads = ThreadPoolExecutor(workers)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def capacity(self) -> int:
        return self._size

    def submit(self, task: Task, index: int) -> "Future[Counts]":
        return self._threads.submit(self._run, task, index)

    def _run(self, task: Task, index: int) -> Counts:
        for _ in range(_ATTEMPTS):
            worker: Any = self._own_worker()
            try:
                pickle.dump((task, index), worker.stdin)
                worker.stdin.flush()
                answer: Counts | RunError = pickle.load(worker.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _end(worker)
                continue
            if isinstance(answer, RunError):
                raise answer
            return answer
        raise RunError(f"its worker died {_ATTEMPTS} times, last with status {worker.returncode}")

    def _own_worker(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise RunError("the sweep has ended")
            worker = self._workers.get(threading.get_ident())
            if worker is None or worker.returncode is not None:
                worker = self._workers[threading.get_ident()] = _start_worker()
            return worker

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            _end(worker)


def _start_worker() -> subprocess.Popen[bytes]:
    variables = {f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES}
    # -P and our own path: a numpy.py or random.py in the working folder must shadow nothing.
    path = os.pathsep.join(filter(None, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "wplnc_sim.sweeps.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | variables | {"PYTHONPATH": path, "VECLIB_MAXIMUM_THREADS": "1"},
        # Ctrl-C is for the parent alone.
        start_new_session=True,
    )


def _end(worker: Any) -> None:
    worker.kill()
    worker.wait()
    for pipe in (worker.stdin, worker.stdout):
        with suppress(OSError):
            pipe.close()


class DaskPool:
    """Dask itself runs a dead worker's chunks again."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install the extra 'dask'") from None
        try:
            self._client = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._asked = 0, -float("inf")

    def capacity(self) -> int:
        if monotonic() - self._asked > 2:
            self._threads, self._asked = sum(self._client.nthreads().values()), monotonic()
        # A few more than can run, to cover the time that a result takes to come back.
        return self._threads + self._threads // 4 + 1

    def submit(self, task: Task, index: int) -> "Future[Counts]":
        # Dask would look inside a tuple for work of its own.
        future: Future[Counts] = self._executor.submit(_run_packed, pickle.dumps(task), index)
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _run_packed(task: bytes, index: int) -> Counts:
    return run_chunk(pickle.loads(task), index)
