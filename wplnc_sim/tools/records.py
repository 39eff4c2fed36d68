"""Builds the named tuples that every frame needs a dozen of."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])


def maker(record: type[Record]) -> Callable[[tuple[Any, ...]], Record]:
    """Takes all the fields as one tuple, and skips the constructor's Python call."""
    return partial(tuple.__new__, record)
