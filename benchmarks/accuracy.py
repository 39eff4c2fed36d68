"""The learned detectors' symbol errors, over those of `map` with perfect knowledge."""

import cmath
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from scenarios import two_way

import wplnc_sim
from wplnc_sim import theory

COMPARE = {
    "optimum": {"type": "map", "csi": "perfect"},
    "map, pilots": {"type": "map"},
    "mixture": {"type": "mixture"},
    "frozen": {"type": "neural", "retrain": "never"},
}
COLUMNS = ["neural", *list(COMPARE)[1:]]
SEEDS = range(5)


def turning(hz):
    return {"type": "rotation", "hz": hz}


WALKING = {"type": "rayleigh", "doppler_hz": 1.5}
DRIFTS = {
    "BPSK, 8 dB, 2 Hz (the main job)": {"snr_db": 8, "fading": (None, turning(2))},
    "BPSK, 7 dB, 6 Hz, 10 turns": {"snr_db": 7, "fading": (None, turning(6)), "frames": 789},
    "QPSK, 14 dB, +4 and -2 Hz, 6 turns": {
        "modulation": "qpsk",
        "snr_db": 14,
        "fading": (turning(4), turning(-2)),
        "frames": 919,
    },
    "BPSK, 15 dB, Rayleigh at 1.5 Hz": {"snr_db": 15, "fading": (WALKING,) * 2, "frames": 3000},
}


def ratios(settings):
    relay = wplnc_sim.run(two_way("neural", COMPARE, **settings))["relays.R"]
    errors = {name: each["symbol_errors"] for name, each in relay["compare"].items()}
    errors["neural"] = relay["symbol_errors"]
    return [errors[name] / errors["optimum"] for name in COLUMNS]


def fixed_channels():
    """Every cell of a grid whose optimum errs at 1e-3 or more, long enough for 500 errors."""
    grid = product(["bpsk", "qpsk"], [0.5, 1, 2], range(0, 180, 25), range(0, 21, 4))
    for seed, (modulation, magnitude, degrees, snr_db) in enumerate(grid):
        h = cmath.rect(magnitude, np.radians(degrees))
        rate = theory.two_way_relay(modulation, snr_db, h).relay_ser
        if rate >= 1e-3:
            frames = max(100, round(500 / rate / (1024 if modulation == "bpsk" else 512)))
            yield {
                "modulation": modulation,
                "snr_db": snr_db,
                "h": h,
                "frames": frames,
                "seed": seed,
            }


def report(pool, name, runs):
    table = np.array(list(pool.map(ratios, runs)))
    cells = [f"{np.median(column):.2f} ({column.max():.2f})" for column in table.T]
    print(f"| {name} | {len(table)} | {' | '.join(cells)} |", flush=True)


def main():
    print(f"| median (worst) | runs | {' | '.join(COLUMNS)} |\n|---|---|{'---|' * len(COLUMNS)}")
    with ProcessPoolExecutor() as pool:
        report(pool, "Fixed channels", fixed_channels())
        for name, settings in DRIFTS.items():
            report(pool, name, [settings | {"seed": seed} for seed in SEEDS])


if __name__ == "__main__":
    main()
