"""One sweep on one worker and on two, start-up included, taking turns."""

import tempfile
from time import perf_counter

from scenarios import two_way

import wplnc_sim

SCENARIO = two_way(
    csi="perfect",
    frame={"payload_bits": 8192},
    frames=2000,
    sweep={"snr_db": "0:1:9"},
    until={"max_frames": 48_000},
)


def timed(workers):
    with tempfile.TemporaryDirectory() as folder:
        began = perf_counter()
        rows = wplnc_sim.sweep(SCENARIO, folder, workers=workers, report=False).rows
        return perf_counter() - began, rows


def main():
    wplnc_sim.run(SCENARIO, {"stop.frames": 1})
    for _ in range(2):
        (one, rows) = timed(1)
        (two, same_rows) = timed(2)
        assert rows == same_rows
        print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times", flush=True)


if __name__ == "__main__":
    main()
