"""The results' fields for random access. All follow from sums that add up over runs."""

from collections.abc import Mapping
from dataclasses import fields

from wplnc_sim.experiment.frame_fields import Fields, Sums, rate_fields
from wplnc_sim.metrics.access import SlotCounts
from wplnc_sim.stats.intervals import Moments


def access_fields(sums: Sums, wrong_sets: Mapping[str, Moments]) -> Fields:
    """`sums` are by their path below `access`, and `wrong_sets` by receiver."""
    slots = sums["slots"]
    return {
        "slots": slots,
        "transmissions": sums["transmissions"],
        "load": sums["transmissions"] / slots if slots else None,
        "frames_per_slot": sums["deliveries"] / slots if slots else None,
        "receivers": {
            name: {
                "slots": moments.trials,
                "wrong_sets": moments.errors,
                **rate_fields("wrong_set_rate", moments),
                **{each.name: sums[f"receivers.{name}.{each.name}"] for each in fields(SlotCounts)},
            }
            for name, moments in wrong_sets.items()
        },
    }
