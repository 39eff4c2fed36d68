"""A discrete-event simulator for wireless physical-layer network coding."""

from wplnc_sim import theory
from wplnc_sim.api import Interrupted, run
from wplnc_sim.detectors.specs import detector
from wplnc_sim.errors import InputError, RunError
from wplnc_sim.experiment.result import Result
from wplnc_sim.experiment.storage import load_result
from wplnc_sim.scenario import Scenario, load
from wplnc_sim.version import __version__

__all__ = [
    "InputError",
    "Interrupted",
    "Result",
    "RunError",
    "Scenario",
    "__version__",
    "detector",
    "load",
    "load_result",
    "run",
    "theory",
]
