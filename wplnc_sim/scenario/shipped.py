"""The topologies that come with the package."""

from pathlib import Path


def shipped_topologies() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel holds them inside the package, and a checkout beside it.
    folder = package / "topologies"
    folder = folder if folder.is_dir() else package.parent / "topologies"
    paths = [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("*/*.yaml"))]
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
