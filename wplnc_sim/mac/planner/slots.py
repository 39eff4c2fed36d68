"""Packs hops into as few slots as it can. Hops that cannot disturb each other share one."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise

from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.topology import Topology

Conflicts = dict[Hop, set[Hop]]


def assign_slots(topology: Topology, paths: Iterable[Sequence[Hop]]) -> dict[Hop, int]:
    """Each path lists hops in the order that a frame takes them."""
    hops = _in_travel_order(list(paths))
    conflicts = _conflicts(topology, hops)
    # In travel order a frame gets far in one exchange; by saturation an exchange is often shorter.
    slots = min(
        _first_fit(hops, conflicts),
        _by_saturation(hops, conflicts),
        key=lambda s: max(s.values(), default=0),
    )
    renumbered = {slot: k for k, slot in enumerate(dict.fromkeys(slots[hop] for hop in hops))}
    return {hop: renumbered[slots[hop]] for hop in sorted(hops, key=lambda h: renumbered[slots[h]])}


def _in_travel_order(paths: list[Sequence[Hop]]) -> list[Hop]:
    """Path by path, but a coded hop only after the hops that bring both its frames."""
    feeders: dict[Hop, list[Hop]] = defaultdict(list)
    for path in paths:
        for before, hop in pairwise(path):
            feeders[hop] += [before] * (hop.kind == "coded" and before.kind == "plain")
    return list(
        dict.fromkeys(each for path in paths for hop in path for each in (*feeders[hop], hop))
    )


def _conflicts(topology: Topology, hops: list[Hop]) -> Conflicts:
    sending, busy = defaultdict(list), defaultdict(list)
    for hop in hops:
        for node in hop.senders:
            sending[node].append(hop)
        for node in (*hop.senders, *hop.hears):
            busy[node].append(hop)
    conflicts: Conflicts = {hop: set() for hop in hops}
    for hop in hops:
        rivals = {other for node in (*hop.senders, *hop.hears) for other in busy[node]}
        rivals.update(
            o for n in hop.hears for loud in topology.disturbers[n] for o in sending[loud]
        )
        for other in rivals - {hop}:
            conflicts[hop].add(other)
            conflicts[other].add(hop)
    return conflicts


def _first_fit(hops: list[Hop], conflicts: Conflicts) -> dict[Hop, int]:
    slots: dict[Hop, int] = {}
    for hop in hops:
        taken = {slots[other] for other in conflicts[hop] if other in slots}
        slots[hop] = next(slot for slot in count() if slot not in taken)
    return slots


def _by_saturation(hops: list[Hop], conflicts: Conflicts) -> dict[Hop, int]:
    """Brélaz's DSATUR: always the hop with the fewest slots left to it."""
    places = {hop: k for k, hop in enumerate(hops)}
    taken: dict[Hop, set[int]] = {hop: set() for hop in hops}
    heap = [(0, -len(conflicts[hop]), k) for hop, k in places.items()]
    heapq.heapify(heap)
    slots: dict[Hop, int] = {}
    while heap:
        if (hop := hops[heapq.heappop(heap)[2]]) in slots:
            continue
        slots[hop] = slot = next(slot for slot in count() if slot not in taken[hop])
        for other in conflicts[hop]:
            if other not in slots and slot not in taken[other]:
                taken[other].add(slot)
                heapq.heappush(heap, (-len(taken[other]), -len(conflicts[other]), places[other]))
    return slots
