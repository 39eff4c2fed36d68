"""The MAC that follows the planned schedule."""

from collections.abc import Generator
from itertools import count
from typing import Any, NamedTuple

import simpy

from wplnc_sim.engine.clock import Steps
from wplnc_sim.mac.base import Forwarding, Inlet, Mac, Outlet, Transceiver
from wplnc_sim.mac.election import Election
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.mac.planner.schedule import Schedule


class _Slot(NamedTuple):
    """One node's part in one hop. It has either an inlet or an outlet."""

    offset: int
    hop: Hop
    inlet: Inlet | None
    outlet: Outlet | None


class ScheduledMac(Mac):
    """Each hop has one slot in every exchange, whether or not there is a frame for it."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._elections: dict[Hop, Election] = {}

    def run(self, node: Transceiver, forwarder: Forwarding) -> Steps:
        schedule = self._schedule
        slots = [
            _Slot(offset, hop, forwarder.inlet(hop), None)
            if node.name in hop.hears
            else _Slot(offset, hop, None, forwarder.outlet(hop))
            for offset, hop in schedule.data_parts(node.name)
        ]
        if not slots:
            return
        now = node.now
        for exchange_start in count(schedule.origin, schedule.exchange):
            for offset, hop, inlet, outlet in slots:
                start = exchange_start + offset
                if start < now:
                    continue
                if start > now:
                    yield node.wait(start - now)
                    now = start
                if inlet is not None:
                    inlet.take((yield node.receive(schedule.slot, 1)))
                    now += schedule.slot
                    continue
                assert outlet is not None
                if hop.elected and not (yield from self._is_elected(node, hop, outlet)):
                    continue
                if (packet := outlet.release(1)) is not None:
                    yield node.send_packet(packet, hop.pilot_rows[node.name])
                    now = node.now

    def _is_elected(
        self, node: Transceiver, hop: Hop, outlet: Outlet
    ) -> Generator[simpy.Event, Any, bool]:
        election = self._elections.get(hop)
        if election is None or election.time != node.now:
            election = self._elections[hop] = Election(node.now)
        election.stand(node.name, outlet.bid())
        # The rivals stand at this same tick.
        yield node.wait(0)
        winner, bid = election.winner()
        if winner != node.name:
            outlet.discard(bid.frames)
        return winner == node.name
