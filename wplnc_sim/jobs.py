"""What the commands do, as functions.

Sweeps and matplotlib are imported only when there is work for them, so that a run starts sooner.
"""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wplnc_sim.experiment import storage
from wplnc_sim.experiment.expectations import check_paths
from wplnc_sim.experiment.provenance import input_files
from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.simulate import Progress, simulate
from wplnc_sim.experiment.tracing import TraceFile
from wplnc_sim.scenario.loader import ScenarioLike, load
from wplnc_sim.tools.errors import InputError, RunError

if TYPE_CHECKING:
    from wplnc_sim.sweeps.runner import Watcher
    from wplnc_sim.sweeps.table import SweepResult

Place = str | PathLike[str]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run or a sweep. `result` holds what was counted, marked `partial`."""

    def __init__(self, result: Result | SweepResult, spared_earlier: bool = False) -> None:
        super().__init__()
        self.result: Any = result
        self.spared_earlier = spared_earlier
        """Whether a run went unsaved, because its folder holds a whole one."""


def run(
    scenario: ScenarioLike,
    set: Mapping[str, Any] | None = None,
    seed: int | None = None,
    *,
    out: Place | None = None,
    overwrite: bool = False,
    animate: bool = False,
    trace: Place | None = None,
    progress: Progress | None = None,
) -> Result:
    """Simulates a scenario, given as for `load`. With `out`, saves results and a report there.

    A failed expectation raises nothing: see `Result.failures`.
    `progress` is called from time to time, with the share of the run that is done.
    """
    loaded = load(scenario, set, seed)
    check_paths(loaded)
    inputs = input_files(loaded)
    if out is not None:
        storage.claim_folder(Path(out), overwrite, inputs)
    elif animate:
        raise InputError("an animation needs a folder to go into: add --out DIR")
    tracer = TraceFile(Path(trace), loaded.symbol_rate, overwrite, inputs) if trace else None
    is_whole = False
    try:
        sink = tracer.write if tracer else None
        result = simulate(loaded, out is not None, animate, sink, progress)
        is_whole = not result["partial"]
    finally:
        if tracer:
            tracer.close(is_whole)
    if out is not None:
        if not is_whole and storage.holds_whole_result(Path(out)):
            raise Interrupted(result, spared_earlier=True)
        storage.save_result(result, Path(out), overwrite, inputs)
        _draw_new(result, Path(out))
    if not is_whole:
        raise Interrupted(result)
    return result


def sweep(
    scenario: ScenarioLike,
    out: Place,
    set: Mapping[str, Any] | None = None,
    seed: int | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
    watcher: Watcher | None = None,
) -> SweepResult:
    """Runs what is missing of a scenario's sweep in the folder `out`.

    It uses the Dask `scheduler`, or `workers` local processes: by default one a core, and with 0
    this process alone.
    """
    from wplnc_sim.sweeps.cluster import DaskPool
    from wplnc_sim.sweeps.folder import locked_folder
    from wplnc_sim.sweeps.pools import InlinePool, LocalPool, Pool, usable_cores
    from wplnc_sim.sweeps.runner import Sweep, Watcher

    if workers is not None and (workers < 0 or scheduler):
        raise InputError("--workers takes 0 or more, and does not go with --scheduler")

    def open_pool() -> Pool:
        if workers == 0:
            return InlinePool()
        return DaskPool(scheduler) if scheduler else LocalPool(workers or usable_cores())

    job = Sweep(load(scenario, set, seed), watcher or Watcher())
    with locked_folder(Path(out), job.inputs) as folder:
        job.resume(folder, overwrite)
        try:
            result = job.run(folder, open_pool)
        except OSError as error:
            advice = "The runs that were stored are safe, and the same command carries on"
            raise RunError(f"{out}: {error.strerror or error}. {advice}.") from error
        if result.data["partial"]:
            raise Interrupted(result)
        if report:
            _draw_new(result, Path(out))
    return result


def _draw_new(result: Result | SweepResult, folder: Path) -> None:
    from wplnc_sim.report import drawing

    drawing.draw_report(result, drawing.report_folder(folder))


def draw(*folders: Place, out: Place | None = None, overwrite: bool = False) -> list[Path]:
    """Redraws each folder's figures and report from its stored results, and returns the pages.

    Several runs, or several sweeps, are also overlaid: in `out`, or else in the first folder.
    It takes `overwrite` to replace a page in `out`, or one that was edited.
    """
    from wplnc_sim.report import drawing

    paths = [path.parent if path.is_file() else path for path in map(Path, folders)]
    stored = {path.resolve(): _load_stored(path) for path in paths}
    if len({type(each) for each in stored.values()}) != 1:
        raise InputError("runs and sweeps cannot be overlaid; name folders of one kind")
    into = Path(out) if out is not None else paths[0]
    if len(stored) == 1:
        reports = {paths[0].resolve(): drawing.report_folder(into)}
        comparisons = []
    else:
        reports = {path.resolve(): drawing.report_folder(path) for path in paths}
        comparisons = [drawing.comparison_folder(into)]
    if not overwrite:
        for folder in (*reports.values(), *comparisons):
            folder.refuse_if_taken(except_by_own=folder.path.resolve() in stored)
    pages = [drawing.draw_report(stored[path], folder) for path, folder in reports.items()]
    return pages + [drawing.draw_comparison(stored, folder) for folder in comparisons]


def _load_stored(folder: Path) -> Result | SweepResult:
    from wplnc_sim.sweeps.folder import load_sweep

    return load_sweep(folder) if storage.holds_sweep(folder) else storage.load_result(folder)
