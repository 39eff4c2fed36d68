"""How a queue's overflows bunch. Near capacity it remembers for longer than a run can show.

A queue's length wanders like a random walk between empty and full. Once full it stays near there,
and loses frames in an episode whose size is about exponential. The mean size is the distance that
the walk typically keeps from the end it leans to: its mean length below capacity, and its mean free
room above. The losses' variance is then twice that size times their number, rising to 8/3 times at
capacity exactly.
"""

from typing import NamedTuple

_VARIANCE_PER_LOSS_AND_SIZE = 8 / 3


class Overflow(NamedTuple):
    episode: float = 0.0
    """The mean number of frames that one episode loses, or would lose."""
    variance: float = 0.0
    """Of the number of frames lost in the run."""


class Walk:
    """A queue's lengths, as each frame leaves it."""

    def __init__(self) -> None:
        self._previous = 0
        self._peak = 0
        self._steps = 0
        self._lengths = 0
        self._steps_since_peak = 0
        self._room_since_peak = 0

    def add(self, length: int) -> None:
        previous = self._previous
        self._previous = length
        # Only where frames came in: draining at the end of a run or a burst risks no loss.
        if length < previous:
            return
        if length > self._peak:
            # The first climb says nothing about how near the top it stays.
            self._peak = length
            self._steps_since_peak = 0
            self._room_since_peak = 0
        self._steps += 1
        self._lengths += length
        self._steps_since_peak += 1
        self._room_since_peak += self._peak - length

    def overflow(self, capacity: int, lost: int) -> Overflow | None:
        """None if the queue was never half full, so that another run would hardly fill it."""
        if 2 * self._peak < capacity:
            return None
        episode = self._lengths / self._steps
        if lost:
            episode = min(episode, self._room_since_peak / self._steps_since_peak)
        # The frames that first filled the queue came by the same luck as those that it then lost.
        surplus = lost + min(lost, capacity)
        return Overflow(episode, _VARIANCE_PER_LOSS_AND_SIZE * episode * surplus)
