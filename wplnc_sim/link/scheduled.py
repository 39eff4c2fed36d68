"""The MAC that follows the planned schedule."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import simpy

from wplnc_sim.channel.radio import Medium, Radio
from wplnc_sim.channel.signals import Reception
from wplnc_sim.engine.clock import Steps
from wplnc_sim.link.base import Forwarding, Inlet, Mac, NodeError, Outlet, Transmit
from wplnc_sim.planner.hops import Hop
from wplnc_sim.planner.schedule import Parts, Schedule


class _Sender(NamedTuple):
    name: str
    outlet: Outlet
    transmit: Transmit
    pilot_row: int


class _Listener(NamedTuple):
    radio: Radio
    inlet: Inlet


@dataclass(slots=True, eq=False)
class _Slot:
    """One hop's place in every exchange, and those of its nodes that this MAC serves."""

    hop: Hop
    first_start: int
    length: int
    senders: list[_Sender] = field(default_factory=list)
    rivals: list[_Sender] = field(default_factory=list)
    listeners: list[_Listener] = field(default_factory=list)
    booked: int | None = None
    """When it is next on the agenda."""
    free_from: int = 0
    """When it can next be sent in."""
    listened_at: int | None = None


class ScheduledMac(Mac):
    """Each hop has one slot in every exchange. A slot in which nothing is sent costs no work.

    There is one event at each time at which a slot that is in use begins or ends. It first closes
    the receptions that end then, so that what they bring can be sent on at once.
    """

    reacts = False

    def __init__(
        self,
        schedule: Schedule,
        medium: Medium,
        radios: Mapping[str, Radio],
        transmitters: Mapping[str, Transmit],
    ) -> None:
        super().__init__()
        self._schedule = schedule
        self._exchange = schedule.exchange
        self._clock = medium.clock
        self._radios = radios
        self._transmitters = transmitters
        self._slots: dict[Hop, _Slot] = {}
        self._slots_of_sender: dict[str, list[_Slot]] = defaultdict(list)
        self._own_sends: dict[str, int] = {}
        """By node, when its behaviour last sent by itself."""
        self._agenda: dict[int, list[_Slot]] = {}
        self._receptions: list[tuple[Radio, Inlet, Reception]] = []
        self._receptions_end = 0

    def run(self, node: str, forwarder: Forwarding) -> Steps:
        parts = self._schedule.data_parts(node)
        self._attach(node, parts, forwarder, self._transmitters[node])
        for _, hop in parts:
            self._wake(self._slots[hop])
        self._join_late(node, parts)
        yield self._clock.event()

    def carry_acknowledgements(self, node: str, forwarder: Forwarding, transmit: Transmit) -> None:
        """As `run`, for ARQ's own short transmissions."""
        parts = self._schedule.ack_parts(node)
        self._attach(node, parts, forwarder, transmit)

    def _attach(self, node: str, parts: Parts, forwarder: Forwarding, transmit: Transmit) -> None:
        for offset, hop in parts:
            if hop not in self._slots:
                length = self._schedule.lengths[hop]
                self._slots[hop] = _Slot(
                    hop, self._schedule.origin + offset, length, free_from=self._schedule.origin
                )
                for sender in hop.senders:
                    self._slots_of_sender[sender].append(self._slots[hop])
            slot = self._slots[hop]
            if node in hop.hears:
                slot.listeners.append(
                    _Listener(self._radios[node], forwarder.inlet(hop.listens[node]))
                )
            else:
                outlet = forwarder.outlet(hop.sends[node], partial(self._wake, slot))
                slot.senders.append(_Sender(node, outlet, transmit, hop.pilot_rows[node]))
                if outlet.is_rival:
                    slot.rivals.append(slot.senders[-1])

    def _join_late(self, node: str, parts: Parts) -> None:
        """Lets a node into any slot that has already begun on this very tick."""
        now = self._clock.now
        for _, hop in parts:
            slot = self._slots[hop]
            if slot.listened_at == now and node in hop.hears:
                self._listen(slot, slot.listeners[-1:], now, 1)
            elif slot.listened_at == now:
                self._send(slot, slot.senders[-1], now, 1)

    def note_sent(self, node: str) -> None:
        now = self._own_sends[node] = self._clock.now
        for slot in self._slots_of_sender[node]:
            if (now - slot.first_start) % self._exchange == 0 and slot.listened_at != now:
                self._book(slot, now, now)

    def _wake(self, slot: _Slot) -> None:
        now = self._clock.now
        self._book(slot, now if now > slot.free_from else slot.free_from, now)

    def _book(self, slot: _Slot, earliest: int, now: int) -> None:
        """Puts the slot's first start from that time on the agenda."""
        start = earliest + (slot.first_start - earliest) % self._exchange
        if slot.booked is None or start < slot.booked:
            slot.booked = start
            if start not in self._agenda:
                self._add_tick(start, now)
            self._agenda[start].append(slot)

    def _add_tick(self, time: int, now: int) -> None:
        self._agenda[time] = []
        simpy.Timeout(self._clock, time - now).callbacks.append(self._tick)

    def _tick(self, event: simpy.Event) -> None:
        now = self._clock.now
        if self._receptions and now >= self._receptions_end:
            self._end_receptions()
        for slot in self._agenda[now]:
            if slot.booked == now:
                self._begin(slot, now)
        del self._agenda[now]

    def catch_up(self) -> None:
        if self._receptions and self._clock.now >= self._receptions_end:
            self._end_receptions()

    def _end_receptions(self) -> None:
        ended = self._receptions
        self._receptions = []
        for radio, inlet, heard in ended:
            radio.close(heard)
            try:
                inlet(heard)
            except Exception as error:
                raise NodeError(radio.name) from error

    def _begin(self, slot: _Slot, now: int) -> None:
        """If nothing is sent, it may begin again on this tick, for a behaviour that is late."""
        train = 1
        if self.trains.longest > 1:
            train = self.trains.length_at((now - slot.first_start) // self._exchange)
        slot.booked = None
        is_heard = bool(self._own_sends) and now in map(self._own_sends.get, slot.hop.senders)
        chosen = _elect(slot.rivals) if slot.rivals else None
        for sender in slot.senders:
            is_heard |= self._send(slot, sender, now, train if chosen in (None, sender.name) else 0)
        if is_heard and slot.listened_at != now:
            slot.listened_at = now
            self._listen(slot, slot.listeners, now, train)

    def _send(self, slot: _Slot, sender: _Sender, now: int, batch: int) -> bool:
        """Offers the slot for that many frames, and returns whether the sender took it."""
        name, outlet, transmit, pilot_row = sender
        following = now + (batch or 1) * self._exchange
        try:
            packet = outlet.release(batch) if batch else None
            if packet is not None:
                transmit(packet, pilot_row, now)
                slot.free_from = following
            if (ready := outlet.ready_at()) is not None:
                self._book(slot, ready if ready > following else following, now)
        except Exception as error:
            raise NodeError(name) from error
        return packet is not None

    def _listen(self, slot: _Slot, listeners: list[_Listener], now: int, batch: int) -> None:
        for radio, inlet in listeners:
            self._receptions.append((radio, inlet, radio.open(now, slot.length, batch)))
        end = self._receptions_end = now + slot.length
        if end not in self._agenda:
            self._add_tick(end, now)


def _elect(rivals: list[_Sender]) -> str:
    """The most frames win, then the strongest. The others forget their copies of those frames."""
    bids = {rival.name: rival.outlet.bid() for rival in rivals}
    winner = max(bids, key=lambda name: (len(bids[name].frames), bids[name].strength, name))
    for rival in rivals:
        if rival.name != winner:
            rival.outlet.discard(bids[winner].frames)
    return winner
