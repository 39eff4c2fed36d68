"""How often `ratio_ci` covers the true ratio, which is that of the errors of all repeats together.

Width is the median interval's, over the central 95% of the repeats' ratios. The last column is the
width that dividing the two detectors' own intervals would give, over that of `ratio_ci`.
"""

import argparse

import numpy as np
from scenarios import two_way

import wplnc_sim

OPTIMUM = {"type": "map", "csi": "perfect"}
BLOCKS = {"type": "rayleigh", "block": "exchange"}
DOPPLER = {"type": "rayleigh", "doppler_hz": 200}
TURNING = {"type": "rotation", "hz": 20}


def case(main, other, snr_db, fading=(None, None), frames=300, **more):
    frame = {"payload_bits": 128, "pilots": 16}
    return two_way(main, {"other": other}, 1, fading, frames, snr_db=snr_db, frame=frame, **more)


CASES = {
    "`min_distance` over the optimum, 3 dB": case(OPTIMUM, "min_distance", 3),
    "the same at 7 dB, about 40 errors": case(OPTIMUM, "min_distance", 7),
    "pilots over the optimum, 5 dB": case(OPTIMUM, "map", 5),
    "the optimum over pilots, 8 dB, about 15 errors": case("map", OPTIMUM, 8),
    "pilots over the optimum, block fading, 15 dB": case(OPTIMUM, "map", 15, (BLOCKS,) * 2),
    "the same at 25 dB, about 3 deep fades": case(OPTIMUM, "map", 25, (BLOCKS,) * 2),
    "pilots over the optimum, Doppler, 15 dB": case(OPTIMUM, "map", 15, (DOPPLER,) * 2, 1000),
    "`mixture` over the optimum, turning, 6 dB": case(OPTIMUM, "mixture", 6, (None, TURNING)),
    "pilots over `neural`, block fading, 12 dB": case("neural", "map", 12, (BLOCKS,) * 2, 200),
}


def row(scenario, repeats):
    scenario = wplnc_sim.load(scenario)
    mains = [wplnc_sim.run(scenario, seed=seed)["relays.R"] for seed in range(repeats)]
    others = [each["compare"]["other"] for each in mains]
    errors = [sum(each["symbol_errors"] for each in side) for side in (others, mains)]
    truth = errors[0] / errors[1]
    given = [k for k, each in enumerate(others) if each["ratio_ci"]]
    low, high = np.array([others[k]["ratio_ci"] for k in given]).T
    spread = np.ptp(np.quantile([others[k]["ratio"] for k in given], [0.025, 0.975]))
    own = np.array([[others[k]["ser_ci"], mains[k]["ser_ci"]] for k in given])
    unpaired = own[:, 0, 1] / own[:, 1, 0] - own[:, 0, 0] / own[:, 1, 1]
    return [
        f"{truth:.3f}",
        f"{len(given)}",
        f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        f"{np.median(high - low) / spread:.1f}",
        f"{np.median(unpaired / (high - low)):.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=300)
    repeats = parser.parse_args().repeats
    print("| case | true ratio | given | covered | width | unpaired |\n|---|---|---|---|---|---|")
    for name, scenario in CASES.items():
        print(f"| {name} | {' | '.join(row(scenario, repeats))} |", flush=True)


if __name__ == "__main__":
    main()
