"""Where chunks run: this process, or local workers."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol

from wplnc_sim.sweeps.chunks import Task, run_chunk
from wplnc_sim.sweeps.counts import Counts
from wplnc_sim.tools.errors import RunError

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
    `__main__` guard, and one's death does not break the others. loky's pool would fail all
    running chunks when one worker dies, and leave its workers behind after `kill -9`.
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
        # Ctrl-C is for the parent alone. POSIX takes the first of these, and Windows the second.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _end(worker: Any) -> None:
    worker.kill()
    worker.wait()
    for pipe in (worker.stdin, worker.stdout):
        with suppress(OSError):
            pipe.close()
