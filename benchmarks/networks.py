"""The cost of a transmitted frame on a small and a large mesh of the same density."""

from time import perf_counter

import numpy as np

import wplnc_sim
from wplnc_sim.scenario.plan import plan

SPACING_M, PAYLOAD_BITS, PILOTS = 28, 1024, 32


def mesh(columns, rows):
    """A jittered grid. A quarter of the nodes each swap frames with one three steps away."""
    rng = np.random.default_rng(0)
    grid = [(x, y) for x in range(columns) for y in range(rows)]
    nodes = {
        f"{x}-{y}": {
            "behaviour": "relay",
            "position": list(SPACING_M * np.array([x, y]) + rng.uniform(-3, 3, 2)),
        }
        for x, y in grid
    }
    near = [
        (a, b) for a in grid for b in grid if a < b and abs(a[0] - b[0]) + abs(a[1] - b[1]) == 3
    ]
    pairs = rng.choice(near, len(grid) // 4, replace=False)
    flows = [{"between": [f"{x}-{y}" for x, y in pair]} for pair in pairs]
    return {
        "nodes": nodes,
        "path_loss": {},
        "flows": flows,
        "stop": {"frames": 20_000 // len(grid)},
    }


def timed(scenario, changes):
    began = perf_counter()
    result = wplnc_sim.run(scenario, changes)
    sent = result["sums.airtime_s"] * scenario.symbol_rate / (PAYLOAD_BITS + PILOTS)
    return perf_counter() - began, sent


def main():
    """A frame's cost is what it adds to a run of one frame a flow, which is nearly all set-up."""
    scenarios = [wplnc_sim.load(mesh(*shape)) for shape in ((5, 4), (20, 10))]
    lengths = ({"stop.frames": 1}, {"seed": 0})
    turns = [[[timed(each, length) for length in lengths] for each in scenarios] for _ in range(4)]
    print("| nodes | flows | slots | planning (s) | all set-up (s) | µs a transmitted frame |")
    print("|---|---|---|---|---|---|")
    costs = []
    for scenario, (short, long) in zip(scenarios, np.min(turns, axis=0), strict=True):
        began = perf_counter()
        planned = plan(scenario)
        costs.append(1e6 * (long[0] - short[0]) / (long[1] - short[1]))
        sizes = f"{len(scenario.nodes)} | {len(planned.flows)} | {planned.schedule.data_slots}"
        print(f"| {sizes} | {perf_counter() - began:.2f} | {short[0]:.2f} | {costs[-1]:.0f} |")
    print(f"\nThe large network costs {costs[1] / costs[0]:.2f} times as much a frame.")


if __name__ == "__main__":
    main()
