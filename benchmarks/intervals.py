"""How often the 95% intervals cover the true rate, how wide they are, and how many are null.

The true rate is the mean over all repeats. Coverage is among the intervals that were given. Width
is the median interval's, over the central 95% of the repeats' rates.
"""

import argparse
from functools import reduce

import numpy as np
from interval_cases import GROUPS

import wplnc_sim
from wplnc_sim.stats.intervals import Moments

RATES = ["total.ber", "total.fer", "flows.0.ber", "flows.0.fer", "relays.R.ser"]


def cell(samples):
    """`samples` holds each repeat's `Moments`."""
    truth = reduce(Moments.merge, samples, Moments()).rate
    if truth is None:
        return ""
    intervals = [interval for each in samples if (interval := each.interval())]
    if not intervals:
        return "null"
    low, high = np.array(intervals).T
    text = f"{np.mean((low <= truth) & (truth <= high)):.0%}"
    rates = [each.rate for each in samples if each.trials]
    if spread := np.ptp(np.quantile(rates, [0.025, 0.975])):
        text += f", {np.median(high - low) / spread:.1f}"
    if len(intervals) < len(samples):
        text += f" ({len(intervals)} given)"
    return text


def row(scenario, repeats, runs):
    """A repeat adds up `runs` runs, as a sweep's point does."""
    scenario = wplnc_sim.load(scenario)
    results = [wplnc_sim.run(scenario, seed=seed).moments for seed in range(repeats * runs)]
    cells = []
    for path in RATES:
        each_run = [moments.get(path, Moments()) for moments in results]
        cells.append(cell([reduce(Moments.merge, each_run[k::repeats]) for k in range(repeats)]))
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--runs", type=int, default=1, help="runs that one repeat adds up")
    parser.add_argument("--only", default="", help="the groups and cases with this in their name")
    options = parser.parse_args()
    for group, cases in GROUPS.items():
        chosen = [name for name in cases if options.only in f"{group}: {name}"]
        if chosen:
            print(f"\n| {group} | {' | '.join(RATES)} |\n|---|{'---|' * len(RATES)}")
        for name in chosen:
            cells = row(cases[name], options.repeats, options.runs)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
