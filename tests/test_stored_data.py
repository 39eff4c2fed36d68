"""Files as version 1 of each format stored them. They must open in every later release."""

import shutil

import pytest
from support import ROOT

import wplnc_sim

STORED = ROOT / "tests/data/format_1"


@pytest.mark.usefixtures("unsaved_figures")
@pytest.mark.parametrize("name", ["run", "sweep"])
def test_results_are_redrawn_and_their_scenarios_load(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path / name)
    (page,) = wplnc_sim.draw(tmp_path / name)
    assert "Stored at format version 1" in page.read_text("utf-8")
    assert wplnc_sim.load(STORED / name / "scenario.yaml").frame.payload_bits == 64


def test_counts_are_read_whole():
    result = wplnc_sim.load_result(STORED / "run")
    assert result.moments["total.ber"].trials == result["total.bits"] == 2 * 12 * 64
    assert [row["frames"] for row in wplnc_sim.load_sweep(STORED / "sweep").rows] == [24, 24]


@pytest.mark.parametrize(
    ("kind", "file"), [("neural", "weights.npz"), ("mixture", "weights_2.npz")]
)
def test_weights_still_detect(kind, file):
    detector = {"type": kind, "weights": STORED / "run" / file, "retrain": "never"}
    changes = {"nodes.R.detector": detector, "stop.frames": 200}
    # The optimum errs at 0.012 here.
    assert wplnc_sim.run(STORED / "run/scenario.yaml", changes)["relays.R.ser"] < 0.018
