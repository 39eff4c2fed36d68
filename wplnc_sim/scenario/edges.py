"""A scenario's links as the planner sees them: by direction, with their mean quality."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from wplnc_sim.phy.constellation import constellation
from wplnc_sim.scenario.links import Link
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.topology import Edge, Quality, Use


def edges_of(scenario: Scenario, links: Sequence[Link]) -> Iterator[Edge]:
    """`links` are the stated ones, then those from positions."""
    points = constellation(scenario.modulation).points
    gaps = np.abs(points[:, None] - points)
    margin = float(gaps[gaps > 0].min() / 2) ** 2
    for index, link in enumerate(links):
        assert link.snr_db is not None
        snr = 10 ** (link.snr_db / 10) * link.power_gain
        quality = Quality(snr, _k_factor(link), margin)
        use = _use(scenario, link, is_stated=index < len(scenario.links))
        for sender, receiver in link.directions:
            yield Edge(sender, receiver, index, quality, use)


def _k_factor(link: Link) -> float:
    """A fading model of a user's own is taken to keep the power steady."""
    fading = dict(link.fading or {})
    if fading.get("type") == "rician":
        return float(10 ** (fading["k_db"] / 10))
    return 0.0 if fading.get("type") == "rayleigh" else math.inf


def _use(scenario: Scenario, link: Link, is_stated: bool) -> Use | None:
    model = scenario.path_loss
    if model is None or link.snr_db is None:
        return None
    if is_stated:
        is_strong = link.power_gain >= 10 ** ((model.usable_snr_db - link.snr_db) / 10)
        return "usable" if is_strong else None
    if link.snr_db >= model.usable_snr_db:
        return "usable"
    return "avoided" if link.snr_db >= model.avoided_snr_db else "faint"
