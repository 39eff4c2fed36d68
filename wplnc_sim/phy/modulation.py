"""A constellation as a scenario gives it: by name, as points, or as a file of points."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, WithJsonSchema

from wplnc_sim.errors import BadValueError
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.scalars import read_complex

_MAX_BYTES = 100_000


def write_points(path: Path, points: Sequence[complex], comment: str) -> None:
    lines = [f"# {comment}", *(f"{point.real:.6f}{point.imag:+.6f}j" for point in points)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _read_points(path: Path) -> tuple[complex, ...]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadValueError(f"larger than the limit of {_MAX_BYTES} bytes")
        lines = [line.partition("#")[0] for line in path.read_text("utf-8-sig").splitlines()]
        return tuple(read_complex(line) for line in lines if line.strip())
    except (OSError, ValueError) as error:
        raise BadValueError(f"{path}: {getattr(error, 'strerror', error)}") from None


def _usable(modulation: Any) -> Any:
    """A file's points take its place, so that results hold all that they depend on."""
    if isinstance(modulation, dict):
        if list(modulation) != ["file"]:
            raise BadValueError("expected a name, a list of points, or {file: PATH}")
        modulation = _read_points(modulation["file"])
    constellation(modulation)
    return modulation


Point = Annotated[complex, WithJsonSchema({"type": ["number", "string"]})]
Names = Literal["bpsk", "qpsk", "8psk", "16qam"]
if TYPE_CHECKING:
    # What is left once it is validated.
    Modulation = Names | tuple[complex, ...]
else:
    Modulation = Annotated[Names | dict[str, Path] | tuple[Point, ...], AfterValidator(_usable)]
