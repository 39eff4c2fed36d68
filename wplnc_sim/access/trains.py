"""How many exchanges one pass through the schedule stands for."""

from bisect import bisect_right
from collections.abc import Iterable


class Trains:
    """At most `longest` exchanges, and never across one of the `breaks`.

    A break is the number of an exchange before which something changes: a flow ends, the warm-up
    does, or the run's time is up. From the last break on, exchanges go one by one.
    """

    def __init__(self, longest: int = 1, breaks: Iterable[int] = ()) -> None:
        self.longest = longest
        self._breaks = sorted(set(breaks))

    def length_at(self, exchange: int) -> int:
        following = bisect_right(self._breaks, exchange)
        if following == len(self._breaks):
            return 1
        return min(self.longest, self._breaks[following] - exchange)
