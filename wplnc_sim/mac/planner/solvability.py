"""Checks a plan from scratch: can every destination solve for its flow from what it will hear?

First each flow is followed through the hops, as if every combination could be taken apart. Then
each combination is checked: its listener must have come by the other flow in some other way.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from wplnc_sim.mac.planner.hops import Flow, Hop, PlanError

Holdings = dict[str, set[Flow]]


def check_solvable(hops: Sequence[Hop], flows: Collection[Flow]) -> None:
    plain: Holdings = defaultdict(set)
    combined: Holdings = defaultdict(set)
    for flow in flows:
        plain[flow.source].add(flow)
    while sum(_pass_on(hop, listener, plain, combined) for hop in hops for listener in hop.hears):
        pass
    stuck = [(flow.destination, flow) for flow in flows if flow not in plain[flow.destination]]
    for hop in hops:
        for place, node in enumerate(hop.receivers if hop.kind in ("coded", "echo") else ()):
            stuck += [(node, hop.flows[1 - place])] * (hop.flows[place] not in plain[node])
    for node, flow in stuck:
        raise PlanError(f"{node!r} could not solve for the frames of {flow.source!r}", flow)


def _pass_on(hop: Hop, listener: str, plain: Holdings, combined: Holdings) -> bool:
    """Returns whether the listener came by anything new."""
    senders, into = hop.hears[listener], plain[listener]
    if hop.kind in ("sum", "analog"):
        carried = {hop.flows[hop.senders.index(sender)] for sender in senders}
        held = {flow for sender in senders for flow in plain[sender]}
        into = combined[listener] if len(senders) > 1 else into
    elif hop.kind in ("coded", "echo"):
        carried = {hop.flows[1 - hop.receivers.index(listener)]}
        held = {flow for sender in senders for flow in plain[sender] | combined[sender]}
    else:
        # A chain's recurrence keeps its two directions apart, so each travels on by itself.
        carried, held = set(hop.flows), {flow for sender in senders for flow in plain[sender]}
    news = (carried & held) - into
    into |= news
    return bool(news)
