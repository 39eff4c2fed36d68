"""What relays and their coordinator tell each other, as the numbers that short messages carry.

A report has a code for each XOR of the sources: 0 if the relay cannot form it, and otherwise higher
the safer it is. A choice has each chooser's mask.
"""

import math
from collections.abc import Mapping

from wplnc_sim.access.planner.joint import RISK_BITS, JointFlow
from wplnc_sim.netcode.equations import Risks

_HIGHEST_CODE = (1 << RISK_BITS) - 1
# Each step is then 4.4% of a risk, which is itself a logarithm.
_STEPS_AN_OCTAVE = 16


def report_of(risks: Risks) -> int:
    report = 0
    for mask, risk in risks.items():
        steps = _STEPS_AN_OCTAVE * math.log2(1 + max(-risk, 0))
        report |= round(min(1 + steps, _HIGHEST_CODE)) << RISK_BITS * (mask - 1)
    return report


def risks_in(report: int, joint: JointFlow) -> Risks:
    masks = range(1, 1 << len(joint.sources))
    codes = {mask: report >> RISK_BITS * (mask - 1) & _HIGHEST_CODE for mask in masks}
    return {mask: 1 - 2 ** ((code - 1) / _STEPS_AN_OCTAVE) for mask, code in codes.items() if code}


def choice_of(masks: Mapping[str, int], joint: JointFlow) -> int:
    width = len(joint.sources)
    return sum(masks[relay] << width * place for place, relay in enumerate(joint.choosers))


def mask_in(choice: int, joint: JointFlow, relay: str) -> int:
    width = len(joint.sources)
    return choice >> width * joint.choosers.index(relay) & (1 << width) - 1
