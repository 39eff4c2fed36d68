"""The topologies that come with the package."""

from pathlib import Path


def shipped_topologies() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel holds them inside the package, and a checkout beside it.
    folder = package / "topologies"
    folder = folder if folder.is_dir() else package.parent / "topologies"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
