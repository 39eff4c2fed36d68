"""What the commands do, as functions. matplotlib is imported only when there is drawing to do."""

from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from wplnc_sim.errors import InputError
from wplnc_sim.experiment.expectations import check_paths
from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.simulate import Progress, simulate
from wplnc_sim.experiment.storage import claim_folder, load_result, save_result
from wplnc_sim.experiment.tracing import trace_file
from wplnc_sim.scenario.loader import ScenarioLike, load

Place = str | PathLike[str]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` holds what was counted, marked `partial`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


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


def draw(*folders: Place, out: Place | None = None) -> list[Path]:
    """Redraws each folder's figures and report from its stored results, and returns the pages.

    Several folders are also overlaid, in `out` or else in the first of them.
    """
    from wplnc_sim.report import comparison, run_report

    paths = [Path(folder) for folder in folders]
    paths = [path.parent if path.is_file() else path for path in paths]
    results = [load_result(path) for path in paths]
    into = Path(out) if out is not None else paths[0]
    into.mkdir(parents=True, exist_ok=True)
    if len(paths) == 1:
        return [run_report.write(results[0], into)]
    pages = [run_report.write(result, path) for result, path in zip(results, paths, strict=True)]
    return [*pages, comparison.write(dict(zip(map(str, paths), results, strict=True)), into)]
