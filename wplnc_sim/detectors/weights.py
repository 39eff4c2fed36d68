"""What a detector has learned, as a NumPy archive of plain arrays."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wplnc_sim.tools.arrays import Array
from wplnc_sim.tools.errors import BadValueError

FORMAT = "wplnc-weights"
FORMAT_VERSION = 1
MAX_BYTES = 2**28

Weights = dict[str, Array]


def prefixed(prefix: str, arrays: Weights) -> Weights:
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def section(prefix: str, arrays: Weights) -> Weights:
    start = f"{prefix}."
    return {name.removeprefix(start): x for name, x in arrays.items() if name.startswith(start)}


def write_weights(path: Path, weights: Weights) -> None:
    arrays: dict[str, Any] = {"format": FORMAT, "version": FORMAT_VERSION, **weights}
    np.savez(path, allow_pickle=False, **arrays)


def read_weights(path: Path) -> Weights:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"larger than the limit of {MAX_BYTES} bytes")
        with np.load(path, allow_pickle=False) as stored:
            weights = dict(stored)
        if str(weights.get("format")) != FORMAT:
            raise ValueError("not written by wplnc run --out")
        if int(weights["version"]) > FORMAT_VERSION:
            raise ValueError("written by a newer wplnc-sim")
    except OSError as error:
        raise BadValueError(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, MemoryError, zipfile.BadZipFile) as error:
        raise BadValueError(f"{path} is not usable as weights: {error}") from None
    return weights


def purpose(detector: str, sizes: Sequence[int]) -> str:
    """What weights are for: a type of detector, and the size of each sender's constellation."""
    return f"a {detector} detector of {' and '.join(map(str, sizes))} points"


def senders_of(path: Path) -> int:
    """How many senders at once the stored weights are for."""
    stated = str(read_weights(path).get("purpose"))
    return stated.rpartition(" detector of ")[2].count(" and ") + 1
