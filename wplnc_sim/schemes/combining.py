"""Finds each flow's route, and where two flows can share a transmission.

Two flows cross at a relay. The relay may send them combined if each next node already has the
other flow's frame, because it sent that frame itself or overheard it on its way to the relay.
The two-way relay and the butterfly are both this case.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

from wplnc_sim.schemes.hops import Flow, Hop, Kind, PlanError, Scheme
from wplnc_sim.topology import Route, Topology

Leg = tuple[Flow, int]
"""From a route's node at that place to the next."""


class Routing(NamedTuple):
    paths: dict[Flow, list[Hop]]
    """The hop that takes a flow over each of its legs."""
    alone: dict[Flow, str]
    """Why a flow is combined nowhere."""


def plan_hops(topology: Topology, flows: Mapping[Flow, tuple[str, ...]], scheme: Scheme) -> Routing:
    """`flows` maps each to the rival relays that it is to go through, if it names any."""
    planner = _Planner(topology, flows, scheme)
    if scheme == "pnc":
        planner.join_chains()
    if scheme != "routing":
        planner.join_crossings()
    return planner.routing()


def acknowledgement_hops(topology: Topology, flow: Flow, via: tuple[str, ...]) -> list[Hop]:
    """Rival relays all pass an acknowledgement on, one after another."""
    routes: list[Route] = [(flow.destination, relay, flow.source) for relay in via] or [
        topology.route(*flow[::-1]) or ()
    ]
    if not all(route and topology.carries(*route) for route in routes):
        raise PlanError(
            f"arq needs a route back from {flow.destination!r} to {flow.source!r}", flow
        )
    legs: dict[str, list[str]] = defaultdict(list)
    for route in routes:
        for sender, receiver in pairwise(route):
            legs[sender].append(receiver)
    return [
        Hop("ack", (sender,), tuple(to), (flow,), dict.fromkeys(to, (sender,)))
        for sender, to in legs.items()
    ]


