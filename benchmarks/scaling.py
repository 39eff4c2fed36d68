"""Time and peak memory at ten times the length, each run in a process of its own."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import wplnc_sim


def plain(name, changes):
    wplnc_sim.run(name, changes)


def recorded(name, changes):
    with tempfile.TemporaryDirectory() as folder:
        wplnc_sim.run(name, changes, out=folder, record="R")


# By title: how it is run, the topology, and the key that says how long, with its shorter value.
CASES = {
    "two_way_relay": (plain, "two_way_relay", "stop.frames", 1000),
    "reference_relay": (plain, "reference_relay", "stop.frames", 30_000),
    "reference_relay, recorded": (recorded, "reference_relay", "stop.frames", 10_000),
    "aloha": (plain, "aloha", "stop.time_s", 6),
}


def measure(title, factor):
    run, name, key, length = CASES[title]
    run(name, {key: length / 50})
    began = time.perf_counter()
    run(name, {key: factor * length})
    return time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    print("| case | seconds | time at 10x | peak memory at 10x |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for title in sys.argv[1:] or CASES:
            # Compiling takes memory of its own, so the first process is not counted.
            _, short, long = pool.map(measure, [title] * 3, [1 / 50, 1, 10])
            ratios = f"{long[0] / short[0]:.1f} | {long[1] / short[1]:.3f}"
            print(f"| {title} | {short[0]:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
