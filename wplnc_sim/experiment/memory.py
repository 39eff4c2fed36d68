"""For how many exchanges errors hang together. That decides an interval's sampling unit."""

import math
from collections import defaultdict
from collections.abc import Iterable

from wplnc_sim.experiment.network import Network
from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.nodes.seat import Seat

# Users' code may remember anything. Any memory above one exchange gives long batches.
_UNKNOWN = 2.0


class Memory:
    """0 only if even the symbols within a frame are independent."""

    def __init__(self, network: Network) -> None:
        self._network, scenario = network, network.scenario
        nodes = scenario.nodes.values()
        is_plain = (
            scenario.arq is None
            and not any(each.chosen_by == "learned" for each in network.plan.mappings.values())
            and not any(not node.is_built_in or node.transmitter or node.receiver for node in nodes)
        )
        # Queues carry one exchange's luck over into the next.
        is_plain &= all(state.supply.is_saturated for state in network.world.scorer.flows.values())
        # A wrong map's index spoils a whole frame.
        self._everywhere = bool(network.plan.mappings) if is_plain else _UNKNOWN
        self._seats: dict[str, list[Seat]] = defaultdict(list)
        for receiver in network.receivers:
            self._seats[receiver.node] += [
                seat for seat in receiver.seats if hasattr(seat, "block")
            ]

    def at(self, nodes: Iterable[str], compared: str | None = None) -> float:
        """Of what these nodes detect."""
        memories, world = [float(self._everywhere)], self._network.world
        for node in set(nodes):
            for link in self._network.radios[node].links.values():
                if link.fading is not None or link.outages:
                    symbols = link.fading.memory if link.fading else 0
                    memories.append(max(symbols / world.schedule.exchange, 1))
            memories += [_of_seat(seat) for seat in self._seats[node] if seat.name == compared]
        return max(memories)

    def of_flows(self, flows: Iterable[Flow]) -> float:
        schedule, memories = self._network.world.schedule, []
        for flow in flows:
            path = schedule.paths[flow]
            memory = self.at(node for hop in path for node in hop.hears if node != flow.source)
            # Across exchanges, one error or one fade reaches frames that were offered apart.
            if (spanned := schedule.travel_time(path) / schedule.exchange) > 1:
                memory = max(memory, 1) + 2 * spanned
            memories.append(max(memory, any(hop.kind == "echo" for hop in path)))
        return max(memories)


def _of_seat(seat: Seat) -> float:
    if seat.trainer is not None:
        return seat.trainer.memory
    if seat.csi == "training":
        return math.inf
    if not seat.spec.is_built_in:
        return _UNKNOWN
    return 0 if seat.csi == "perfect" else 1
