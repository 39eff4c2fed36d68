"""What the commands do, as functions."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.simulate import Progress, simulate
from wplnc_sim.experiment.storage import claim_folder, save_result
from wplnc_sim.scenario.loader import ScenarioLike, load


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
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Simulates a scenario, given as for `load`. With `out`, saves results and figures there.

    `progress` is called after each exchange with the share of the run that is done.
    """
    loaded = load(scenario, set, seed)
    if out is not None:
        claim_folder(Path(out), overwrite)
    result = simulate(loaded, record=out is not None, progress=progress)
    if out is not None:
        from wplnc_sim.report.figures import write_figures

        save_result(result, Path(out), overwrite)
        write_figures(result, Path(out))
    if result["partial"]:
        raise Interrupted(result)
    return result
