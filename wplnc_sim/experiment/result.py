"""The results of one run."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from wplnc_sim.detectors.weights import Weights
from wplnc_sim.experiment.recording import Recording
from wplnc_sim.stats.intervals import Moments
from wplnc_sim.tools.errors import quoted, suggestion

FORMAT = "wplnc-result"
FORMAT_VERSION = 1


class NoSuchPathError(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


def look_up(data: Any, path: str) -> Any:
    """The value at a dotted path. Names may hold dots themselves."""
    parts = path.split(".")
    done = 0
    while done < len(parts):
        if isinstance(data, list):
            data = {str(index): item for index, item in enumerate(data)}
        keys = data if isinstance(data, dict) else {}
        ends = range(len(parts), done, -1)
        end = next((end for end in ends if ".".join(parts[done:end]) in keys), None)
        if end is None:
            if data is None:
                return None
            place = ".".join(parts[:done]) or "the results"
            missing = parts[done]
            raise NoSuchPathError(f"no {quoted(missing)} in {place}; {suggestion(missing, keys)}")
        data = keys[".".join(parts[done:end])]
        done = end
    return data


class Result(Mapping[str, Any]):
    """The content of `result.json`. Keys may be dotted: `result["relays.R.ser"]`."""

    def __init__(
        self,
        data: dict[str, Any],
        recording: Recording | None = None,
        weights: dict[str, Weights] | None = None,
    ) -> None:
        self.data = data
        self.recording = recording
        self.weights = weights or {}
        self.files: dict[int, bytes] = {}
        """What arrived of each file that was sent, by the flow's index."""

    @property
    def moments(self) -> dict[str, Moments]:
        """By each rate's path: the sums that its interval comes from."""
        return {path: Moments(**sums) for path, sums in self.data["sampling"].items()}

    @property
    def failures(self) -> list[str]:
        """A sentence for each expectation that was not met."""
        return [f"{e['path']} {e['failure']}" for e in self.data["expectations"] if e["failure"]]

    def __getitem__(self, path: str) -> Any:
        return look_up(self.data, path)

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return f"<Result of {self['scenario.name']!r}: {self['total']}>"

    def to_json(self) -> str:
        return json.dumps(self.data, indent=2, allow_nan=False, ensure_ascii=False)
