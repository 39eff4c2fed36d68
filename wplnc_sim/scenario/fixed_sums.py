"""What a joint flow's listeners can detect, where their links do not fade."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wplnc_sim.access.planner.joint import JointFlow, parts_of
from wplnc_sim.netcode.equations import NO_RISK, Destination, Risks, safest_choice, xor_risks
from wplnc_sim.netcode.spans import span_of
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.multipath import FLAT
from wplnc_sim.scenario.channels import fixed_gains, profile_of
from wplnc_sim.scenario.links import Link
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.topology import Topology

# Sums coincide if noise this far below the weakest sender would still confuse them.
_FAINT_NOISE = 1e-6
_AUDIBLE_RISK = math.log(1e-9)


def fixed_risks(
    scenario: Scenario,
    topology: Topology,
    links: Sequence[Link],
    joint: JointFlow,
    node: str,
    is_noiseless: bool = False,
) -> Risks:
    """Of each XOR that it may detect. Empty unless all its links are fixed and flat."""
    senders = joint.hears[node]
    gains = []
    for sender in senders:
        link = links[topology.edges[sender, node].link]
        is_flat = profile_of(link, scenario.nodes[node].antennas) == FLAT
        if link.fading is not None or not is_flat or not link.power_gain:
            return {}
        assert link.snr_db is not None
        gains.append(10 ** (link.snr_db / 20) * fixed_gains(link, 1)[0][0])
    modulations = [scenario.nodes[name].modulation or scenario.modulation for name in senders]
    alphabet = Alphabet([constellation(each) for each in modulations])
    noise = _FAINT_NOISE * min(map(abs, gains)) ** 2 if is_noiseless else 1
    risks = xor_risks(np.array(gains) @ alphabet.points, noise, len(senders))
    return joint.by_mask(node, senders, risks)


def unresolved_sums(
    scenario: Scenario, topology: Topology, links: Sequence[Link], joint: JointFlow
) -> dict[str, Any] | None:
    """As results hold it: the listeners at which sums that coincide leave a flow unsolved."""
    detectable = {}
    hindered = []
    for node, reach in joint.reach.items():
        is_fixed = node in joint.usual and node not in joint.choosers
        masks = [joint.usual[node]] if is_fixed else parts_of(reach)
        risks = fixed_risks(scenario, topology, links, joint, node, is_noiseless=True)
        detectable[node] = [mask for mask in masks if risks.get(mask, NO_RISK) < _AUDIBLE_RISK]
        if len(detectable[node]) < len(masks):
            hindered.append(node)
    options = {relay: dict.fromkeys([0, *detectable[relay]], NO_RISK) for relay in joint.usual}
    for name, relays in joint.feeds.items():
        destination = Destination(relays, span_of(detectable.get(name, ())))
        if safest_choice(options, [destination], len(joint.sources)) is None:
            return {"from": list(joint.sources), "to": name, "listeners": hindered}
    return None
