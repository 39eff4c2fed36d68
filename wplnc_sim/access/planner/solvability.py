"""Checks a plan from scratch: can every destination solve for its flow from what it will hear?

First each flow is followed through the hops, as if every combination could be taken apart. Then
each combination is checked: its listener must have come by the other flow in some other way.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product

from wplnc_sim.access.planner.hops import Flow, Hop, PlanError


class _Holdings:
    """The flows that each node has come by: singly, or only within a combination."""

    def __init__(self) -> None:
        self.plain: dict[str, set[Flow]] = defaultdict(set)
        self.combined: dict[str, set[Flow]] = defaultdict(set)

    def pass_on(self, flow: Flow, sender: str, hop: Hop, listener: str) -> bool:
        """Returns whether the flow is new to the listener."""
        senders = hop.hears[listener]
        is_held = flow in self.plain[sender]
        into = self.plain[listener]
        if hop.kind in ("sum", "analog"):
            is_carried = any(flow in hop.sent_by(each) for each in senders)
            if len(senders) > 1:
                into = self.combined[listener]
        elif hop.kind in ("coded", "echo"):
            is_carried = flow in hop.wanted_by(listener)
            is_held = is_held or flow in self.combined[sender]
        else:
            # A chain's recurrence keeps its two directions apart, so each travels on by itself.
            is_carried = True
        is_new = is_held and is_carried and flow not in into
        if is_new:
            into.add(flow)
        return is_new


def check_solvable(hops: Sequence[Hop], flows: Collection[Flow]) -> None:
    plain = _follow(hops, flows).plain
    for flow in flows:
        if flow not in plain[flow.destination]:
            raise _unsolved(flow.destination, flow)
    for hop in hops:
        for node in hop.receivers if hop.kind in ("coded", "echo") else ():
            if not plain[node].issuperset(hop.known_by(node)):
                raise _unsolved(node, *hop.wanted_by(node))


def _follow(hops: Sequence[Hop], flows: Collection[Flow]) -> _Holdings:
    ways_on: dict[tuple[Flow, str], list[tuple[Hop, str]]] = defaultdict(list)
    for hop in hops:
        for listener, senders in hop.hears.items():
            for flow, sender in product(hop.flows, senders):
                ways_on[flow, sender].append((hop, listener))
    holdings = _Holdings()
    for flow in flows:
        holdings.plain[flow.source].add(flow)
        reached = [flow.source]
        while reached:
            sender = reached.pop()
            for hop, listener in ways_on[flow, sender]:
                if holdings.pass_on(flow, sender, hop, listener):
                    reached.append(listener)
    return holdings


def _unsolved(node: str, flow: Flow) -> PlanError:
    return PlanError(f"{node!r} could not solve for the frames of {flow.source!r}", flow)
