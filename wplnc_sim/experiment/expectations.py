"""A scenario's `expect:`, held against its results."""

from typing import Any

from wplnc_sim.experiment.measure import Measurement
from wplnc_sim.experiment.network import Network
from wplnc_sim.experiment.result import NoSuchPathError, matches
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
        if not any(path.startswith(f"nodes.{name}.") for name in (*scenario.nodes, "*")):
            try:
                _numbers_at(empty, path)
            except NoSuchPathError as error:
                raise scenario.refusal(BadValueError(str(error), "expect", path)) from None


def evaluate(scenario: Scenario, data: dict[str, Any]) -> list[dict[str, Any]]:
    """An entry for each expectation. `failure` is None if it was met."""
    entries = []
    for pattern, bounds in scenario.expect.items():
        limits = {"min": bounds.min, "max": bounds.max}
        try:
            entries += [
                {"path": path, **limits, "value": value, "exists": True}
                | {"failure": _failure(value, bounds.min, bounds.max)}
                for path, value in _numbers_at(data, pattern).items()
            ]
        except NoSuchPathError as error:
            entry = {"path": pattern, **limits, "value": None, "exists": False}
            entries.append(entry | {"failure": f"does not exist: {error}"})
    return entries


def _numbers_at(data: dict[str, Any], pattern: str) -> dict[str, float | None]:
    found = matches(data, pattern)
    for path, value in found.items():
        if not (value is None or isinstance(value, int | float)):
            below = list(value) if isinstance(value, dict) else ["0"] * isinstance(value, list)
            hint = f"; name one of its parts, such as {path}.{below[0]}" if below else ""
            raise NoSuchPathError(f"this is not a number{hint}")
    return found


def _failure(value: float | None, low: float | None, high: float | None) -> str | None:
    if value is None:
        return "is null: it was not measured"
    for side, bound, sign in (("below the min", low, -1), ("above the max", high, 1)):
        if bound is not None and (excess := sign * (value - bound)) > 0:
            times = f" ({value / bound:.3g} times it)" if bound else ""
            return f"is {value:.4g}, {side} of {bound:.4g} by {excess:.3g}{times}"
    return None
