"""What can be worked out from some XORs of a few frames.

An XOR is a *mask*, with a bit for each frame in it. A *span* is the set of all the XORs that follow
from some others, as a number that has the bit of each such mask set.

>>> span = widened(widened(NOTHING, 0b011), 0b110)
>>> holds(span, 0b101), holds(span, 0b001)
(True, False)
"""

from collections.abc import Iterable
from functools import lru_cache, reduce

NOTHING = 1
"""It holds only the XOR of no frames."""


def holds(span: int, mask: int) -> bool:
    return bool(span >> mask & 1)


@lru_cache(maxsize=4096)
def widened(span: int, mask: int) -> int:
    """What follows once that XOR is known too."""
    members = [each for each in range(span.bit_length()) if holds(span, each)]
    return span | sum(1 << (each ^ mask) for each in members)


def span_of(masks: Iterable[int]) -> int:
    return reduce(widened, masks, NOTHING)


def everything(frames: int) -> int:
    return (1 << (1 << frames)) - 1
