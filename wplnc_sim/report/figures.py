"""Which figures a run gets, and their files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from wplnc_sim.experiment.result import Result
from wplnc_sim.report.regions import regions_figure
from wplnc_sim.report.series import series_figure
from wplnc_sim.report.style import house_style


class Drawn(NamedTuple):
    stem: str
    """The file's name, which never holds a user's text."""
    caption: str
    figure: Figure


def run_figures(result: Result) -> Iterator[Drawn]:
    if result.recording is None:
        return
    series = result.recording.series
    relays = [name for name, fields in result["relays"].items() if fields["symbols"]]
    if not relays:
        yield Drawn("series", "Error rate over time", series_figure(result, series, None))
    for index, relay in enumerate(relays):
        suffix = f"_{index + 1}" if index else ""
        caption = f"Error rate and fading over time at {relay}"
        yield Drawn(f"series{suffix}", caption, series_figure(result, series, relay))
        if snapshots := [each for each in result.recording.snapshots if each.relay == relay]:
            caption = f"Decision regions at {relay}"
            yield Drawn(f"regions{suffix}", caption, regions_figure(snapshots))


def write_figures(result: Result, folder: Path) -> None:
    with house_style():
        for stem, _, figure in run_figures(result):
            figure.savefig(folder / f"{stem}.png")
