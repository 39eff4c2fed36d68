"""What `check` and `list` say, as plain text."""

import math
from collections.abc import Iterator
from itertools import groupby

from wplnc_sim.report.summary import (
    Table,
    described_detector,
    described_link,
    described_type,
    ends_of,
)
from wplnc_sim.scenario import Scenario
from wplnc_sim.scenario.document import parse
from wplnc_sim.scenario.plan import plan
from wplnc_sim.scenario.schema import registered_parts
from wplnc_sim.scenario.shipped import shipped_topologies


def overview(scenario: Scenario) -> list[str]:
    _, flows, frame, schedule = plan(scenario)
    frames = scenario.stop.frames
    seconds = (schedule.origin + frames * schedule.exchange) / scenario.symbol_rate
    lines = [
        f"A frame is {frame.pilots} pilots and {frame.payload_bits} bits at "
        f"{frame.constellation.bits_per_symbol} a symbol: a slot of {schedule.slot} symbols.",
        f"{schedule.origin} symbols of training, then {frames:,} exchanges for {len(flows)} "
        f"flow(s): {seconds:.4g} s simulated.",
        f"{len(scenario.expect)} expectation(s).",
    ]
    if scenario.sweep:
        points = math.prod(map(len, scenario.sweep.values()))
        lines.append(f"A sweep of {points} points over {', '.join(scenario.sweep)}.")
    return lines


def tables(scenario: Scenario) -> list[Table]:
    data = scenario.to_dict()
    nodes = []
    for name, node in data["nodes"].items():
        relay = {key: node.pop(key) for key in ("detector", "compare") if key in node}
        nodes.append([name, described_type(node)])
        if relay:
            nodes.append(["", f"  detector: {described_detector(relay['detector'])}"])
            nodes += [
                ["", f"  compare {k}: {described_detector(v)}"] for k, v in relay["compare"].items()
            ]
    links = [
        [(" <-> " if "between" in link else " -> ").join(ends_of(link)), described_link(link)]
        for link in data["links"]
    ]
    slots = [
        [
            str(index + 1),
            " + ".join(hop.senders),
            ", ".join(hop.receivers),
            ", ".join(" -> ".join(flow) for flow in hop.flows),
        ]
        for index, hop in enumerate(plan(scenario).schedule.hops)
    ]
    return [
        Table("Nodes", ["name", "behaviour"], nodes),
        Table("Links", ["link", "channel"], links),
        Table("One exchange", ["slot", "sends", "listens", "carries"], slots),
    ]


def catalogue() -> Iterator[str]:
    yield "TOPOLOGIES"
    for name, path in shipped_topologies().items():
        yield f"  {name:<26}{parse(path.read_bytes())['name']}"
    for group, parts in groupby(registered_parts(), lambda part: part.group):
        yield f"\n{group.upper()} TYPES"
        for part in parts:
            yield f"  {part.name}" + (f": {part.summary}" if part.summary else "")
            for key in part.keys:
                setting = f"{key.name}: {key.default}" if key.default else key.name
                yield f"      {setting:<26} {key.meaning} [{key.values}]"
