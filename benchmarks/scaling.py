"""Time and peak memory at ten times as many frames, each run in a process of its own."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import wplnc_sim

CASES = {"two_way_relay": 1000, "reference_relay": 30_000}


def measure(name, frames):
    wplnc_sim.run(name, {"stop.frames": 20})
    began = time.perf_counter()
    wplnc_sim.run(name, {"stop.frames": frames})
    return time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    print(
        "| topology | frames | seconds | time at 10x | peak memory at 10x |\n|---|---|---|---|---|"
    )
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, frames in CASES.items():
            # Compiling takes memory of its own, so the first process is not counted.
            _, short, long = pool.map(measure, [name] * 3, [20, frames, 10 * frames])
            ratios = f"{long[0] / short[0]:.1f} | {long[1] / short[1]:.3f}"
            print(f"| {name} | {frames} | {short[0]:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
