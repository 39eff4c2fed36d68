"""Drives a network's event loop until its frames are settled, or its time is up."""

import math
from collections.abc import Iterator
from itertools import count

from wplnc_sim.engine.clock import TimeStandsStillError
from wplnc_sim.experiment.network import Network
from wplnc_sim.nodes.supply import ENDLESS
from wplnc_sim.tools.errors import RunError

_EXCHANGES_PER_FLUSH = 1024
_IDLE_EXCHANGES = 100_000
_QUIET_EXCHANGES = 64


def exchanges(network: Network) -> Iterator[None]:
    """Runs the network, pausing between exchanges: there the counts are consistent."""
    env, scorer, schedule = network.world.env, network.world.scorer, network.world.schedule
    patience = _QUIET_EXCHANGES * schedule.exchange + network.longest_wait
    boundary = schedule.origin + schedule.exchange
    idle = issued = 0
    for passed in count(1):
        _run_through(network, min(boundary, network.end))
        if boundary >= network.end:
            return
        if not passed % _EXCHANGES_PER_FLUSH:
            scorer.flush()
        upcoming = env.peek()
        idle, issued = (idle + 1 if scorer.issued == issued else 0), scorer.issued
        if idle or not scorer.in_flight or upcoming == math.inf:
            if scorer.unsent:
                idle *= _check_progress(network, idle)
            elif not scorer.in_flight or upcoming - scorer.last_sent > patience:
                return
        yield
        boundary += schedule.exchange * -int((boundary - upcoming) // schedule.exchange)


def _run_through(network: Network, time: int) -> None:
    try:
        network.world.env.run_through(time)
    except TimeStandsStillError:
        cause = "a behaviour loops without waiting"
        raise RunError(f"time stands still at symbol {network.world.env.now}: {cause}") from None
    except Exception as error:
        failure = network.blame(error)
        raise failure from failure.__cause__ or error


def finish(network: Network, partial: bool) -> int:
    """Closes the counts, and returns the run's length in symbols.

    That is its stated time, or else up to the end of the last exchange in which a frame moved.
    """
    env, scorer, schedule = network.world.env, network.world.scorer, network.world.schedule
    is_timed_out = (
        not partial and env.peek() > network.end and bool(scorer.unsent or scorer.in_flight)
    )
    is_timed_out = is_timed_out and network.end < ENDLESS
    last = max(scorer.last_delivery - 1, scorer.last_issue - partial)
    settled = schedule.origin + (schedule.exchange_at(last) + 1) * schedule.exchange
    end = network.end if is_timed_out else min(settled, network.end)
    if not partial and end <= scorer.timing.counted_from:
        seconds = end / network.world.symbol_rate
        raise RunError(
            f"the run was over after {seconds:.4g} s, within warm_up_s; send more frames"
        )
    scorer.close(end, drained=not (partial or is_timed_out))
    return end


def share_done(network: Network) -> float:
    scorer = network.world.scorer
    return max(network.world.env.now / network.end, scorer.issued / network.planned_frames)


def _check_progress(network: Network, idle: int) -> bool:
    """Raises if the run is stuck. Returns whether any frame is waiting to be taken."""
    world, is_waiting = network.world, False
    for (source, _), state in world.scorer.flows.items():
        if not state.unsent:
            continue
        is_waiting |= state.supply.upcoming <= world.env.now or bool(state.supply.queue)
        if not network.behaviours[source].is_alive:
            cause = f"the behaviour of {source!r} has returned"
        elif world.env.peek() == math.inf:
            waiting = [name for name, process in network.behaviours.items() if process.is_alive]
            cause = f"no process can go on; waiting for ever: {', '.join(map(repr, waiting))}"
        elif idle >= _IDLE_EXCHANGES:
            cause = f"{source!r} has taken no frame for {idle} exchanges"
        else:
            continue
        seconds = world.env.now / world.symbol_rate
        raise RunError(f"the run is stuck at {seconds:.6g} s with frames unsent: {cause}")
    return is_waiting
