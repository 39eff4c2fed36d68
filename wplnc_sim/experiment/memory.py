"""For how many exchanges errors hang together. That decides an interval's sampling unit."""

import math
from collections.abc import Iterable

from wplnc_sim.experiment.network import Network
from wplnc_sim.nodes.seat import Seat

# Users' code may remember anything. Any memory above one exchange gives long batches.
_UNKNOWN = 2.0


def memory_at(network: Network, nodes: Iterable[str], compared: str | None = None) -> float:
    """Of what these nodes detect: 0 only if even the symbols within a frame are independent."""
    nodes = set(nodes)
    memories = [0.0]
    if not all(spec.is_built_in for spec in network.scenario.nodes.values()):
        memories.append(_UNKNOWN)
    for radio in network.radios.values():
        memories += [_UNKNOWN] * bool(radio.transmitter or radio.receiver)
    for node in nodes:
        for link in network.radios[node].links.values():
            if link.fading is not None:
                memories.append(max(link.fading.memory / network.world.schedule.exchange, 1))
    for receiver in network.receivers:
        if receiver.node in nodes:
            memories += [_of_seat(seat) for seat in receiver.seats if seat.name == compared]
    return max(memories)


def _of_seat(seat: Seat) -> float:
    if seat.trainer is not None:
        return seat.trainer.memory
    if seat.csi == "training":
        return math.inf
    if not seat.spec.is_built_in:
        return _UNKNOWN
    return 0 if seat.csi == "perfect" else 1
