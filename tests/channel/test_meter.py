"""Each node's airtime, energy and frames."""

import numpy as np
import pytest
from support import chain, two_way

import wplnc_sim
from wplnc_sim.channel.meter import Meter

SLOT_S = 1056e-6


def one_long_tone(node):
    yield node.send(np.full(100_000, 2.0))


def test_a_two_way_relay_sends_one_frame_for_every_two_that_it_receives():
    scenario = two_way(frames=40)
    scenario["nodes"]["R"]["power_dbm"] = 10
    result = wplnc_sim.run(scenario)
    assert result["nodes.*.radio.frames_sent"] == [40, 40, 40]
    assert result["nodes.*.radio.frames_received"] == [40, 40, 80]
    assert result["nodes.*.radio.airtime_s"] == pytest.approx([40 * SLOT_S] * 3)
    assert result["nodes.*.radio.duty_cycle"] == pytest.approx([0.5] * 3)
    assert result["nodes.R.radio.energy_j"] == pytest.approx(40 * SLOT_S * 0.01)
    assert result.to_pandas("radios")["energy_j"].sum() == pytest.approx(result["sums.energy_j"])


@pytest.mark.parametrize("stop", [{"frames": 60}, {"time_s": 0.1003}])
def test_trains_count_as_single_frames_do(stop, tmp_path):
    scenario = two_way(warm_up_s=0.0215, stop=stop)
    in_trains = wplnc_sim.run(scenario)
    one_by_one = wplnc_sim.run(scenario, trace=tmp_path / "trace.jsonl")
    for name in "ABR":
        assert in_trains[f"nodes.{name}.radio"] == one_by_one[f"nodes.{name}.radio"]
    # Ten exchanges and a part of A's next frame lie in the warm-up.
    exchanges = np.ceil(in_trains["duration_s"] / (2 * SLOT_S) - 1e-9)
    assert in_trains["nodes.A.radio.frames_sent"] == exchanges - 11
    ends_and_relay = in_trains["nodes.A.radio.duty_cycle"] + in_trains["nodes.R.radio.duty_cycle"]
    assert ends_and_relay == pytest.approx(1)


def test_a_bystander_pays_for_the_counted_time_in_which_it_is_up():
    wplnc_sim.behaviour("one_long_tone")(one_long_tone)
    scenario = two_way(warm_up_s=0.01, stop={"time_s": 0.05})
    outages = [{"at_s": 0.02, "until_s": 0.03}]
    scenario["nodes"]["J"] = {"behaviour": "one_long_tone", "outages": outages}
    scenario["links"].append({"from": "J", "to": "R", "snr_db": -20})
    result = wplnc_sim.run(scenario)
    assert result["nodes.J.radio"] == pytest.approx(
        {
            "airtime_s": 0.03,
            "energy_j": 0.03 * 4e-3,
            "duty_cycle": 0.75,
            "frames_sent": 0,
            "frames_received": 0,
        }
    )
    assert result["sums.airtime_s"] == pytest.approx(sum(result["nodes.*.radio.airtime_s"][:3]))


def test_a_node_that_is_down_neither_sends_nor_receives():
    scenario = chain(1, frames=10)
    scenario["nodes"]["A"] = {"behaviour": "source", "outages": [{"at_s": 5 * 128e-6}]}
    radio = wplnc_sim.run(scenario)["nodes.A.radio"]
    assert (radio["frames_sent"], radio["frames_received"]) == (5, 5)


def test_outages_that_overlap_count_once():
    meter = Meter(0)
    meter.outages = [(30, 60), (10, 40), (35, 38), (90, 200)]
    assert [meter.time_up(0, 100), meter.time_up(15, 55), meter.time_up(50, 70)] == [40, 0, 10]


def test_a_sweep_adds_radios_up_and_can_expect_them(tmp_path):
    scenario = two_way(frames=5, sweep={"snr_db": [20]})
    scenario["expect"] = {"nodes.R.radio.duty_cycle": {"max": 0.4}}
    scenario["until"] = {"max_frames": 40}
    sweep = wplnc_sim.sweep(scenario, tmp_path, workers=0, report=False)
    (row,) = sweep.rows
    assert row["runs"] > 1
    assert row["nodes.R.radio.frames_received"] == row["frames"]
    assert row["nodes.R.radio.airtime_s"] == pytest.approx(row["frames"] / 2 * SLOT_S)
    (failure,) = sweep.failures
    assert "is 0.5, above the max" in failure
