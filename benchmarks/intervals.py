"""How often the 95% intervals cover the true rate, and how wide they are.

The true rate is the mean over all repeats. Width is the median interval's, over the central 95%
of the repeats' rates.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scenarios import two_way

import wplnc_sim

RATES = ["total.ber", "total.fer", "flows.0.ber", "flows.0.fer", "relays.R.ser"]


def case(snr_db, fading=None, frames=1000, **more):
    frame = {"payload_bits": 256}
    return two_way(snr_db=snr_db, fading=(fading, fading), frames=frames, frame=frame, **more)


def rayleigh(**time_scale):
    return {"type": "rayleigh", **time_scale}


CASES = {
    "fixed, 7 dB": case(7, frames=300),
    "fixed, 9 dB, about 10 errors": case(9, frames=300),
    "fixed, 6 dB, mixture": case(6, frames=200, detector="mixture"),
    "block per exchange, 10 dB": case(10, rayleigh(block="exchange"), frames=300),
    "block per exchange, 25 dB": case(25, rayleigh(block="exchange")),
    "block per slot, 15 dB": case(15, rayleigh(block="slot"), frames=300),
    "block of 10,000 symbols, 10 dB": case(10, rayleigh(block=10_000)),
    "Clarke, 23 periods, 10 dB": case(10, rayleigh(doppler_hz=40)),
    "Clarke, 115 periods, 0 dB": case(0, rayleigh(doppler_hz=200)),
    "Clarke, 115 periods, 10 dB": case(10, rayleigh(doppler_hz=200)),
    "Clarke, 115 periods, 20 dB": case(20, rayleigh(doppler_hz=200)),
}


def measure(scenario, seed):
    result = wplnc_sim.run(scenario, seed=seed)
    return [[result[path], *result[f"{path}_ci"]] for path in RATES]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    repeats = parser.parse_args().repeats
    print(f"| coverage, width | {' | '.join(RATES)} |\n|---|{'---|' * len(RATES)}")
    with ProcessPoolExecutor() as pool:
        for name, scenario in CASES.items():
            runs = pool.map(partial(measure, scenario), range(repeats), chunksize=10)
            cells = []
            for rate, low, high in np.array(list(runs)).transpose(1, 2, 0):
                coverage = np.mean((low <= rate.mean()) & (rate.mean() <= high))
                spread = np.ptp(np.quantile(rate, [0.025, 0.975]))
                width = f"{np.median(high - low) / spread:.2f}" if spread else "no spread"
                cells.append(f"{coverage:.1%}, {width}")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
