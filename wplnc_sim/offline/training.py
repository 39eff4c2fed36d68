"""Trains a learned detector on a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wplnc_sim.detectors.context_trainer import ContextTrainer
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.detectors.weights import Weights, write_weights
from wplnc_sim.learning.em import UNKNOWN
from wplnc_sim.offline.dataset import Dataset
from wplnc_sim.offline.receivers import DetectorLike, lone_bank, read_detector
from wplnc_sim.receiver.branch import Branch, coherence
from wplnc_sim.receiver.front_end import KnownSymbols
from wplnc_sim.receiver.multipath import ContextBranch
from wplnc_sim.scenario.plan import plan
from wplnc_sim.tools.errors import InputError


class TrainedWeights:
    """What `train` gives. Once it is saved, it serves as a detector's `weights`."""

    def __init__(self, arrays: Weights, losses: Sequence[float]) -> None:
        self.arrays = arrays
        """By name, as the file holds them."""
        self.losses = list(losses)
        """Epoch by epoch, if the detector reports them."""
        self._path: Path | None = None

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Writes a `.npz` file, and returns its path."""
        file = Path(path).expanduser()
        if file.suffix != ".npz":
            file = file.with_name(f"{file.name}.npz")
        if os.path.lexists(file) and not overwrite:
            raise InputError(f"{file} exists; choose another name, or pass overwrite=True")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_weights(file, self.arrays)
        self._path = file.resolve()
        return file

    def __fspath__(self) -> str:
        if self._path is None:
            raise InputError("a scenario loads weights from a file: call weights.save(path) first")
        return str(self._path)

    def __repr__(self) -> str:
        return f"<Weights of {self.arrays['purpose']}>"


def train(detector: DetectorLike, dataset: Dataset) -> TrainedWeights:
    """Trains a learned detector, with all the data set's frames as its training symbols.

    `detector` is a type's name, or its keys as in a scenario: `{"type": "neural", "epochs": 50}`.
    """
    if not isinstance(dataset, Dataset):
        raise InputError("train takes a detector, and then what wplnc_sim.dataset gives")
    spec = read_detector(detector)
    if not isinstance(spec, LearnedSpec):
        raise InputError(f"{spec.type_name!r} does not learn; choose one that does, such as neural")
    if dataset.layout.ofdm is not None:
        raise InputError("under OFDM a detector learns during a run; save its weights with out=")
    bank = lone_bank(dataset.scenario, plan(dataset.scenario), dataset.node, spec)
    try:
        (branch,) = bank.receiver(dataset.senders, spec).branches
    except ValueError as error:
        raise InputError(f"detector: {error}") from None
    _teach(branch, dataset)
    assert branch.learning is not None
    weights = branch.learning.weights()
    if weights is None:
        raise InputError(f"{spec.type_name!r} must define weights and load_weights to be saved")
    return TrainedWeights(weights, branch.learning.first_losses)


def _teach(branch: Branch, dataset: Dataset) -> None:
    layout = dataset.layout
    pairs = np.hstack([dataset.pilot_pairs, dataset.pairs]).astype(int)
    if branch.learner is None:
        # Delays and taps are few, so the latest frame shows them well enough.
        frame = dataset.views[-1, : layout.payload_end]
        by_antenna = frame.reshape(len(frame), -1, dataset.rate).swapaxes(0, 1)
        known = KnownSymbols(branch.detector.alphabet, pairs[-1])
        branch.train(by_antenna.reshape(len(by_antenna), -1), known)
    elif isinstance(branch.learner.trainer, ContextTrainer):
        views = dataset.views if isinstance(branch, ContextBranch) else dataset.by_symbol[..., None]
        guards = ((0, 0), (0, views.shape[1] - pairs.shape[1]))
        pairs = np.pad(pairs, guards, constant_values=UNKNOWN)
        branch.learner.train(views.reshape(pairs.size, -1), pairs.ravel(), coherence(layout))
    else:
        samples = dataset.by_symbol[:, : layout.payload_end]
        branch.learner.train(samples.ravel(), pairs.ravel(), coherence(layout))
