"""Tells whether frames are still to be sent, and whether they ever will be."""

import math

from wplnc_sim.experiment.network import Network
from wplnc_sim.tools.errors import RunError

IDLE_EXCHANGES = 100_000


class SourceWatch:
    """It is asked after most exchanges, so it seldom looks at every source."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._unfinished = list(network.sources.values())
        self._has_a_behaviour_returned = False
        for process in network.behaviours.values():
            process.callbacks.append(self._note_return)

    def has_unsent(self) -> bool:
        while self._unfinished and not self._unfinished[-1].unsent:
            self._unfinished.pop()
        return bool(self._unfinished)

    def check_progress(self, idle: int) -> int:
        """Raises if the run is stuck, after `idle` exchanges in which no frame was taken.

        Returns how many of those count against it: none, if no frame is waiting.
        """
        is_due = idle > 0 and idle % len(self._unfinished) == 0
        if is_due or self._has_a_behaviour_returned or self._network.clock.peek() == math.inf:
            self._has_a_behaviour_returned = False
            return idle if self._look_at_every_source(idle) else 0
        return idle

    def _note_return(self, _: object) -> None:
        self._has_a_behaviour_returned = True

    def _look_at_every_source(self, idle: int) -> bool:
        """Returns whether any frame is waiting to be taken."""
        network = self._network
        clock = network.clock
        is_waiting = False
        for source in self._unfinished:
            if not source.unsent:
                continue
            name = source.flow.source
            is_waiting |= source.upcoming <= clock.now or bool(source.queue)
            if not network.behaviours[name].is_alive:
                cause = f"the behaviour of {name!r} has returned"
            elif clock.peek() == math.inf:
                alive = [node for node, process in network.behaviours.items() if process.is_alive]
                cause = f"no process can go on; waiting for ever: {', '.join(map(repr, alive))}"
            elif idle >= IDLE_EXCHANGES:
                cause = f"{name!r} has taken no frame for {idle} exchanges"
            else:
                continue
            seconds = clock.now / network.scenario.symbol_rate
            raise RunError(f"the run is stuck at {seconds:.6g} s with frames unsent: {cause}")
        return is_waiting