class _Planner:
    def __init__(self, topology: Topology, flows: Mapping[Flow, tuple[str, ...]], scheme: Scheme):
        self._topology, self._scheme = topology, scheme
        self._via = {flow: via[:1] if scheme == "analog" else via for flow, via in flows.items()}
        self._routes: dict[Flow, Route] = {}
        for flow in flows:
            self._routes[flow] = self._route(flow)
        self._hops: dict[Leg, Hop] = {}
        self._overhearers: dict[Leg, str] = {}
        self._alone = {flow: self._plain_reason(flow) for flow in flows}

    def _route(self, flow: Flow) -> Route:
        for relay in self._via[flow]:
            if relay not in self._topology.relays or not self._topology.carries(
                flow[0], relay, flow[1]
            ):
                raise PlanError(f"{relay!r} is not a relay from {flow[0]!r} to {flow[1]!r}", flow)
        if self._via[flow]:
            return flow.source, self._via[flow][0], flow.destination
        route = self._topology.route(*flow)
        if route is None:
            raise PlanError(
                f"no route from {flow.source!r} to {flow.destination!r}: every link on the way "
                "must run in that direction, and every node between must be a relay (a behaviour "
                "of your own needs relays=True). Under path_loss a link must reach usable_snr_db",
                flow,
            )
        # Opposite flows keep to one path where they can, so that they meet.
        back = self._routes.get(Flow(*flow[::-1]), ())[::-1]
        return back if len(back) == len(route) and self._topology.carries(*back) else route

    def _plain_reason(self, flow: Flow) -> str:
        if len(self._routes[flow]) == 2:
            return "it has a direct link"
        return (
            "the scheme is routing"
            if self._scheme == "routing"
            else "no other flow shares its relays"
        )

    def _at(self, flow: Flow, place: int) -> tuple[str, ...]:
        """The node at that place of the route, or the rival relays there."""
        return self._via[flow] if place == 1 and self._via[flow] else (self._routes[flow][place],)

    def join_chains(self) -> None:
        """Opposite flows along two or more relays: every other node sends, in turns."""
        for flow, route in self._routes.items():
            opposite = Flow(*flow[::-1])
            if (
                len(route) < 4
                or self._routes.get(opposite) != route[::-1]
                or flow not in self._alone
            ):
                continue
            beside = {
                node: route[max(k - 1, 0) : k] + route[k + 1 : k + 2]
                for k, node in enumerate(route)
            }
            rows = {node: k // 2 % 2 for k, node in enumerate(route)}
            turns = [
                Hop(
                    "wave",
                    route[k::2],
                    route[1 - k :: 2],
                    (flow, opposite),
                    {n: beside[n] for n in route[1 - k :: 2]},
                    rows,
                )
                for k in (0, 1)
            ]
            if all(map(self._is_clean, turns)):
                for k in range(len(route) - 1):
                    self._hops[flow, k] = turns[k % 2]
                    self._hops[opposite, k] = turns[(len(route) - 1 - k) % 2]
                del self._alone[flow], self._alone[opposite]

    def _is_clean(self, hop: Hop) -> bool:
        disturbers, senders = self._topology.disturbers, set(hop.senders)
        return all(disturbers[node] & senders <= set(heard) for node, heard in hop.hears.items())

    def join_crossings(self) -> None:
        passing: dict[tuple[str, ...], list[Leg]] = defaultdict(list)
        for flow, route in self._routes.items():
            for place in range(1, len(route) - 1):
                passing[self._at(flow, place)].append((flow, place))
        for relays, legs in sorted(passing.items()):
            # A node that sent a frame has it for sure, so overhearing is the second choice.
            for first, second in sorted(combinations(legs, 2), key=self._overhearings):
                obstacle = self._obstacle(first, second) or self._obstacle(second, first)
                if obstacle is None:
                    self._join(relays, first, second)
                for flow, other in ((first[0], second[0]), (second[0], first[0])):
                    if obstacle is None:
                        self._alone.pop(flow, None)
                    elif self._alone.get(flow, "").startswith("no other"):
                        self._alone[flow] = (
                            f"it meets {' -> '.join(other)} at {relays[0]}, but {obstacle}"
                        )

    def _around(self, leg: Leg) -> tuple[str, str]:
        flow, place = leg
        return self._routes[flow][place - 1], self._routes[flow][place + 1]

    def _overhearings(self, legs: tuple[Leg, Leg]) -> int:
        (before, after), (other_before, other_after) = map(self._around, legs)
        return (after != other_before) + (other_after != before)

    def _obstacle(self, leg: Leg, other: Leg) -> str | None:
        """What keeps the next node of `other` from taking `leg`'s frame out of a combination."""
        (before, _), (other_before, other_after) = self._around(leg), self._around(other)
        inbound = leg[0], leg[1] - 1
        at_once, must_overhear = self._scheme != "nc", other_after != before
        if leg in self._hops or leg in self._overhearers:
            return "one of them is already combined there"
        if inbound in self._hops and (at_once or must_overhear):
            return "one of them arrives combined"
        if before == other_before or self._around(leg)[1] == other_after:
            return "they share a link in the same direction"
        if self._scheme == "analog" and (must_overhear or len(self._routes[leg[0]]) > 3):
            return "analog needs opposite flows with one relay between their ends"
        if must_overhear and not self._topology.carries(before, other_after):
            return f"{other_after} does not hear {before}"
        if must_overhear and at_once and other_before in self._topology.disturbers[other_after]:
            return f"{other_after} cannot overhear {before} while {other_before} sends"
        return None

    def _join(self, relays: tuple[str, ...], first: Leg, second: Leg) -> None:
        flows = first[0], second[0]
        befores, afters = zip(self._around(first), self._around(second), strict=True)
        knowers = afters[::-1]
        inbound = [(flow, place - 1) for flow, place in (first, second)]
        overheard = {
            node: (sender,) for node, sender in zip(knowers, befores, strict=True) if node != sender
        }
        kinds: tuple[Kind, Kind] = (
            ("analog", "echo") if self._scheme == "analog" else ("sum", "coded")
        )
        hears = dict.fromkeys(knowers, relays)
        self._hops[first] = self._hops[second] = Hop(
            kinds[1], relays, knowers, flows, hears, elected=len(relays) > 1
        )
        if self._scheme == "nc":
            self._overhearers |= {
                leg: n for leg, n in zip(inbound, knowers, strict=True) if n in overheard
            }
        else:
            hears = {**dict.fromkeys(relays, befores), **overheard}
            self._hops |= dict.fromkeys(inbound, Hop(kinds[0], befores, relays, flows, hears))

    def _plain(self, leg: Leg) -> Hop:
        flow, place = leg
        senders, receivers = self._at(flow, place), self._at(flow, place + 1)
        listeners = [*receivers, *filter(None, [self._overhearers.get(leg)])]
        hears = dict.fromkeys(listeners, senders)
        return Hop("plain", senders, receivers, (flow,), hears, elected=len(senders) > 1)

    def routing(self) -> Routing:
        paths = {
            flow: [
                self._hops.get((flow, k)) or self._plain((flow, k)) for k in range(len(route) - 1)
            ]
            for flow, route in self._routes.items()
        }
        return Routing(paths, self._alone)
