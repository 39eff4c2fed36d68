"""The kernels' cache, the compile lock, and running without the compiler."""

import importlib
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from filelock import FileLock
from support import ROOT, two_way

import wplnc_sim
from wplnc_sim.tools.jit import turns

CALLEE = """
import numpy as np
from wplnc_sim.tools.jit import inlined
from toy_constants import OFFSET
import toy_constants

TABLE = np.zeros(2000)
TABLE[1000] = 100

@inlined
def inner(x):
    return 2 * x + OFFSET + TABLE[1000] + toy_constants.PAIR[1]
"""
CALLER = """
from wplnc_sim.tools.jit import kernel
from toy_callee import inner

@kernel
def middle(x):
    return inner(x)

@kernel
def outer(x):
    return middle(x)
"""
FILES = {
    "toy_constants": "OFFSET = 10\nPAIR = (0, 1000)\nUNUSED = 1\n",
    "toy_callee": CALLEE,
    "toy_caller": CALLER,
}


class Toy:
    """Three modules on disk, which are imported afresh for each call."""

    def __init__(self, folder):
        self.folder = folder
        for name, text in FILES.items():
            (folder / f"{name}.py").write_text(text)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def load(self):
        for name in FILES:
            sys.modules.pop(name, None)
        return importlib.import_module("toy_caller")

    def call(self):
        """The value, and whether it had to be compiled."""
        outer = self.load().outer
        return outer(1), bool(outer.compiled.stats.cache_misses)

    def cached_files(self):
        return sorted(self.folder.rglob("*.nbc"))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    # A lock of this test's own, in that folder.
    own_turns = turns._Turns()
    monkeypatch.setattr(turns, "_turns_of", lambda _: own_turns)
    toy = Toy(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return toy


@pytest.mark.parametrize(
    ("module", "old", "new", "value"),
    [
        ("toy_callee", "2 * x", "3 * x", 1113),
        ("toy_callee", "= 100", "= 200", 1212),
        ("toy_constants", "OFFSET = 10", "OFFSET = 20", 1122),
        ("toy_constants", "1000", "2000", 2112),
    ],
)
def test_a_change_to_anything_that_a_kernel_uses_takes_effect(toy, module, old, new, value):
    assert toy.call() == (1112, True)
    toy.edit(module, old, new)
    assert toy.call() == (value, True)
    assert len(toy.cached_files()) == 1


def test_other_edits_cost_no_compiling(toy):
    toy.call()
    toy.edit("toy_constants", "UNUSED = 1", "UNUSED = 2")
    toy.edit("toy_callee", "@inlined", "# Every line moves down.\n@inlined")
    assert toy.call() == (1112, False)


def test_a_file_that_changes_after_its_import_does_not_poison_the_cache(toy):
    running = toy.load()
    toy.edit("toy_callee", "2 * x", "3 * x")
    assert running.outer(1) == 1112
    assert toy.call() == (1113, True)


def test_a_renamed_kernel_leaves_no_file_behind(toy):
    toy.load().middle(1)
    assert [path for path in toy.cached_files() if "middle" in path.name] != []
    toy.edit("toy_caller", "middle", "between")
    toy.call()
    assert [path for path in toy.cached_files() if "middle" in path.name] == []


def test_a_kernel_may_call_one_that_came_from_the_cache(toy):
    toy.load().middle(1)
    caller = toy.load()
    assert (caller.middle(1), caller.outer(1)) == (1112, 1112)
    assert not caller.middle.compiled.stats.cache_misses


def test_a_cut_off_file_is_compiled_again(toy):
    toy.call()
    for path in toy.cached_files():
        path.write_bytes(path.read_bytes()[:100])
    assert toy.call() == (1112, True)
    assert toy.call() == (1112, False)


@contextmanager
def another_compiling(toy):
    (folder,) = (toy.folder / "cache").glob("jit_*")
    with FileLock(folder / "compiling.lock"):
        yield


def test_only_a_run_that_must_compile_waits_and_it_says_so(toy, monkeypatch, capsys):
    monkeypatch.setattr(turns, "_SILENT_WAIT_S", 0)
    monkeypatch.setattr(turns, "_LONGEST_WAIT_S", 0)
    toy.call()
    with another_compiling(toy):
        assert toy.call() == (1112, False)
        assert capsys.readouterr().err == ""
        toy.edit("toy_callee", "2 * x", "3 * x")
        assert toy.call() == (1113, True)
    assert capsys.readouterr().err.count("Waiting for another process") == 1


SHORT = {"payload_bits": 61, "pilots": 8}
UNCOMPILED = {
    "bpsk": two_way(snr_db=0, frames=2, frame=SHORT),
    "8psk": two_way(snr_db=5, frames=2, frame=SHORT, modulation="8psk"),
    "many errors and padding": two_way(
        snr_db=-9, frames=1, frame={"payload_bits": 801}, modulation="qpsk"
    ),
    "256 states": two_way(
        snr_db=-7,
        frames=1,
        frame=SHORT,
        scheme="routing",
        code={"type": "convolutional", "generators": ["561", "753"]},
    ),
    "neural": two_way(
        {"type": "neural", "epochs": 6}, snr_db=0, frames=1, frame=SHORT, training_symbols=128
    ),
    "mixture": two_way("mixture", snr_db=0, frames=2, frame=SHORT, training_symbols=64),
}
COUNT_ERRORS = """
import json, sys, wplnc_sim
results = {name: wplnc_sim.run(scenario) for name, scenario in json.load(sys.stdin).items()}
print(json.dumps({name: result["total.bit_errors"] for name, result in results.items()}))
"""


def test_plain_python_counts_what_the_machine_code_counts():
    plain = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", COUNT_ERRORS],
        input=json.dumps(UNCOMPILED),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    compiled = {name: wplnc_sim.run(each)["total.bit_errors"] for name, each in UNCOMPILED.items()}
    assert min(compiled.values()) > 10
    # Rounding differs, and may move a sample across a border.
    assert json.loads(plain.stdout) == pytest.approx(compiled, abs=2)
