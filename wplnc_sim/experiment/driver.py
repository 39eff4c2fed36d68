"""Drives a network's event loop until its frames are settled."""

import math
from collections.abc import Iterator
from itertools import count

from wplnc_sim.engine.clock import TimeStandsStillError
from wplnc_sim.errors import RunError
from wplnc_sim.experiment.network import Network
from wplnc_sim.nodes.scorer import FRAMES_IN_FLIGHT

_EXCHANGES_PER_FLUSH = 1024
_IDLE_EXCHANGES = 100_000


def exchanges(network: Network) -> Iterator[None]:
    """Runs the network, pausing between exchanges: there the counts are consistent."""
    env, scorer, schedule = network.world.env, network.world.scorer, network.world.schedule
    boundary = schedule.origin + schedule.exchange
    idle, unsent = 0, scorer.unsent
    for passed in count(1):
        try:
            env.run_through(boundary)
        except TimeStandsStillError:
            cause = "a behaviour loops without waiting"
            raise RunError(f"time stands still at symbol {env.now}: {cause}") from None
        except Exception as error:
            failure = network.blame(error)
            raise failure from failure.__cause__ or error
        if not passed % _EXCHANGES_PER_FLUSH:
            scorer.flush()
        if not scorer.unsettled:
            return
        upcoming = env.peek()
        if scorer.unsent:
            idle, unsent = (idle + 1 if scorer.unsent == unsent else 0), scorer.unsent
            if upcoming == math.inf or idle:
                _check_progress(network, idle)
        elif upcoming - scorer.last_issue > FRAMES_IN_FLIGHT * schedule.exchange:
            return
        yield
        boundary += schedule.exchange * -int((boundary - upcoming) // schedule.exchange)


def duration(network: Network, partial: bool) -> int:
    """In symbols: up to the end of the last exchange in which a frame moved."""
    scorer, schedule = network.world.scorer, network.world.schedule
    last = max(scorer.last_delivery - 1, scorer.last_issue - partial)
    return schedule.origin + (schedule.exchange_at(last) + 1) * schedule.exchange


def _check_progress(network: Network, idle: int) -> None:
    world = network.world
    for source in world.scorer.unfinished_sources():
        if not network.behaviours[source].is_alive:
            cause = f"the behaviour of {source!r} has returned"
        elif world.env.peek() == math.inf:
            waiting = [name for name, process in network.behaviours.items() if process.is_alive]
            cause = f"no process can go on; waiting for ever: {', '.join(map(repr, waiting))}"
        elif idle >= _IDLE_EXCHANGES:
            cause = f"{source!r} has taken no frame for {idle} exchanges"
        else:
            continue
        raise RunError(
            f"the run is stuck at {world.env.now / world.symbol_rate:.6g} s with "
            f"{world.scorer.unsent} frames unsent: {cause}"
        )
