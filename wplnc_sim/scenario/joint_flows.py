"""From a flow with several sources or destinations to who hears whom in it, and forwards what."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from wplnc_sim.access.planner import joint as limits
from wplnc_sim.access.planner.joint import JointFlow, parts_of, singles_of
from wplnc_sim.netcode.equations import NO_RISK, Risks, TooManyWaysError
from wplnc_sim.netcode.spans import holds, span_of
from wplnc_sim.phy.alphabet import most_senders
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.scenario.access import random_access_of
from wplnc_sim.scenario.fixed_sums import fixed_risks
from wplnc_sim.scenario.links import Link
from wplnc_sim.scenario.model import Flow, Scenario
from wplnc_sim.tools.errors import BadValueError, quoted, suggestion
from wplnc_sim.topology import Topology
from wplnc_sim.topology.quality import NEGLIGIBLE_RISK

# Risks are logarithms.
_SOMEWHAT_RISKIER = 2.0
_NEGLIGIBLE_RISK = math.log(NEGLIGIBLE_RISK)


def may_have_joint_flows(scenario: Scenario) -> bool:
    is_planned_pnc = scenario.scheme == "pnc" and random_access_of(scenario) is None
    return is_planned_pnc and any(flow.has_many_ends for flow in scenario.flows)


def joint_indices(scenario: Scenario, topology: Topology) -> list[int]:
    """In any other flow with many ends, each source and destination make a flow of their own."""

    def is_joint(flow: Flow) -> bool:
        is_direct = all(topology.carries(*ends) for ends in flow.directions)
        is_broadcast = is_direct and len(flow.sources) == 1
        return bool(flow.via or flow.forwards or is_broadcast or _between(flow, topology))

    if not may_have_joint_flows(scenario):
        return []
    return [k for k, flow in enumerate(scenario.flows) if flow.has_many_ends and is_joint(flow)]


def _between(flow: Flow, topology: Topology) -> list[str]:
    return [
        relay
        for relay in sorted(topology.relays - {*flow.sources, *flow.destinations})
        if any(topology.carries(source, relay) for source in flow.sources)
        and any(topology.carries(relay, end) for end in flow.destinations)
    ]


def joint_flow(
    scenario: Scenario, topology: Topology, links: Sequence[Link], index: int
) -> JointFlow:
    """A relay that is given neither `hnc` nor `forwards` gets an XOR that can be solved."""
    stated = scenario.flows[index]
    try:
        relays = _relays(stated, topology)
        joint = _unplanned(scenario, stated, topology, relays)
        options = {
            relay: _stated_option(scenario, stated, joint, relay)
            or fixed_risks(scenario, topology, links, joint, relay)
            or _risks_by_strength(topology, joint, relay)
            for relay in relays
        }
        return _with_choosers(scenario, topology, _solvable(joint, options))
    except TooManyWaysError:
        problem = "its destinations hear too many different sets of relays; split it in two"
        raise BadValueError(problem, "flows", index) from None
    except BadValueError as error:
        is_of_a_node = error.path[:1] == ("nodes",)
        path = error.path if is_of_a_node else ("flows", index, *error.path)
        raise BadValueError(str(error), *path) from None


def _relays(stated: Flow, topology: Topology) -> tuple[str, ...]:
    """Those of `via`, or else all that lie between a source and a destination."""
    for key, ends, most in (
        ("from", stated.sources, limits.MAX_SOURCES),
        ("to", stated.destinations, limits.MAX_DESTINATIONS),
    ):
        if len(ends) > most:
            problem = f"under pnc on a schedule the limit is {most} nodes here, not {len(ends)}"
            raise BadValueError(f"{problem}; write several flows", key)
    between = _between(stated, topology)
    for place, relay in enumerate(stated.via):
        if relay not in between:
            problem = f"{quoted(relay)} is not a relay from one of its sources to a destination"
            raise BadValueError(problem, "via", place)
    if not stated.via and len(between) > limits.MAX_RELAYS:
        raise BadValueError(f"{len(between)} relays lie between its ends; name some in via")
    relays = stated.via or tuple(between)
    for name in stated.forwards:
        if name not in relays:
            problem = f"{quoted(name)} is not a relay of this flow; {suggestion(name, relays)}"
            raise BadValueError(problem, "forwards", name)
    return relays


def _unplanned(
    scenario: Scenario, stated: Flow, topology: Topology, relays: Sequence[str]
) -> JointFlow:
    sources = stated.sources
    hears = {}
    reach = {}
    most = most_senders(constellation(scenario.modulation).size)
    for name in (*relays, *stated.destinations):
        mask = sum(1 << k for k, source in enumerate(sources) if topology.carries(source, name))
        if mask:
            reach[name] = mask
            hears[name] = tuple(source for source in sources if (source, name) in topology.edges)
            if len(hears[name]) > most:
                raise BadValueError(
                    f"{quoted(name)} hears {len(hears[name])} sources at once, and the limit for "
                    f"this modulation is {most}"
                )
    feeds = {
        name: tuple(relay for relay in relays if topology.carries(relay, name))
        for name in stated.destinations
    }
    return JointFlow(sources, feeds, hears, reach)


def _stated_option(scenario: Scenario, stated: Flow, joint: JointFlow, relay: str) -> Risks:
    """Empty if the planner is to choose."""
    hnc = dict(scenario.nodes[relay])["hnc"]
    if relay in stated.forwards:
        names = stated.forwarded_by(relay)
        usable = joint.names_in(joint.reach[relay])
        if not names or not set(names) <= set(usable):
            problem = f"name one or more of the sources that it hears: {', '.join(usable)}"
            raise BadValueError(problem, "forwards", relay)
        return {joint.mask_of(names): NO_RISK}
    if hnc not in (None, "xor", "adaptive", "learned"):
        problem = "for several sources a relay forwards an XOR: use xor, adaptive or learned"
        raise BadValueError(f"{problem}, or the flow's key forwards", "nodes", relay, "hnc")
    return {joint.reach[relay]: NO_RISK} if hnc == "xor" else {}


def _risks_by_strength(topology: Topology, joint: JointFlow, relay: str) -> Risks:
    """Under fading, an XOR fails whenever one of its sources fades."""
    snrs = {name: topology.edges[name, relay].quality.snr for name in joint.hears[relay]}
    return {
        mask: math.log(sum(1 / max(snrs[name], math.ulp(1)) for name in joint.names_in(mask)))
        for mask in parts_of(joint.reach[relay])
    }


def _solvable(joint: JointFlow, options: Mapping[str, Risks]) -> JointFlow:
    """A destination is counted on to detect sources by itself only where relays will not do."""
    reach = {name: joint.reach[name] for name in joint.feeds if name in joint.reach}
    needed = {
        name: mask
        for name, mask in reach.items()
        if replace(joint, feeds={name: joint.feeds[name]}).safest(options) is None
    }
    for direct in (needed, reach):
        planned = replace(joint, direct=direct)
        if (usual := planned.safest(options)) is not None:
            return replace(planned, usual=_with_useful_spares(planned, usual, options))
    raise BadValueError(_why_unsolvable(planned, options))


def _with_useful_spares(
    joint: JointFlow, usual: dict[str, int], options: Mapping[str, Risks]
) -> dict[str, int]:
    """A relay that is not needed gets the XOR that makes up for the loss of most others."""

    def is_solved_without(lost: str, masks: Mapping[str, int]) -> bool:
        fixed = {relay: {mask: NO_RISK} for relay, mask in masks.items() if relay != lost}
        return joint.safest(fixed) is not None

    def losses_survived(relay: str, mask: int) -> int:
        return sum(is_solved_without(lost, usual | {relay: mask}) for lost in usual)

    for relay in usual:
        if len(options[relay]) > 1 and is_solved_without(relay, usual):
            risks = options[relay]
            bearable = max(risks[usual[relay]] + _SOMEWHAT_RISKIER, _NEGLIGIBLE_RISK)
            safest_first = sorted(
                (mask for mask in risks if risks[mask] <= bearable), key=risks.__getitem__
            )
            usual[relay] = max(safest_first, key=partial(losses_survived, relay))
    return usual


def _why_unsolvable(joint: JointFlow, options: Mapping[str, Risks]) -> str:
    for name, relays in joint.feeds.items():
        if replace(joint, feeds={name: relays}).safest(options) is not None:
            continue
        direct = joint.direct.get(name, 0)
        gets = [f"{source} directly" for source in joint.names_in(direct)]
        for relay in relays:
            joiner = " xor " if len(options[relay]) == 1 else ", "
            sources = joiner.join(joint.names_in(max(options[relay])))
            gets.append(f"{'' if joiner == ' xor ' else 'one XOR of '}{sources} from {relay}")
        is_fixed = all(len(options[relay]) == 1 for relay in relays)
        span = span_of([*singles_of(direct), *(max(options[relay]) for relay in relays)])
        lost = [
            each for each in joint.sources if not (is_fixed and holds(span, joint.mask_of([each])))
        ]
        free = {relay: dict.fromkeys(parts_of(joint.reach[relay]), NO_RISK) for relay in options}
        advice = (
            "give it more relays or links, or use scheme: routing"
            if joint.safest(free) is None
            else "choose other XORs with the flow's key forwards, or use hnc: adaptive"
        )
        return (
            f"{quoted(name)} could not solve for {' and '.join(lost)}: it gets "
            f"{', and '.join(gets) or 'nothing'}; {advice}"
        )
    return "no choice of XORs lets all its destinations solve; give it more relays or links"


def _with_choosers(scenario: Scenario, topology: Topology, joint: JointFlow) -> JointFlow:
    choosers = tuple(
        relay
        for relay in joint.usual
        if dict(scenario.nodes[relay])["hnc"] in ("adaptive", "learned")
    )
    joint = replace(joint, choosers=choosers)
    # With every option open, this finds out now whether choosing would take too long.
    joint.choose({name: dict.fromkeys(parts_of(joint.reach[name]), 0.0) for name in choosers})
    if len(choosers) < 2:
        return joint
    for name in joint.feeds:
        if all(topology.carries(relay, name, relay) for relay in choosers):
            return replace(joint, coordinator=name)
    raise BadValueError(
        f"{' and '.join(choosers)} agree on their XORs through a destination, so one destination "
        "needs a link to and from each; write those links with between"
    )
