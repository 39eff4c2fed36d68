"""The hops of a joint flow. They all lie in one exchange, in their order."""

from collections.abc import Iterator

from wplnc_sim.access.planner.hops import Flow, Hop, Kind
from wplnc_sim.access.planner.joint import JointFlow
from wplnc_sim.topology import Route


def joint_paths(joint: JointFlow) -> dict[Flow, list[Hop]]:
    """For each source and destination: the sum, any agreeing, and what that destination hears."""
    flows = tuple(Flow(source, joint.destinations[0]) for source in joint.sources)
    first = [Hop("gather", joint.sources, tuple(joint.hears), flows, joint.hears, joint=joint)]

    def hop(kind: Kind, sender: str, receivers: tuple[str, ...], after: list[Hop]) -> Hop:
        hears = dict.fromkeys(receivers, (sender,))
        return Hop(kind, (sender,), receivers, flows, hears, joint=joint, follows=tuple(after))

    if joint.coordinator is not None:
        for relay in joint.choosers:
            first.append(hop("report", relay, (joint.coordinator,), first[-1:]))
        first.append(hop("choice", joint.coordinator, joint.choosers, first[-1:]))
    heard_by: dict[str, list[Hop]] = {name: [] for name in joint.feeds}
    for relay in joint.usual:
        listeners = tuple(name for name, relays in joint.feeds.items() if relay in relays)
        before = [first[-1], *(each for name in listeners for each in heard_by[name][-1:])]
        forwarding = hop("xor", relay, listeners, before)
        for name in listeners:
            heard_by[name].append(forwarding)
    return {
        Flow(source, name): [*first, *hops] if hops else first[:1]
        for source in joint.sources
        for name, hops in heard_by.items()
    }


def links_used(joint: JointFlow) -> Iterator[Route]:
    for name, mask in {
        **{relay: joint.reach[relay] for relay in joint.usual},
        **joint.direct,
    }.items():
        yield from ((source, name) for source in joint.names_in(mask))
    for name, relays in joint.feeds.items():
        yield from ((relay, name) for relay in relays)
    if joint.coordinator is not None:
        yield from ((joint.coordinator, relay) for relay in joint.choosers)
