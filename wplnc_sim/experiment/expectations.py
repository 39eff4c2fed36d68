"""A scenario's `expect:`, held against its results."""

from typing import Any

from wplnc_sim.experiment.measure import Measurement
from wplnc_sim.experiment.network import Network
from wplnc_sim.experiment.result import NoSuchPathError, look_up
from wplnc_sim.scenario import Scenario
from wplnc_sim.tools.errors import BadValueError


def check_paths(scenario: Scenario) -> None:
    """Refuses a misspelt path before any time is spent."""
    if not scenario.expect:
        return
    empty = Measurement(Network(scenario), symbols=1).fields()
    empty |= {"seed": scenario.seed, "scenario": scenario.to_dict()}
    for path in scenario.expect:
        # What behaviours record is known only afterwards.
        if not any(path.startswith(f"nodes.{name}.") for name in scenario.nodes):
            try:
                _number_at(empty, path)
            except NoSuchPathError as error:
                raise scenario.refusal(BadValueError(str(error), "expect", path)) from None


def evaluate(scenario: Scenario, data: dict[str, Any]) -> list[dict[str, Any]]:
    """An entry for each expectation. `failure` is None if it was met."""
    entries = []
    for path, bounds in scenario.expect.items():
        try:
            value = _number_at(data, path)
            exists = True
            failure = _failure(value, bounds.min, bounds.max)
        except NoSuchPathError as error:
            value = None
            exists = False
            failure = f"does not exist: {error}"
        entry = {"path": path, "min": bounds.min, "max": bounds.max, "value": value}
        entries.append(entry | {"exists": exists, "failure": failure})
    return entries


def _number_at(data: dict[str, Any], path: str) -> float | None:
    value = look_up(data, path)
    if value is None or isinstance(value, int | float):
        return value
    below = list(value) if isinstance(value, dict) else ["0"] if isinstance(value, list) else []
    hint = f"; name one of its parts, such as {path}.{below[0]}" if below else ""
    raise NoSuchPathError(f"this is not a number{hint}")


def _failure(value: float | None, low: float | None, high: float | None) -> str | None:
    if value is None:
        return "is null: it was not measured"
    for side, bound, sign in (("below the min", low, -1), ("above the max", high, 1)):
        if bound is not None and (excess := sign * (value - bound)) > 0:
            times = f" ({value / bound:.3g} times it)" if bound else ""
            return f"is {value:.4g}, {side} of {bound:.4g} by {excess:.3g}{times}"
    return None
