"""Drives a network's event loop until its frames are settled, or its time is up."""

import math
from collections.abc import Collection, Iterator
from itertools import count

from wplnc_sim.engine.clock import TimeStandsStillError
from wplnc_sim.simulation.ending import Ending, SourceWatch
from wplnc_sim.simulation.network import Network
from wplnc_sim.simulation.trains import plan_ack_trains, plan_trains
from wplnc_sim.tools.errors import RunError

# The packets and pauses between two flushes of the ledger, for each flow and detector it scores.
_WORK_PER_SCORE = 2048


def exchanges(network: Network, alone: Collection[int] | None = ()) -> Iterator[None]:
    """Runs the network, pausing between exchanges or trains: there the counts are consistent.

    The exchanges in `alone` are in no train. With None, none is.
    """
    clock = network.clock
    ledger = network.ledger
    meters = network.medium.meters
    exchange = network.schedule.exchange
    network.mac.trains = plan_trains(network, alone)
    ack_trains = plan_ack_trains(network)
    boundary = network.schedule.origin + exchange
    next_flush = _WORK_PER_SCORE * len(ledger.flows)
    watch = SourceWatch(network)
    ending = Ending(network)
    idle = 0
    for pauses in count():
        # A trace shows each acknowledgement on the air. A figure's timeline soon ends its own.
        if ack_trains is not None and not network.trace.sinks:
            ack_trains.take_over()
            ack_trains = None
        issued = ledger.frames_issued
        _run_through(network, min(boundary, network.end))
        upcoming = clock.peek()
        if boundary >= network.end:
            is_busy = ledger.frames_in_flight and not ending.is_due(upcoming)
            if watch.has_unsent() or is_busy:
                network.time_out()
            return
        # By the work done, since a flush costs as much where the time was mostly idle.
        if (work := pauses + ledger.packets_sent) >= next_flush:
            ledger.flush()
            scores = len(ledger.flows) + len(ledger.detections.detectors)
            next_flush = work + _WORK_PER_SCORE * scores
        if meters.is_log_full():
            meters.flush(min(boundary, int(network.overtime.begins)))
        idle = idle + 1 if ledger.frames_issued == issued else 0
        if idle or not ledger.frames_in_flight or upcoming == math.inf:
            if watch.has_unsent():
                network.overtime.put_off(boundary)
                idle = watch.check_progress(idle)
            elif ending.is_due(upcoming):
                return
        yield
        boundary += exchange * -int((boundary - upcoming) // exchange)


def _run_through(network: Network, time: int) -> None:
    try:
        network.clock.run_through(time)
    except TimeStandsStillError:
        cause = "a behaviour loops without waiting"
        raise RunError(f"time stands still at symbol {network.clock.now}: {cause}") from None
    except Exception as error:
        failure = network.processes.blame(error)
        raise failure from failure.__cause__ or error


def finish(network: Network, partial: bool) -> int:
    """Closes the counts, and returns the run's length in symbols.

    That is its stated time, or else up to the end of the last exchange in which a frame moved.
    """
    ledger = network.ledger
    end = int(network.overtime.begins)
    if partial:
        # What begins on the tick of the interruption is left out.
        latest = max(ledger.last_settled, ledger.last_issue, ledger.timing.origin + 1)
        end = min(ledger.timing.end_of_exchange(latest), end)
    if not partial and end <= ledger.timing.counted_from:
        seconds = end / network.scenario.symbol_rate
        raise RunError(
            f"the run was over after {seconds:.4g} s, within warm_up_s; send more frames"
        )
    is_drained = not (partial or network.is_timed_out)
    if is_drained and network.scenario.arq is not None:
        _check_nothing_was_abandoned(network)
    for flow, source in network.sources.items():
        source.admit(end)
        for offered in source.queue:
            ledger.left_source_queue(flow, offered, end, len(source.queue))
    network.medium.meters.flush(end, has_run_ended=True)
    ledger.close(end, is_drained)
    return end


def share_done(network: Network) -> float:
    by_time = network.clock.now / network.end
    return max(by_time, network.ledger.frames_issued / network.planned_frames)


def _check_nothing_was_abandoned(network: Network) -> None:
    for (source, _), account in network.ledger.flows.items():
        is_waiting = account.in_flight and network.endpoints[source].awaits_acknowledgements
        if is_waiting and not network.behaviours[source].is_alive:
            raise RunError(
                f"the behaviour of {source!r} returned while frames waited to be sent again; "
                "under arq, carry on while node.has_more(destination)"
            )
