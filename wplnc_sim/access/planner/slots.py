"""Packs hops into as few slots as it can. Hops that cannot disturb each other share one."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

from wplnc_sim.access.planner.hops import Hop
from wplnc_sim.topology import Topology

Conflicts = dict[Hop, set[Hop]]


def assign_slots(topology: Topology, paths: Iterable[Sequence[Hop]]) -> dict[Hop, int]:
    """Each path lists hops in the order that a frame takes them."""
    hops = _in_travel_order(list(paths))
    # In travel order a frame gets far in one exchange; by saturation an exchange is often shorter.
    slots = _first_fit(topology, hops)
    if _length(slots) > _most_at_one_node(hops) and not any(hop.follows for hop in hops):
        slots = min(slots, _by_saturation(hops, _conflicts(topology, hops)), key=_length)
    renumbered = {slot: k for k, slot in enumerate(dict.fromkeys(slots[hop] for hop in hops))}
    return {hop: renumbered[slots[hop]] for hop in sorted(hops, key=lambda h: renumbered[slots[h]])}


def _length(slots: dict[Hop, int]) -> int:
    return max(slots.values(), default=-1) + 1


def _most_at_one_node(hops: list[Hop]) -> int:
    """No schedule is shorter, since a node takes part in one hop at a time."""
    parts = Counter(node for hop in hops for node in {*hop.senders, *hop.hears})
    return max(parts.values(), default=0)


def _in_travel_order(paths: list[Sequence[Hop]]) -> list[Hop]:
    """Path by path, but a hop only after those that it follows, or that bring its frames."""
    feeders: dict[Hop, list[Hop]] = defaultdict(list)
    for path in paths:
        for before, hop in pairwise(path):
            if hop.kind == "coded" and before.kind == "plain":
                feeders[hop].append(before)
    ordered: dict[Hop, None] = {}

    def add(hop: Hop) -> None:
        if hop not in ordered:
            for earlier in hop.follows:
                add(earlier)
            ordered.update(dict.fromkeys([*feeders[hop], hop]))

    for hop in chain(*paths):
        add(hop)
    return list(ordered)


def _conflicts(topology: Topology, hops: list[Hop]) -> Conflicts:
    sending = defaultdict(list)
    busy = defaultdict(list)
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


def _first_fit(topology: Topology, hops: list[Hop]) -> dict[Hop, int]:
    """Each hop in turn takes the first slot that it can. A set of slots is an integer's bits."""
    sending: dict[str, int] = defaultdict(int)
    listening: dict[str, int] = defaultdict(int)
    in_use = 0
    slots: dict[Hop, int] = {}
    for hop in hops:
        taken = 0
        for node in (*hop.senders, *hop.hears):
            taken |= sending[node] | listening[node]
        # A relay with many neighbours is often busy in every slot, and then they need no look.
        if taken != in_use:
            taken |= _disturbed_slots(topology, hop, sending, listening)
        for earlier in hop.follows:
            taken |= (2 << slots[earlier]) - 1
        lowest_free = ~taken & (taken + 1)
        slots[hop] = lowest_free.bit_length() - 1
        in_use |= lowest_free
        for node in hop.senders:
            sending[node] |= lowest_free
        for node in hop.hears:
            listening[node] |= lowest_free
    return slots


def _disturbed_slots(
    topology: Topology, hop: Hop, sending: dict[str, int], listening: dict[str, int]
) -> int:
    """Those in which this hop would disturb another, or be disturbed."""
    slots = 0
    for listener in hop.hears:
        for loud in topology.disturbers[listener]:
            slots |= sending[loud]
    for sender in hop.senders:
        for listener in topology.listeners[sender]:
            if sender in topology.disturbers[listener]:
                slots |= listening[listener]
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
