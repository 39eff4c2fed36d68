"""Random scenarios that lean on defaults: most keys are left out most of the time."""

import cmath
from itertools import combinations

import numpy as np

OPTIMUM = {"type": "map", "csi": "perfect"}

# Links, then flows. A name that starts with R is a relay.
SHAPES = {
    "link": ("A-B", "A>B"),
    "one way": ("A-R R-B", "A>B"),
    "two way": ("A-R B-R", "A-B"),
    "chain": ("A-R R-R2 R2-R3 R3-B", "A-B"),
    "butterfly": ("A-R B-R R-C R-D A-D B-C", "A>C B>D"),
    "rivals": ("A-R B-R A-R2 B-R2", "A-B"),
    "star": ("A-R B-R C-R", "A-B A>C"),
}
STEADY_WITHIN_A_FRAME = [
    {"type": "rayleigh", "block": "exchange"},
    {"type": "rayleigh", "block": "slot"},
    {"type": "rician", "k_db": 6, "block": "exchange"},
    {"type": "rayleigh", "doppler_hz": 1},
    {"type": "rotation", "hz": 2},
]
MOVING_WITHIN_A_FRAME = [
    {"type": "rotation", "hz": 60},
    {"type": "rayleigh", "doppler_hz": 30},
    {"type": "phase_noise", "linewidth_hz": 3},
]
IMPAIRMENTS = ["dc_offset", "iq_imbalance", "amplifier", {"type": "frequency_offset", "hz": 40}]


class Dice:
    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def chance(self, probability):
        return self.rng.random() < probability

    def sometimes(self, probability, **options):
        """Each key with that probability, and one of its values."""
        return {key: self.pick(*each) for key, each in options.items() if self.chance(probability)}


def network(dice, shapes=tuple(SHAPES), fadings=(*STEADY_WITHIN_A_FRAME, *MOVING_WITHIN_A_FRAME)):
    """Nodes, links and flows, and now and then a scheme or a modulation."""
    shape = dice.pick(*shapes)
    link_names, flow_names = (text.split() for text in SHAPES[shape])
    fading = dice.sometimes(0.6, fading=fadings)
    links = [_ends(text) | fading | dice.sometimes(0.3, gain=[_gain(dice)]) for text in link_names]
    flows = [_ends(text) for text in flow_names]
    if shape == "rivals":
        flows[0]["via"] = ["R", "R2"]
    names = sorted({name for link in links for name in link["between"]})
    scenario = {
        "seed": int(dice.rng.integers(10**6)),
        "nodes": {name: {"behaviour": "relay" if name[0] == "R" else "source"} for name in names},
        "links": links,
        "flows": flows,
    }
    return scenario | dice.sometimes(
        0.4, scheme=["nc", "routing", "analog"], modulation=["qpsk", "qpsk", "8psk", "16qam"]
    )


def busy_network(dice, **choices):
    """The same, now and then with a code, a CRC, ARQ, traffic, a learner or an impairment."""
    scenario = network(dice, **choices)
    scenario |= dice.sometimes(0.25, csi=["perfect"], frame=[{"crc": "crc32"}])
    if "frame" in scenario:
        scenario |= dice.sometimes(0.5, arq=[{}])
    if scenario.get("modulation", "bpsk") in ("bpsk", "qpsk"):
        scenario |= dice.sometimes(0.3, code=["ldpc"])
    traffic = dice.sometimes(0.3, traffic=[{"type": "poisson", "rate_hz": 100}])
    for flow in scenario["flows"]:
        flow |= traffic
    settings = dice.sometimes(0.35, detector=["neural", "mixture"], wait_s=[0.01])
    settings |= dice.sometimes(0.15, receiver=IMPAIRMENTS)
    for relay in relays(scenario):
        relay |= settings
    return scenario


def relays(scenario):
    return [node for node in scenario["nodes"].values() if node["behaviour"] == "relay"]


def unlinked_pairs(scenario):
    linked = [set(link["between"]) for link in scenario["links"]]
    return [list(pair) for pair in combinations(scenario["nodes"], 2) if set(pair) not in linked]


def _ends(text):
    if "-" in text:
        return {"between": text.split("-")}
    source, destination = text.split(">")
    return {"from": source, "to": destination}


def _gain(dice):
    return cmath.rect(dice.rng.uniform(0.8, 1.1), dice.rng.uniform(0, 2 * np.pi))
