"""What a scenario asks of each flow, in symbols."""

import math
from collections.abc import Iterator

from wplnc_sim.mac.planner.hops import Flow
from wplnc_sim.nodes.supply import ENDLESS, Demand
from wplnc_sim.nodes.traffic import TrafficSetup
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.plan import Plan
from wplnc_sim.tools.seeds import Seeds

_SPARE_FRAMES = 64


def demands(scenario: Scenario, plan: Plan, seeds: Seeds) -> dict[Flow, Demand]:
    found = {}
    for flow, index in plan.flows.items():
        stated = scenario.flows[index]
        seconds = stated.traffic.build(TrafficSetup(seeds.rng("traffic", *flow)))
        found[flow] = Demand(
            payload_bits=stated.payload_bits or scenario.frame.payload_bits,
            frames=scenario.stop.frames or ENDLESS,
            arrivals=None
            if seconds is None
            else _in_symbols(iter(seconds), scenario.symbol_rate, plan.schedule.origin),
            queue_frames=scenario.nodes[flow.source].queue_frames,
            file=dict(stated.traffic)["path"] if stated.traffic.type_name == "file" else None,
            planned_trip=round_trip(scenario, plan, flow),
        )
    return found


def round_trip(scenario: Scenario, plan: Plan, flow: Flow) -> int:
    """From sending a frame to its arrival, or under ARQ to that of its acknowledgement."""
    schedule = plan.schedule
    path = schedule.paths[flow]
    trip = schedule.travel_time([*path, *schedule.ack_paths.get(flow, ())])
    for hop in path:
        if hop.kind == "coded":
            wait_s = max(dict(scenario.nodes[relay])["wait_s"] for relay in hop.senders)
            wait = round(wait_s * scenario.symbol_rate)
            trip += -(-wait // schedule.exchange) * schedule.exchange
    return trip


def _in_symbols(seconds: Iterator[float], symbol_rate: float, origin: int) -> Iterator[int]:
    latest = 0.0
    for time in seconds:
        if not latest <= time < math.inf:
            raise ValueError(f"traffic must give finite, rising times; {time} follows {latest}")
        latest = time
        yield origin + round(time * symbol_rate)


def horizon(scenario: Scenario, plan: Plan) -> int:
    """More frames than one flow can have on their way, queues included."""
    return _SPARE_FRAMES + max(
        sum(
            2 + 2 * scenario.nodes[hop.receivers[0]].queue_frames * (hop is not path[-1])
            for hop in path
        )
        for path in plan.schedule.paths.values()
    )
