"""The short way through a receiver must decide as the stages that it stands for."""

from dataclasses import asdict

import numpy as np
import pytest
from support import turning, two_way

import wplnc_sim
from wplnc_sim.receiver.slicer import Slicer


@pytest.mark.parametrize(
    "changes",
    [
        {"snr_db": 2},
        {"modulation": "qpsk", "links.0.fading": turning(40), "frame.pilots": 3},
        {"modulation": [1, 2j, -1, -3], "scheme": "routing"},
        {"modulation": "16qam", "scheme": "nc"},
        {"modulation": "8psk", "links.1.gain": 0.3, "nodes.R.hnc": "modulo"},
        {"frame.crc": "crc32", "arq": {}, "snr_db": 4, "frame.payload_bits": 16},
    ],
    ids=str,
)
def test_results_are_those_of_the_whole_chain(changes, monkeypatch):
    calls = []
    labels = Slicer.labels
    monkeypatch.setattr(Slicer, "labels", lambda *each: calls.append(each) or labels(*each))
    scenario = two_way(snr_db=8, frames=30)
    sliced = wplnc_sim.run(scenario, changes)
    assert calls
    assert sliced["total.bit_errors"] > 0
    monkeypatch.setattr(Slicer, "stands_for", lambda branch: False)
    assert wplnc_sim.run(scenario, changes).data == sliced.data


def test_figures_are_those_of_the_whole_chain(monkeypatch):
    scenario = two_way(snr_db=6, frames=20, frame={"payload_bits": 64})
    sliced = wplnc_sim.run(scenario, figures=True).recording
    assert sliced.snapshots
    monkeypatch.setattr(Slicer, "stands_for", lambda branch: False)
    whole = wplnc_sim.run(scenario, figures=True).recording
    np.testing.assert_equal(asdict(sliced), asdict(whole))


@pytest.mark.parametrize("question", ["centres", "llrs", "channel", "strength", "detect"])
def test_a_screen_may_ask_more_of_a_reception_and_it_is_scored_once(question, monkeypatch):
    @wplnc_sim.behaviour("curious", relays=True)
    def curious(node):
        def screen(receiver, heard, symbols):
            getattr(receiver, question)(heard)
            return symbols

        yield from wplnc_sim.follow_schedule(node, screen)

    scenario = two_way(snr_db=5, frames=10)
    asked = wplnc_sim.run(scenario, {"nodes.R.behaviour": "curious"})
    assert asked["relays.R.symbols"] == 10 * 1024
    monkeypatch.setattr(Slicer, "stands_for", lambda branch: False)
    assert wplnc_sim.run(scenario, {"nodes.R.behaviour": "curious"}).data == asked.data
