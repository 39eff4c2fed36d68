"""Writes what a node heard as a SigMF recording, in memory that does not grow with the run."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sigmf import SigMFFile

from wplnc_sim.experiment.output_folder import scratch_folder
from wplnc_sim.experiment.provenance import named_files, with_texts_replaced
from wplnc_sim.experiment.storage import SIGMF_DATA, SIGMF_META
from wplnc_sim.experiment.tap import Heard
from wplnc_sim.offline.metadata import DATATYPE, EXTENSION, Annotation, Origin
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.plan import Plan
from wplnc_sim.version import __version__

_LOCK = "in-use"
_log = logging.getLogger(__name__)


@contextmanager
def recording(
    folder: Path, scenario: Scenario, plan: Plan, nodes: Sequence[str]
) -> Iterator["Recordings"]:
    """It first clears away the samples of any run into this folder that was killed."""
    for lock in folder.glob(f".wplnc-recording-*/{_LOCK}"):
        with suppress(Timeout):
            FileLock(lock).acquire(timeout=0).lock.release()
            shutil.rmtree(lock.parent, ignore_errors=True)
    with (
        scratch_folder(folder, "recording") as scratch,
        FileLock(scratch / _LOCK),
        closing(Recordings(scratch, scenario, plan, nodes)) as recordings,
    ):
        yield recordings


class Recordings:
    """Those of one run. Their files wait in `scratch`, and are named by number, never by node."""

    def __init__(self, scratch: Path, scenario: Scenario, plan: Plan, nodes: Sequence[str]) -> None:
        self._writers = {
            node: _Writer(scratch / f"samples{f'_{k + 1}' if k else ''}", scenario, plan, node)
            for k, node in enumerate(nodes)
        }
        self.sinks = {node: writer.write for node, writer in self._writers.items()}

    def finish(self, folder: Path) -> dict[str, Path]:
        """By node, the path of each pair of files, less a suffix. They are bound for `folder`."""
        stems = {}
        for node, writer in self._writers.items():
            if writer.samples_written:
                stems[node] = writer.finish(folder)
            else:
                _log.warning(f"{node!r} detected no frames, so there is no recording of it.")
        return stems

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()


class _Writer:
    """Frames lie back to back."""

    def __init__(self, stem: Path, scenario: Scenario, plan: Plan, node: str) -> None:
        self._stem = stem
        self._scenario = scenario
        self._layout = plan.frame_format
        self._node = node
        self._sample_rate = scenario.symbol_rate * plan.air.samples_per_symbol[node]
        self._data = stem.with_suffix(SIGMF_DATA).open("wb")
        # The sigmf package would keep the annotations in memory, so they wait in a file.
        self._annotations = stem.with_suffix(".annotations").open("w+", encoding="utf-8")
        self.samples_written = 0

    def write(self, heard: Heard) -> None:
        annotation = Annotation.of(heard, self.samples_written, self._layout)
        self._annotations.write(",\n" if self.samples_written else "\n")
        self._annotations.write(annotation.model_dump_json(by_alias=True, exclude_defaults=True))
        # SigMF interleaves its channels, which are the antennas.
        self._data.write(heard.samples.T.astype("<c8").tobytes())
        self.samples_written += heard.samples.shape[1]

    def close(self) -> None:
        self._data.close()
        self._annotations.close()

    def finish(self, folder: Path) -> Path:
        self._data.close()
        recording = SigMFFile(data_file=self._data.name, global_info=self._global_fields(folder))
        recording.add_capture(0)
        metadata = recording.ordered_metadata()
        self._annotations.seek(0)
        with self._stem.with_suffix(SIGMF_META).open("w", encoding="utf-8") as file:
            file.write(f'{{"global": {json.dumps(metadata["global"], indent=1)},\n')
            file.write(f'"captures": {json.dumps(metadata["captures"])},\n"annotations": [')
            shutil.copyfileobj(self._annotations, file)
            file.write("\n]}\n")
        return self._stem

    def _global_fields(self, folder: Path) -> dict[str, object]:
        scenario = self._scenario
        # A recording gets passed around, so it does not tell where on a disk it was made.
        relative = {str(path): _seen_from(folder, path) for path in named_files(scenario)}
        described = with_texts_replaced(scenario.to_dict(), relative)
        origin = Origin.model_construct(
            node=self._node, scenario=described, files=list(relative.values())
        )
        return {
            "core:datatype": DATATYPE,
            "core:sample_rate": self._sample_rate,
            "core:num_channels": scenario.nodes[self._node].antennas,
            "core:description": f"What {self._node} heard, frame after frame: {scenario.name}",
            "core:recorder": f"wplnc-sim {__version__}",
            "core:extensions": [EXTENSION],
            **origin.model_dump(by_alias=True),
        }


def _seen_from(folder: Path, path: Path) -> str:
    # Windows has no relative path to another drive.
    with suppress(ValueError):
        return f"./{Path(os.path.relpath(path, folder.resolve())).as_posix()}"
    return path.name
