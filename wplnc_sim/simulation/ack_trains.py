"""Works acknowledgements out in trains, although ARQ reacts to them.

Whether one gets through depends on its hop and its exchange, and not on which frames it is for. So
a hop is worked out for many exchanges ahead, as if it were used in each. Only the rows in which it
then has frames to acknowledge are counted, and passed on if they got through.
"""

from functools import partial
from heapq import heappop, heappush

import simpy

from wplnc_sim.link.acknowledgements import Acknowledgements, Frames
from wplnc_sim.planner.hops import Hop
from wplnc_sim.simulation.network import Network

# A train has this many rows for each that was used of the one before, so that few are wasted.
_GROWTH = 4


class _HopTrain:
    """One hop's acknowledgements in the coming exchanges."""

    def __init__(self, network: Network, hop: Hop, longest: int) -> None:
        (sender,), (self.flow,) = hop.senders, hop.flows
        self.sender = network.acknowledgements[sender]
        self._network = network
        self._hop = hop
        self._longest = longest
        self._start = network.schedule.origin + network.schedule.offsets[hop]
        self._period = network.schedule.exchange
        self._meters = network.medium.meters
        self._meter = network.radios[sender].meter
        self._pilots = network.plan.air.acks[sender].layout.pilots
        self._first_exchange = self._rows_used = self._airtime = 0
        self._powers: list[float] = []
        """Of each row."""
        self._listeners: list[tuple[Acknowledgements, set[int]]] = []
        """Each with the rows that it loses."""

    def send(self, exchange: int) -> None:
        """Acknowledges the frames that are waiting."""
        frames = self.sender.pop(self.flow)
        start = self._start + exchange * self._period
        if exchange - self._first_exchange >= len(self._powers):
            self._work_out(frames, exchange, start)
        row = exchange - self._first_exchange
        self._rows_used += 1
        end = start + self._airtime
        self._meters.add_sent(self._meter, start, end, 1, self._powers[row], self._pilots, 0)
        for listener, lost in self._listeners:
            if row not in lost:
                listener.take(frames)

    def _work_out(self, frames: Frames, exchange: int, start: int) -> None:
        network, hop = self._network, self._hop
        (sender,) = hop.senders
        rows = min(max(_GROWTH * self._rows_used, 1), self._longest)
        packet = self.sender.packet(frames, start, rows)
        sent, powers = network.framers[sender].rehearse(packet, hop.pilot_rows[sender], start)
        self._first_exchange = exchange
        self._rows_used = 0
        self._airtime = sent.end - sent.start
        self._powers = powers.tolist()
        self._listeners = []
        for name in hop.hears:
            heard = network.radios[name].hear_only(sent, network.schedule.lengths[hop])
            listener = network.acknowledgements[name]
            self._listeners.append((listener, set(listener.lost_in(heard, sender))))


class AckTrains:
    """Carries all acknowledgements, in trains of at most `longest` rows.

    Nothing else happens during their slots, so one event at their start serves for them all.
    """

    def __init__(self, network: Network, longest: int) -> None:
        schedule = network.schedule
        hops = sorted(schedule.ack_hops, key=schedule.offsets.__getitem__)
        self._trains = [_HopTrain(network, hop, longest) for hop in hops]
        self._network = network
        self._first_start = schedule.origin + schedule.offsets[hops[0]]
        self._period = schedule.exchange
        self._booked: list[int] = []
        """A heap of the places of the hops that have frames waiting."""
        self._is_awake = False

    def take_over(self) -> None:
        """Takes the short slots from the MAC. None of them may be under way."""
        for place, train in enumerate(self._trains):
            train.sender.hand_over(train.flow, partial(self._book, place))

    def _book(self, place: int) -> None:
        heappush(self._booked, place)
        if not self._is_awake:
            self._is_awake = True
            self._wake_in((self._first_start - self._network.clock.now) % self._period)

    def _wake_in(self, symbols: int) -> None:
        simpy.Timeout(self._network.clock, symbols).callbacks.append(self._send_all)

    def _send_all(self, event: simpy.Event) -> None:
        self._network.mac.catch_up()
        exchange = (self._network.clock.now - self._first_start) // self._period
        latest = -1
        too_late = []
        while self._booked:
            place = heappop(self._booked)
            if place > latest:
                latest = place
                self._trains[place].send(exchange)
            else:
                too_late.append(place)
        self._booked = sorted(too_late)
        self._is_awake = bool(too_late)
        if too_late:
            self._wake_in(self._period)
