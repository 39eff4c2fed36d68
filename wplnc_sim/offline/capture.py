"""Opens a file of complex samples: SigMF, or the raw 32-bit floats that GNU Radio writes."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import sigmf
from sigmf.error import SigMFError

from wplnc_sim.experiment.storage import SIGMF_DATA, SIGMF_META
from wplnc_sim.offline.metadata import DATATYPE
from wplnc_sim.tools.arrays import Samples
from wplnc_sim.tools.errors import InputError

_RAW = np.dtype("<c8")


@dataclass
class Capture:
    path: Path
    count: int
    """Of the samples at each antenna."""
    read_rows: Callable[[int, int], Any]
    fields: dict[str, Any] = field(default_factory=dict)
    """SigMF's global ones."""
    annotations: list[dict[str, Any]] = field(default_factory=list)

    @property
    def is_raw(self) -> bool:
        return not self.fields

    @property
    def antennas(self) -> int:
        return int(self.fields.get("core:num_channels", 1))

    @property
    def is_as_recorded(self) -> bool:
        """Whoever changes the samples has to remove their checksum."""
        return self.fields.get("core:datatype") == DATATYPE and "core:sha512" in self.fields

    def read(self, first: int, count: int) -> Samples:
        """(antennas, count)."""
        rows = np.asarray(self.read_rows(first, count), np.complex64).reshape(count, -1)
        if not np.isfinite(rows).all():
            hint = "; a raw file must hold 32-bit floats, I then Q" if self.is_raw else ""
            raise self.refusal(f"holds NaN or infinity after sample {first:,}{hint}")
        return np.ascontiguousarray(rows.T)

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")


def open_capture(path: Path) -> Capture:
    if path.is_dir():
        found = ", ".join(sorted(each.name for each in path.glob(f"*{SIGMF_META}")))
        hint = f", such as {found}" if found else "; wplnc run --record NODE writes one"
        raise InputError(f"{path}: this is a folder; name a recording{hint}")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    is_lone_data = path.suffix == SIGMF_DATA and not path.with_suffix(SIGMF_META).is_file()
    if is_lone_data:
        raise InputError(f"{path}: its {SIGMF_META} is missing, which says what the samples are")
    is_sigmf = any(suffix.startswith(".sigmf") for suffix in path.suffixes[-2:])
    return _open_sigmf(path) if is_sigmf else _open_raw(path)


def _open_raw(path: Path) -> Capture:
    count, left_over = divmod(path.stat().st_size, _RAW.itemsize)
    if left_over or not count:
        raise InputError(
            f"{path}: is cut off within a sample, or is no raw file of complex 32-bit floats"
            if left_over
            else f"{path}: the file is empty"
        )

    def read(first: int, count: int) -> Any:
        return np.fromfile(path, _RAW, count, offset=first * _RAW.itemsize)

    return Capture(path, count, read)


def _open_sigmf(path: Path) -> Capture:
    data = path.with_suffix(SIGMF_DATA)
    if data.is_file() and not data.stat().st_size:
        raise InputError(f"{path}: is cut off: {data.name} is empty")
    try:
        # It warns of data that is cut off, which gets a message of its own below.
        with warnings.catch_warnings(action="ignore"):
            recording = sigmf.fromfile(path, skip_checksum=True)
            fields = dict(recording.get_global_info())
            annotations = recording.get_annotations()
            ends = [
                each["core:sample_start"] + each.get("core:sample_count", 0) for each in annotations
            ]
    except (SigMFError, ValueError, KeyError, TypeError, AttributeError, OSError) as error:
        raise InputError(f"{path}: is cut off, damaged or not SigMF ({error})") from None
    capture = Capture(path, recording.sample_count, recording.read_samples, fields, annotations)
    if recording.data_file is None and recording.data_buffer is None:
        raise capture.refusal(f"its samples are missing; they belong in {data.name} beside it")
    if not recording.is_complex_data:
        raise capture.refusal(f"holds real samples ({fields['core:datatype']}), not I and Q")
    if max(ends, default=0) > capture.count:
        raise capture.refusal(
            f"is cut off: its annotations cover {max(ends):,} samples, and its data ends after "
            f"{capture.count:,}"
        )
    if "core:sha512" in fields:
        try:
            recording.calculate_hash()
        except SigMFError:
            raise capture.refusal(
                "its samples are not those that its metadata was written for; if you changed them "
                "on purpose, remove core:sha512"
            ) from None
    return capture
