"""Links that are too weak to use, or too faint to avoid."""

import pytest
from support import chain, two_way

import wplnc_sim
from wplnc_sim import theory
from wplnc_sim.topology import Quality

RAYLEIGH = {"type": "rayleigh", "block": "exchange"}


def with_links(scenario, *links):
    return scenario | {"links": [*scenario["links"], *links]}


def test_the_risk_of_a_link_follows_theory():
    assert Quality(10**0.7, float("inf"), 1).risk() == pytest.approx(7.73e-4, rel=0.01)
    assert Quality(10, 3, 1).risk() == pytest.approx(7.611e-3, rel=0.01)
    assert Quality(1000, 0, 1).risk() == pytest.approx(2.498e-4, rel=0.01)


@pytest.mark.parametrize(
    "weak",
    [{"snr_db": -10}, {"gain": 0.1}, {"gain": 0}, {"snr_db": 7}, {"fading": RAYLEIGH}],
    ids=str,
)
@pytest.mark.parametrize("ends", [{"between": ["A", "B"]}, {"from": "B", "to": "A"}], ids=str)
def test_a_weak_direct_link_leaves_the_relay_in_use(weak, ends):
    scenario = two_way(csi="perfect", frames=50)
    assert (
        wplnc_sim.run(with_links(scenario, ends | weak))["total"]
        == wplnc_sim.run(scenario)["total"]
    )


@pytest.mark.parametrize(("relayed", "direct"), [(10, 10), (10, 9.9), (40, 20), (-10, -10)])
def test_a_direct_link_that_is_as_good_is_used(relayed, direct):
    link = {"between": ["A", "B"], "snr_db": direct}
    result = wplnc_sim.run(with_links(two_way(snr_db=relayed, frames=3), link))
    assert (result["total.delivered"], result["relays.R.symbols"]) == (6, 0)


def test_a_network_whose_links_are_all_weak_still_runs():
    total = wplnc_sim.run(two_way(snr_db=-10, csi="perfect", frames=20))["total"]
    assert total["ber"] == pytest.approx(theory.two_way_relay("bpsk", -10).ber_a_to_b, abs=0.015)


def test_the_better_of_two_relays_is_taken():
    scenario = two_way(snr_db=3, frames=3)
    scenario["nodes"]["S"] = "relay"
    better = [{"between": [end, "S"], "snr_db": 12} for end in "AB"]
    relays = wplnc_sim.run(with_links(scenario, *better))["relays"]
    assert (relays["R"]["symbols"], relays["S"]["symbols"]) == (0, 3 * 1024)


@pytest.mark.parametrize(("snr_db", "is_tolerated"), [(-10, True), (3, True), (9, False)])
def test_a_chain_keeps_its_two_slots_beside_a_faint_link(snr_db, is_tolerated):
    scenario = chain(4, snr_db=20)
    total = wplnc_sim.run(with_links(scenario, {"between": ["A", "R2"], "snr_db": snr_db}))["total"]
    assert total["frame_errors"] == 0
    assert (total["goodput"] > 0.98) == is_tolerated


def test_faint_links_are_tolerated_only_while_their_sum_is():
    def goodput(faint_senders):
        pairs = [(f"S{k}", f"D{k}") for k in range(1 + faint_senders)]
        scenario = {
            "snr_db": 12,
            "nodes": {name: "source" for pair in pairs for name in pair},
            "links": [{"between": list(pair)} for pair in pairs],
            "flows": [{"from": source, "to": sink} for source, sink in pairs],
            "stop": {"frames": 20},
        }
        faint = [{"from": source, "to": "D0", "snr_db": -10} for source, _ in pairs[1:]]
        return wplnc_sim.run(with_links(scenario, *faint))["flows.0.goodput"]

    assert goodput(2) > 0.9 > 0.5 > goodput(3)


def test_a_butterfly_does_not_rely_on_overhearing_a_weak_link():
    changes = {"snr_db": 12, "links.5.snr_db": -10, "stop.frames": 30}
    assert wplnc_sim.run("butterfly", changes)["total.bit_errors"] == 0


def test_acknowledgements_avoid_a_weak_link_too():
    scenario = two_way(snr_db=15, frames=20, frame={"crc": "crc32"}, arq={})
    total = wplnc_sim.run(with_links(scenario, {"between": ["A", "B"], "snr_db": -10}))["total"]
    assert (total["delivered"], total["retransmissions"]) == (40, 0)
