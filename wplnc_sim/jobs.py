"""What the commands do, as functions. matplotlib is imported only when there is drawing to do."""

from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from wplnc_sim.errors import InputError, RunError
from wplnc_sim.experiment.expectations import check_paths
from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.simulate import Progress, simulate
from wplnc_sim.experiment.storage import (
    SWEEP_FILE,
    claim_folder,
    load_result,
    make_folder,
    save_result,
)
from wplnc_sim.experiment.tracing import trace_file
from wplnc_sim.scenario.loader import ScenarioLike, load
from wplnc_sim.sweeps.folder import load_sweep, locked_folder
from wplnc_sim.sweeps.pools import DaskPool, InlinePool, LocalPool, Pool, usable_cores
from wplnc_sim.sweeps.runner import Sweep, Watcher
from wplnc_sim.sweeps.table import SweepResult

Place = str | PathLike[str]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run or a sweep. `result` holds what was counted, marked `partial`."""

    def __init__(self, result: Result | SweepResult) -> None:
        super().__init__()
        self.result: Any = result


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
    `progress` is called after each exchange with the share of the run that is done.
    """
    loaded = load(scenario, set, seed)
    check_paths(loaded)
    if out is not None:
        claim_folder(Path(out), overwrite)
    elif animate:
        raise InputError("an animation needs a folder to go into: add --out DIR")
    tracing = trace_file(Path(trace), loaded.symbol_rate, overwrite) if trace else nullcontext()
    with tracing as sink:
        result = simulate(loaded, out is not None, animate, sink, progress)
    if out is not None:
        save_result(result, Path(out), overwrite)
        draw(out)
    if result["partial"]:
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
    if workers is not None and (workers < 0 or scheduler):
        raise InputError("--workers takes 0 or more, and does not go with --scheduler")

    def open_pool() -> Pool:
        if workers == 0:
            return InlinePool()
        return DaskPool(scheduler) if scheduler else LocalPool(workers or usable_cores())

    job = Sweep(load(scenario, set, seed), watcher or Watcher())
    with locked_folder(Path(out)) as folder:
        job.resume(folder, Path(out), overwrite)
        try:
            result = job.run(folder, open_pool)
        except OSError as error:
            advice = "The runs that were stored are safe, and the same command carries on"
            raise RunError(f"{out}: {error.strerror or error}. {advice}.") from error
        if result.data["partial"]:
            raise Interrupted(result)
        if report:
            draw(out)
    return result


def draw(*folders: Place, out: Place | None = None) -> list[Path]:
    """Redraws each folder's figures and report from its stored results, and returns the pages.

    Several runs, or several sweeps, are also overlaid: in `out`, or else in the first folder.
    """
    from wplnc_sim.report import comparison, run_report, sweep_report

    paths = [path.parent if path.is_file() else path for path in map(Path, folders)]
    are_sweeps = [(path / SWEEP_FILE).exists() for path in paths]
    stored: dict[str, Any] = {
        str(path): load_sweep(path) if is_sweep else load_result(path)
        for path, is_sweep in zip(paths, are_sweeps, strict=True)
    }
    if any(are_sweeps) != all(are_sweeps):
        raise InputError("runs and sweeps cannot be overlaid; name folders of one kind")
    write = sweep_report.write if are_sweeps[0] else run_report.write
    into = Path(out) if out is not None else paths[0]
    make_folder(into)
    if len(stored) == 1:
        return [write(stored[str(paths[0])], into)]
    overlay = sweep_report.write_comparison if are_sweeps[0] else comparison.write
    return [*(write(each, Path(path)) for path, each in stored.items()), overlay(stored, into)]
