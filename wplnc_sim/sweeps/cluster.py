"""Runs chunks on a Dask cluster."""

import logging
import pickle
from concurrent.futures import Future
from time import monotonic
from typing import Any

from wplnc_sim.sweeps.chunks import Task, run_chunk
from wplnc_sim.sweeps.counts import Counts
from wplnc_sim.tools.errors import InputError, RunError

_SECONDS_BETWEEN_CENSUSES = 2
# These log errors when the scheduler goes, which the sweep reports in a line of its own.
_NOISY_LOGS = ("distributed.client", "distributed.batched")


class SchedulerLostError(RunError):
    """No point is to blame for it."""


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
        for name in _NOISY_LOGS:
            logging.getLogger(name).addFilter(_is_no_error)
        self._address = address
        self._threads = 0
        self._asked = -float("inf")
        # Dask drops a task when its future is no longer held.
        self._running: set[Any] = set()

    def capacity(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        if monotonic() - self._asked > _SECONDS_BETWEEN_CENSUSES:
            try:
                self._threads = sum(self._client.nthreads().values())
            except OSError:
                raise self._lost() from None
            self._asked = monotonic()
        # A few more than can run, to cover the time that a result takes to come back.
        return self._threads + self._threads // 4 + 1

    def submit(self, task: Task, index: int) -> Future[Counts]:
        future: Future[Counts] = Future()

        def pass_on(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except BaseException as error:
                # Dask cancels every task when it loses its scheduler.
                future.set_exception(error if remote.status == "error" else self._lost())
            self._running.discard(remote)

        # Dask would look inside a tuple for work of its own.
        remote = self._client.submit(_run_packed, pickle.dumps(task), index, pure=False)
        self._running.add(remote)
        remote.add_done_callback(pass_on)
        return future

    def close(self) -> None:
        try:
            self._client.close()
        finally:
            for name in _NOISY_LOGS:
                logging.getLogger(name).removeFilter(_is_no_error)

    def _lost(self) -> SchedulerLostError:
        return SchedulerLostError(
            f"lost the Dask scheduler at {self._address}. "
            "The runs that were stored are safe, and the same command carries on."
        )


def _is_no_error(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR and not record.exc_info


def _run_packed(task: bytes, index: int) -> Counts:
    return run_chunk(pickle.loads(task), index)
