"""Draws results into a folder: the report of one, or a comparison of several."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wplnc_sim.experiment.output_folder import COMPARISON, REPORT, OutputFolder
from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.storage import REPORT_FILE
from wplnc_sim.report import comparison, run_report, sweep_report
from wplnc_sim.report.file_names import short_names, without_places
from wplnc_sim.sweeps.table import SweepResult

Stored = Result | SweepResult


def report_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, REPORT, [REPORT_FILE])


def comparison_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, COMPARISON, [comparison.COMPARISON_FILE])


def draw_report(stored: Stored, folder: OutputFolder) -> Path:
    shown = _shown(stored)
    with folder.writing() as drafts:
        if isinstance(shown, SweepResult):
            page = sweep_report.write(shown, drafts)
        else:
            page = run_report.write(shown, drafts)
    return folder.path / page.name


def draw_comparison(stored: Mapping[Path, Stored], folder: OutputFolder) -> Path:
    """`stored` holds only runs or only sweeps, by the absolute path of their folders."""
    labels = short_names(map(str, stored))
    shown: dict[str, Any] = {labels.get(str(path), "."): _shown(stored[path]) for path in stored}
    are_sweeps = any(isinstance(each, SweepResult) for each in stored.values())
    write = sweep_report.write_comparison if are_sweeps else comparison.write
    with folder.writing() as drafts:
        page = write(shown, drafts)
    return folder.path / page.name


def _shown(stored: Stored) -> Stored:
    data = without_places(stored.data)
    return SweepResult(data) if isinstance(stored, SweepResult) else Result(data, stored.recording)
