"""A memory for the latest frames of each flow."""

from collections import defaultdict, deque
from typing import TypeVar

from wplnc_sim.netcode.packet import FrameId

Value = TypeVar("Value")


class Recent(dict[FrameId, Value]):
    """Keeps a value for each of the last `capacity` frames of each flow that it was given.

    It is read like any dict, but changed only by `put` and `discard`.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._orders: dict[tuple[str, str], deque[FrameId]] = defaultdict(deque)
        """By flow, the oldest first."""

    def put(self, frame: FrameId, value: Value) -> None:
        if frame not in self:
            order = self._orders[frame[:2]]
            order.append(frame)
            if len(order) > self._capacity:
                del self[order.popleft()]
        self[frame] = value

    def discard(self, frame: FrameId) -> None:
        if frame in self:
            del self[frame]
            self._orders[frame[:2]].remove(frame)
