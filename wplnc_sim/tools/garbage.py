"""Spares the building of something large from being searched for garbage as it grows."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 100_000


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """Python would search all objects again whenever their number has grown by a quarter."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        new_objects, _, _ = gc.get_count()
        gc.enable()
        # What this replaces, such as the network of the run before, must still be freed.
        if new_objects > _MANY_OBJECTS:
            gc.collect()
