"""Deep fades are rare, yet cause most errors. A run that met none must still allow for one."""

import math
from collections.abc import Iterable

from wplnc_sim.experiment.network import Network
from wplnc_sim.stats.tally import Tally
from wplnc_sim.tools.registry import Spec

# The share of bits that are wrong in the fade that a wrong bit typically comes from. It is
# E[p^2] / E[p] for BPSK's error rate p under Rayleigh fading, at any high SNR.
_WRONG_IN_A_FADE = 1 / 2 - 1 / math.pi
# With a line of sight this strong, deep fades are 2,000 times as rare as without.
_STEADY_K_DB = 10
# Under Clarke's spectrum, the mean length of a fade 12 dB deep.
_DOPPLER_PERIODS = 0.1


def wrong_symbols(network: Network, links: Iterable[int], tally: Tally) -> float:
    """What one deep fade on any of these links would add to a tally of bits or symbols."""
    length = _longest_fade(network, links)
    if not length:
        return 0
    schedule = network.schedule
    share_of_frame = min(length / schedule.slot, 1)
    trials = tally.trials_within(max(length / schedule.exchange, 1))
    return _WRONG_IN_A_FADE * share_of_frame * trials


def wrong_frames(network: Network, links: Iterable[int], tally: Tally) -> float:
    """The same for frames. Any interval allows for one more wrong exchange, so that gives 0."""
    exchanges = _longest_fade(network, links) / network.schedule.exchange
    return tally.trials_within(exchanges) if exchanges > 1 else 0


def _longest_fade(network: Network, links: Iterable[int]) -> float:
    lengths = [_fade_symbols(network, network.plan.links[index].fading) for index in links]
    return max(lengths, default=0)


def _fade_symbols(network: Network, fading: Spec | None) -> float:
    if fading is None or fading.type_name not in ("rayleigh", "rician"):
        return 0
    settings = dict(fading)
    if settings.get("k_db", -math.inf) >= _STEADY_K_DB:
        return 0
    if settings["block"] is None:
        return float(_DOPPLER_PERIODS * network.scenario.symbol_rate / settings["doppler_hz"])
    schedule = network.schedule
    named = {"slot": schedule.slot, "exchange": schedule.exchange}
    return float(named.get(settings["block"], settings["block"]))
