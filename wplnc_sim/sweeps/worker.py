"""A local worker: reads pickled chunks from its parent, and writes back their counts."""

import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any, NoReturn

from wplnc_sim.errors import RunError, users_traceback
from wplnc_sim.sweeps.chunks import run_chunk


def _read_until_orphaned(requests: SimpleQueue[Any]) -> NoReturn:
    # The pipe closes however the parent ends, so no worker outlives it.
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # What users' code prints must stay out of the answers.
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read_until_orphaned, args=[requests], daemon=True).start()
    while True:
        try:
            answer: object = run_chunk(*requests.get())
        except Exception as error:
            answer = RunError(users_traceback(error))
        sys.stdout.flush()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
