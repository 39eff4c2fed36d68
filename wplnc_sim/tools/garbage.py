"""Spares a large network from being searched for garbage again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 100_000
_NEW_OBJECTS_PER_COLLECTION = 50_000


@contextmanager
def collected_seldom() -> Iterator[None]:
    """By default a large network's frames outlive several searches, and so set off full ones."""
    thresholds = gc.get_threshold()
    # At 0, somebody has switched collection off.
    if 0 < thresholds[0] < _NEW_OBJECTS_PER_COLLECTION:
        gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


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
