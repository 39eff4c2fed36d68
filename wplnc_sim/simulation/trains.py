"""Decides whether a run may work out several exchanges at once, and how many.

It may if no part of it `reacts` to what happened in an earlier exchange: then every exchange does
the same with other frames, at other times. Counts do not depend on the answer.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, pairwise
from typing import Protocol

import numpy as np

from wplnc_sim.detectors.specs import LearnedSpec, has_memory
from wplnc_sim.link.base import Trains
from wplnc_sim.planner.schedule import Schedule
from wplnc_sim.scenario import Scenario
from wplnc_sim.simulation.ack_trains import AckTrains
from wplnc_sim.simulation.network import Network

# Enough to spread the cost of Python thinly, and few enough to stay in the processor's cache.
SAMPLES_IN_A_TRAIN = 2**17
# A shorter train loses more to Python than it gains from the cache.
_WORTHWHILE_TRAIN = 16
# How many times as many samples a run may hold at once, to reach that length.
_BEYOND_THE_CACHE = 32
# Where a frame may take long, Ctrl-C and the progress bar would wait for a longer one.
_SLOW_TRAIN = 8
# The last of these trains runs past the end of the run, so a longer one would waste more.
_ACK_TRAIN = 200
_LARGE_BLOCK = 2**24


class Part(Protocol):
    @property
    def reacts(self) -> bool:
        """Whether what it sends, or when, may differ in kind from one exchange to the next."""


def plan_trains(network: Network, alone: Collection[int] | None = ()) -> Trains:
    """The exchanges in `alone` go by themselves, for whoever watches them. With None, all do."""
    if alone is None or not _every_exchange_is_alike(network):
        return Trains()
    schedule = network.schedule
    if network.scenario.warm_up_s:
        alone = [*alone, schedule.exchange_at(network.ledger.timing.counted_from)]
    flows_end = [source.left for source in network.sources.values()]
    last = min(max(flows_end), schedule.exchange_at(network.end))
    breaks = [*flows_end, *alone, *(each + 1 for each in alone)]
    # Once glibc has freed a block this large, it keeps smaller ones for reuse; see mallopt(3).
    # Otherwise each train's arrays are new pages, whose faults take a third of the time.
    np.empty(_LARGE_BLOCK, np.uint8)
    return Trains(_longest_train(network, schedule.slot), [min(each, last) for each in breaks])


def plan_ack_trains(network: Network) -> AckTrains | None:
    """Returns trains that can take ARQ's acknowledgements over, if there can be any."""
    if not (network.acknowledgements and _acknowledgements_keep_apart(network)):
        return None
    return AckTrains(network, min(_longest_train(network, network.schedule.ack_slot), _ACK_TRAIN))


