"""Acknowledgements in trains must give just what they give when each goes on the air."""

import pytest
import random_scenarios
from hypothesis import given, settings
from hypothesis import strategies as st
from support import chain, two_way

import wplnc_sim
from wplnc_sim.link.acknowledgements import Acknowledgements
from wplnc_sim.simulation import ack_trains, trains
from wplnc_sim.simulation.network import Network

# Frames are hardly longer than their acknowledgements, so that many of both are lost.
ARQ = {"frame": {"payload_bits": 8, "pilots": 24, "crc": "crc32"}, "arq": {"retries": 3}}


def goes_in_trains(scenario, changes=None):
    return trains.plan_ack_trains(Network(wplnc_sim.load(scenario, changes))) is not None


def on_the_air(scenario, changes=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trains, "_acknowledgements_keep_apart", lambda network: False)
        return wplnc_sim.run(scenario, changes)


def check_that_the_same_are_lost(scenario, changes=None):
    assert goes_in_trains(scenario, changes)
    in_trains = wplnc_sim.run(scenario, changes)
    assert in_trains.data == on_the_air(scenario, changes).data
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Acknowledgements, "lost_in", lambda *arguments: [])
        assert in_trains.data != wplnc_sim.run(scenario, changes).data


@st.composite
def scenarios(draw):
    dice = random_scenarios.Dice(draw(st.integers(0, 10**6)))
    scenario = random_scenarios.network(dice) | ARQ
    scenario |= {"snr_db": dice.pick(4, 9, 16), "csi": dice.pick("pilots", "perfect")}
    # The times end anywhere within an exchange.
    seconds = dice.rng.uniform(0.005, 0.02)
    scenario["stop"] = dice.pick({"frames": 30}, {"time_s": seconds})
    scenario["arq"] |= dice.sometimes(0.3, window=[1, 3], timeout_s=[0.0001, 0.002])
    scenario |= dice.sometimes(0.2, warm_up_s=[seconds / 4])
    traffic = dice.sometimes(0.3, traffic=[{"type": "poisson", "rate_hz": 1000}])
    for flow in scenario["flows"]:
        flow |= traffic
    for relay in random_scenarios.relays(scenario):
        impairments = random_scenarios.IMPAIRMENTS
        relay |= dice.sometimes(0.2, receiver=impairments, transmitter=impairments)
    return scenario


@settings(max_examples=30)
@given(scenarios())
def test_results_are_the_same_as_on_the_air(scenario):
    assert wplnc_sim.run(scenario).data == on_the_air(scenario).data


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"code": "convolutional", "snr_db": -2},
        {"csi": "tracked", "links.0.fading": {"type": "rayleigh", "doppler_hz": 300}},
        {"links.0.taps": [0.8, 0.6], "links.1.delay_symbols": 0.5},
        {"nodes.R.antennas": 2, "links.1.gain": [1, "1j"], "snr_db": 3},
        {"waveform": {"subcarriers": 16, "prefix": 2, "used": 12}, "links.0.taps": [1, 0.3]},
        {"waveform": "rrc", "nodes.R.transmitter": "amplifier"},
    ],
    ids=str,
)
def test_any_kind_of_link_loses_the_same_ones(changes):
    check_that_the_same_are_lost(two_way(snr_db=4, frames=25, **ARQ), changes)


def test_a_way_back_may_take_several_exchanges_and_share_slots():
    scenario = chain(6, frames=30, snr_db=7, scheme="routing", csi="pilots", **ARQ)
    network = Network(wplnc_sim.load(scenario))
    assert network.schedule.ack_slots < len(network.schedule.ack_hops) / 2
    check_that_the_same_are_lost(scenario)


def test_a_trace_shows_each_one_and_changes_no_count(tmp_path):
    scenario = two_way(snr_db=5, frames=30, **ARQ)
    traced = wplnc_sim.run(scenario, trace=tmp_path / "trace.jsonl")
    assert traced.data == wplnc_sim.run(scenario).data
    assert (tmp_path / "trace.jsonl").read_text().count('"acknowledges": [{') > 100


@pytest.mark.parametrize("relays", [1, 6])
def test_the_timeline_shows_the_first_ones_and_the_rest_go_in_trains(relays, monkeypatch):
    taken_over = []
    take_over = ack_trains.AckTrains.take_over
    monkeypatch.setattr(
        ack_trains.AckTrains, "take_over", lambda self: taken_over.append(take_over(self))
    )
    scenario = chain(relays, frames=40, snr_db=8, scheme="routing", csi="pilots", **ARQ)
    drawn = wplnc_sim.run(scenario, figures=True)
    assert taken_over
    assert drawn.data == on_the_air(scenario).data
    if relays == 1:
        assert any(event.get("acknowledges") for event in drawn.recording.timeline)


def test_the_timeline_shows_every_listener_of_its_last_slot():
    drawn = wplnc_sim.run(
        two_way(snr_db=30, frames=9), {"frame.crc": "crc32", "arq": {}}, figures=True
    )
    sent = [event for event in drawn.recording.timeline if event["event"] == "send"][-1]
    heard = [each for each in drawn.recording.timeline if each["event"] == "receive"]
    assert sent["node"] == "R"
    assert {each["node"] for each in heard if each["start"] == sent["start"]} == {"A", "B"}


def test_sparse_traffic_works_out_few_that_are_not_sent(monkeypatch):
    rows = []
    work_out = ack_trains._HopTrain._work_out

    def counting(train, *arguments):
        work_out(train, *arguments)
        rows.append(len(train._powers))

    monkeypatch.setattr(ack_trains._HopTrain, "_work_out", counting)
    scenario = two_way(snr_db=20, frames=50, **ARQ)
    wplnc_sim.run(scenario, {"flows.0.traffic": {"type": "poisson", "rate_hz": 1}})
    assert 200 <= sum(rows) <= 200 * ack_trains._GROWTH
    rows.clear()
    wplnc_sim.run(scenario)
    assert len(rows) < 20


@pytest.mark.parametrize(
    "changes",
    [
        {"links.0.outages": [{"at_s": 0.1}]},
        {"nodes.R.outages": [{"at_s": 0.1}]},
        {"nodes.R.receiver": "impulsive_noise"},
        {"nodes.A.transmitter": "impulsive_noise"},
        {"nodes.A.behaviour": "own"},
        {"nodes.J": "interferer", "links": [["A", "R"], ["B", "R"], {"from": "J", "to": "A"}]},
        {"nodes.M": "monitor", "links": [["A", "R"], ["B", "R"], {"from": "R", "to": "M"}]},
    ],
    ids=str,
)
def test_whatever_may_meet_them_keeps_them_on_the_air(changes):
    @wplnc_sim.behaviour("own")
    def own(node):
        yield from wplnc_sim.follow_schedule(node)

    assert not goes_in_trains(two_way(**ARQ), changes)


def test_those_that_disturb_each_other_stay_on_the_air():
    scenario = {
        "nodes": dict.fromkeys("ABCD", "source"),
        "links": [{"between": ["A", "B"]}, {"between": ["C", "D"]}],
        "flows": [{"from": "A", "to": "B"}, {"from": "C", "to": "D"}],
        "snr_db": 30,
        **ARQ,
    }
    assert goes_in_trains(scenario)
    scenario["links"].append({"from": "D", "to": "A", "snr_db": -10})
    assert Network(wplnc_sim.load(scenario)).schedule.ack_slots == 1
    assert not goes_in_trains(scenario)
