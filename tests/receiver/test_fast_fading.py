"""Following the gains within a frame."""

import numpy as np
import pytest
from support import OPTIMUM, counts, turning, two_way

import wplnc_sim
from wplnc_sim.learning.curves import THOROUGH, polynomials, smoothed_step

TRACKED = {"type": "map", "csi": "tracked"}
COMPARE = {"mixture": "mixture", "tracked": TRACKED, "pilots": "map", "optimum": OPTIMUM}
RAYLEIGH = {"type": "rayleigh", "doppler_hz": 50}


def ratios(changes=None, **settings):
    relay = wplnc_sim.run(two_way("neural", COMPARE, **settings), changes)["relays.R"]
    errors = {name: each["symbol_errors"] for name, each in relay["compare"].items()}
    errors["neural"] = relay["symbol_errors"]
    return {name: count / errors["optimum"] for name, count in errors.items()}


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"snr_db": 7, "fading": (None, turning(50)), "frames": 300}, 1.1),
        ({"snr_db": 7, "fading": (None, turning(200)), "frames": 300}, 1.1),
        ({"snr_db": 15, "fading": (RAYLEIGH, RAYLEIGH), "frames": 800}, 1.2),
        ({"snr_db": 12, "fading": (None, turning(200)), "modulation": "qpsk", "frames": 200}, 1.35),
        (
            {
                "snr_db": 7,
                "fading": (turning(-100), turning(200)),
                "frame": {"payload_bits": 8192},
                "frames": 30,
            },
            1.15,
        ),
    ],
)
def test_all_three_come_close_to_the_optimum(settings, most):
    found = ratios(**settings)
    assert max(found["neural"], found["mixture"], found["tracked"]) < most
    assert found["pilots"] > 1.5


def test_a_frequency_offset_is_followed_at_the_ends_too():
    offset = {"type": "frequency_offset", "hz": 400}
    changes = {"nodes.A.receiver": offset, "nodes.R.receiver": offset}
    scenario = two_way(snr_db=60, modulation="qpsk", frames=20)
    assert wplnc_sim.run(scenario, changes | {"csi": "tracked"})["total.bit_errors"] == 0
    assert wplnc_sim.run(scenario, changes)["total.ber"] > 0.1


def test_an_amplified_sum_is_followed():
    scenario = two_way(scheme="analog", snr_db=16, fading=(None, turning(200)), frames=20)
    assert wplnc_sim.run(scenario, {"csi": "tracked"})["total.ber"] < 0.02
    assert wplnc_sim.run(scenario)["total.ber"] > 0.05


def test_relay_and_ends_track_under_maps_that_change():
    scenario = two_way(modulation="qpsk", snr_db=22, fading=(None, turning(20)), frames=30)
    adaptive = {"nodes.R.hnc": "adaptive", "csi": "tracked"}
    assert wplnc_sim.run(scenario, adaptive)["total.ber"] == 0
    faster = adaptive | {"links.1.fading.hz": 400, "links.1.gain": 0.5, "snr_db": 30}
    assert wplnc_sim.run(scenario, faster)["total.ber"] == 0
    assert wplnc_sim.run(scenario, faster | {"csi": "pilots"})["total.ber"] > 0.1


def test_a_code_gets_the_benefit():
    scenario = two_way(snr_db=3, fading=(None, turning(300)), code="convolutional", frames=200)
    assert (
        wplnc_sim.run(scenario, {"csi": "tracked", "nodes.R.detector": "mixture"})["total.fer"]
        < 0.1
    )
    assert wplnc_sim.run(scenario)["total.fer"] > 0.9


@pytest.mark.parametrize("changes", [{}, {"links.0.taps": [0.8, 0.6]}])
def test_tracking_does_not_depend_on_trains(changes, tmp_path):
    scenario = two_way(snr_db=6, csi="tracked", fading=(None, turning(20)), frames=20)
    one_by_one = wplnc_sim.run(scenario, changes, trace=tmp_path / "trace.jsonl")
    assert counts(wplnc_sim.run(scenario, changes)) == counts(one_by_one)


def test_a_curve_gets_only_the_terms_that_the_evidence_pays_for():
    time = np.linspace(0, 1, 500)
    true = np.array([np.full(500, 3j), 2 + time**2 * (1 - 4j)])
    noisy = (true + 0.01 * np.cos(40 * time))[:, None, None]
    bases = polynomials(noisy.shape, THOROUGH.terms)
    move, terms, *_ = smoothed_step(np.zeros_like(noisy), noisy, np.ones((1, 1, 1)), bases)
    assert terms == 1 + 3
    assert move[:, 0, 0] == pytest.approx(true, abs=0.01)