def _longest_train(network: Network, slot: int) -> int:
    schedule = network.schedule
    # A large network holds many trains at once.
    samples = slot * max(len(schedule.hops) // 4, 1)
    profiles = {link.profile for link in network.links.values()}
    samples *= max(each.antennas * (each.tail + 1) for each in profiles)
    samples *= max(network.plan.air.samples_per_symbol.values())
    # Long frames spread the cost of Python by themselves.
    worthwhile = min(SAMPLES_IN_A_TRAIN // slot, _WORTHWHILE_TRAIN)
    shortest = min(SAMPLES_IN_A_TRAIN * _BEYOND_THE_CACHE // samples, worthwhile)
    longest = max(SAMPLES_IN_A_TRAIN // samples, shortest, 1)
    fadings = (link.fading for link in network.links.values() if link.fading is not None)
    reach = min((fading.kept_symbols for fading in fadings), default=math.inf)
    longest = max(int(min(longest, reach / schedule.exchange)), 1)
    is_searched = any(each.spread is not None or each.has_carrier_offset for each in profiles)
    detectors = (each for node in network.scenario.nodes.values() for each in node.detectors)
    if is_searched or not all(each.is_built_in for each in detectors):
        return min(longest, _SLOW_TRAIN)
    return longest


def _parts(network: Network) -> Iterator[Part]:
    yield network.mac
    yield network.plan.air
    yield from network.scenario.nodes.values()
    yield from network.endpoints.values()
    yield from network.links.values()
    yield from (rule for _, rule in network.schedule.sendings())
    yield from (rule for _, rule in network.schedule.listenings())


def _every_exchange_is_alike(network: Network) -> bool:
    if any(part.reacts for part in _parts(network)):
        return False
    schedule = network.schedule
    nodes = network.scenario.nodes.values()
    may_drop = network.plan.frame_format.has_crc and any(
        getattr(node, "check_crc", False) for node in nodes
    )
    # These may have nothing to send in some rows of a train.
    unsure = {node for node, rule in schedule.sendings() if may_drop and rule.draws_on}
    return (
        _frames_arrive_in_their_exchange(schedule)
        and _gaps_only_pass_through(schedule, unsure)
        and _decoding_keeps_its_order(network.scenario)
        and all(_keeps_its_order(network, name, unsure) for name in network.radios)
    )


def _acknowledgements_keep_apart(network: Network) -> bool:
    """Nothing but its own listeners may hear one, and nothing but its hop and time decide it."""
    schedule = network.schedule
    if not all(node.keeps_to_schedule for node in network.scenario.nodes.values()):
        return False
    # A frame that is detected late may just miss the first of the short slots.
    if schedule.has_late_detection:
        return False
    impairments = (
        each
        for radio in network.radios.values()
        for each in chain(radio.transmitter, *radio.mixer.impairments)
    )
    if any(each.has_memory for each in impairments):
        return False
    senders_at: dict[int, set[str]] = defaultdict(set)
    for hop in schedule.ack_hops:
        senders_at[schedule.offsets[hop]].update(hop.senders)
    return not any(link.reacts for link in network.links.values()) and all(
        len(senders_at[schedule.offsets[hop]] & network.radios[name].links.keys()) == 1
        for hop in schedule.ack_hops
        for name in hop.hears
    )


def _frames_arrive_in_their_exchange(schedule: Schedule) -> bool:
    return all(
        schedule.offsets[hop] < schedule.offsets[following]
        for path in schedule.paths.values()
        for hop, following in pairwise(path)
    )


def _gaps_only_pass_through(schedule: Schedule, unsure: set[str]) -> bool:
    """A dropped frame must leave mere silence: no other combination, and no less interference."""
    senders_at = Counter(schedule.offsets[hop] for hop in schedule.hops for _ in hop.senders)
    return all(
        senders_at[schedule.offsets[hop]] == len(rule.draws_on) + len(rule.starts) == 1
        for hop in schedule.hops
        for node, rule in hop.sends.items()
        if node in unsure
    )


def _keeps_its_order(network: Network, name: str, unsure: set[str]) -> bool:
    """A part with a memory, such as a learner, takes a train row by row.

    That is the order of time only if it serves one slot, and there in every exchange.
    """
    radio = network.radios[name]
    hops = [hop for _, hop in network.schedule.data_parts(name)]
    heard = [hop.hears[name] for hop in hops if name in hop.hears]
    senders = [sender for group in heard for sender in group]
    is_sure = unsure.isdisjoint(senders)
    if any(each.has_memory for each in radio.transmitter) and (
        name in unsure or len(hops) - len(heard) > 1
    ):
        return False
    if any(each.has_memory for each in chain(*radio.mixer.impairments)):
        return is_sure and len(heard) <= 1
    # Each set of senders has a receiver of its own.
    is_apart = len(set(senders)) == len(senders)
    detectors = network.scenario.nodes[name].detectors
    return (is_sure and is_apart) or not any(map(has_memory, detectors))


def _decoding_keeps_its_order(scenario: Scenario) -> bool:
    """A user's code or detector may keep state, and a train would call it in another order.

    One code serves every slot. A detector decides on a whole train before it is asked for any soft
    output, unless it is a learner.
    """
    if scenario.code is None:
        return True
    return scenario.code.is_built_in and all(
        each.is_built_in or isinstance(each, LearnedSpec)
        for node in scenario.nodes.values()
        for each in node.detectors
    )
