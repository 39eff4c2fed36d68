"""What a sweep keeps of each run: counts that add up."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from wplnc_sim.experiment.frame_fields import Sums
from wplnc_sim.experiment.result import Result
from wplnc_sim.stats.intervals import Moments
from wplnc_sim.tools.errors import RunError


class Counts(NamedTuple):
    chunks: int
    sums: Sums
    rates: dict[str, Moments]
    """`total.ber`, `total.fer` and every detector's `ser`."""

    @classmethod
    def none(cls) -> "Counts":
        return cls(0, {}, {"total.ber": Moments(), "total.fer": Moments()})

    @classmethod
    def of(cls, result: Result) -> "Counts":
        if result["partial"]:
            raise RunError("a worker was interrupted")
        rates = {
            path: moments
            for path, moments in result.moments.items()
            if path.startswith("total.") or path.endswith((".ser", ".decoded.fer"))
        }
        known = {"eb_n0_db": result["eb_n0_db"]} if result["eb_n0_db"] is not None else {}
        return cls(1, result["sums"] | known, rates)

    @classmethod
    def from_json(cls, stored: Any) -> "Counts":
        """Raises ValueError unless `stored` is all that one chunk gives."""
        match stored:
            case [1, dict(sums), {"total.ber": _, "total.fer": _} as rates]:
                if _are_numbers(sums.values()) and all(map(_are_moments, rates.values())):
                    return cls(1, sums, {path: Moments(*each) for path, each in rates.items()})
        raise ValueError("not the counts of a chunk")

    def merge(self, other: "Counts") -> "Counts":
        rates = {path: self.rates.get(path, Moments()).merge(x) for path, x in other.rates.items()}
        sums = {name: self.sums.get(name, 0) + value for name, value in other.sums.items()}
        return Counts(self.chunks + other.chunks, sums, rates)


def _are_numbers(values: Iterable[Any]) -> bool:
    return all(isinstance(value, int | float) and math.isfinite(value) for value in values)


def _are_moments(stored: Any) -> bool:
    return isinstance(stored, list) and len(stored) == len(Moments._fields) and _are_numbers(stored)
