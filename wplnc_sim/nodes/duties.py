"""A node's part in one hop, for all but chains and acknowledgements."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import simpy

from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.nodes.station import Held, Station
from wplnc_sim.phy.decisions import Channel
from wplnc_sim.tools.arrays import Symbols

Outgoing = tuple[Symbols, Sequence[FrameId]]


class Duty:
    """A listening duty defines `take`. A sending one defines `prepare`, and maybe `send`."""

    def __init__(self, station: Station, hop: Hop) -> None:
        self.station, self.node, self.hop = station, station.node, hop
        self.listens = station.node.name in hop.hears
        self.length = station.node.schedule.length(hop)
        self.row = hop.pilot_rows.get(station.node.name, 0)

    def take(self, heard: Reception) -> None:
        raise NotImplementedError

    def prepare(self) -> Any:
        """What to send now, or None."""
        raise NotImplementedError

    def send(self, outgoing: Any) -> simpy.Event:
        return self.node.send_frame(outgoing[0], outgoing[1], self.row)


class SendOne(Duty):
    """The next frame of one flow: its own, or one that it relays."""

    def __init__(self, station: Station, hop: Hop) -> None:
        super().__init__(station, hop)
        flow = hop.flows[self.row]
        self._destination = flow.destination
        self._queue = None if flow.source == self.node.name else station.queues[flow,]
        self._is_needed = flow in station.needed

    def prepare(self) -> Outgoing | None:
        if self._queue is None:
            if (frame := self.station.own_frame(self._destination)) is None:
                return None
            frame_id, symbols = frame
        elif self._queue:
            symbols, (frame_id,), *_ = self.station.release(self._queue)
        else:
            return None
        if self._is_needed:
            self.station.remember(frame_id, symbols)
        return symbols, (frame_id,)


class SendCoded(Duty):
    """Two flows combined; or one alone, once it has waited long enough for a partner."""

    def __init__(self, station: Station, hop: Hop) -> None:
        super().__init__(station, hop)
        self._combined = station.queues[hop.flows]
        self._singles = [station.queues[flow,] for flow in hop.flows]
        self._map = self.node.hnc_map(self.node.name)

    def send(self, outgoing: Any) -> simpy.Event:
        if len(outgoing) > 2 and outgoing.map_index is not None:
            return self.node.send_labels(
                outgoing.symbols, outgoing.frames, self.hop, outgoing.map_index
            )
        return self.node.send_frame(outgoing[0], outgoing[1], 0)

    def prepare(self) -> Outgoing | Held | None:
        station, (first, second) = self.station, self._singles
        if not (first or second):
            return station.release(self._combined) if self._combined else None
        oldest = min(queue[0].since for queue in self._singles if queue)
        is_due = (first and second) or self.node.now - oldest >= station.patience
        if self._combined and not (is_due and oldest < self._combined[0].since):
            return station.release(self._combined)
        if not is_due:
            return None
        parts = [station.release(queue) for queue in self._singles if queue]
        for symbols, (frame,), *_ in parts:
            if frame[:2] in station.needed:
                station.remember(frame, symbols)
        if len(parts) == 1:
            return parts[0][:2]
        return self._map.combine(parts[0].symbols, parts[1].symbols), parts[0].frames + parts[
            1
        ].frames


class HearOne(Duty):
    """Takes one flow's frame from one sender, out of a combination if need be."""

    def __init__(self, station: Station, hop: Hop) -> None:
        super().__init__(station, hop)
        name, senders = self.node.name, hop.hears[self.node.name]
        self._overhears = name not in hop.receivers
        self._position = (
            hop.receivers.index(name) if len(hop.flows) > 1 and not self._overhears else 0
        )
        self._flow: Flow = hop.flows[
            hop.pilot_rows[senders[0]] if self._overhears else -1 - self._position
        ]
        self._is_final = self._flow.destination == name
        self._is_rival = hop.kind == "plain" and len(hop.receivers) > 1
        self._sources = [(s, self._receiver_for(s), self.node.hnc_map(s)) for s in senders]

    def _receiver_for(self, sender: str) -> Any:
        return self.node.receiver(sender)

    def take(self, heard: Reception) -> None:
        station = self.station
        for sender, receiver, hnc in self._sources:
            if sender not in heard.headers or not (frames := heard.headers[sender].frames):
                continue
            wanted, other = (
                (frames[0], frames[-1]) if frames[0][:2] == self._flow else (frames[-1], frames[0])
            )
            known = None if other is wanted else station.known.pop(other, None)
            if wanted[:2] != self._flow or (known is None and other is not wanted):
                continue
            if heard.headers[sender].mapped:
                symbols = self._solve_mapped(sender, receiver.channel(heard), heard, known)
            else:
                symbols = self._decode(receiver, hnc, heard, known)
            if self._is_final:
                station.deliver(wanted, symbols)
            elif self._overhears:
                station.remember(wanted, symbols)
            else:
                if self._is_rival:
                    station.strength[self._flow] = receiver.strength(heard)
                kept = station.screen(receiver, heard, symbols) if station.screen else symbols
                station.hold(self.hop, (self._flow,), (wanted,), kept)

    def _decode(self, receiver: Any, hnc: Any, heard: Reception, known: Symbols | None) -> Symbols:
        symbols: Symbols = receiver.detect(heard)
        return symbols if known is None else hnc.solve(symbols, known, self._position)

    def _solve_mapped(self, relay: str, channel: Channel, heard: Reception, known: Any) -> Symbols:
        mapping = self.node.mapping(self.hop, relay)
        assert mapping is not None
        return mapping.solve(
            heard.samples, channel, known, self._position, self.node.format_of(relay)
        )


class HearSum(Duty):
    """Detects the combination of two frames. If one sender stayed silent, the other goes alone."""

    def __init__(self, station: Station, hop: Hop) -> None:
        super().__init__(station, hop)
        self._both = self.node.receiver(*hop.senders)
        self._singles = [self.node.receiver(sender) for sender in hop.senders]

    def take(self, heard: Reception) -> None:
        station, hop = self.station, self.hop
        first, second = heard.headers.get(hop.senders[0]), heard.headers.get(hop.senders[1])
        frames = (first.frames if first else ()) + (second.frames if second else ())
        if len(frames) == 2:
            receiver, key = self._both, hop.flows
        elif len(frames) == 1:
            place = 0 if first and first.frames else 1
            receiver, key = self._singles[place], hop.flows[place : place + 1]
        else:
            return
        symbols = receiver.detect(heard)
        if len(hop.receivers) > 1:
            station.strength.update(dict.fromkeys(key, receiver.strength(heard)))
        station.hold(
            hop,
            key,
            frames,
            station.screen(receiver, heard, symbols) if station.screen else symbols,
            receiver.map_index,
        )


class Amplify(Duty):
    """Keeps the samples of one slot, and sends them on at unit power in another."""

    def take(self, heard: Reception) -> None:
        self.station.echoes[self.hop.flows] = heard

    def prepare(self) -> Any:
        heard = self.station.echoes.pop(self.hop.flows, None)
        senders = [] if heard is None else [s for s, _ in self.hop.flows if s in heard.headers]
        frames = (
            tuple(frame for sender in senders for frame in heard.headers[sender].frames)
            if heard
            else ()
        )
        return (heard, frames) if frames else None

    def send(self, outgoing: Any) -> simpy.Event:
        heard, frames = outgoing
        scale = float(np.mean(np.abs(heard.samples.astype(complex)) ** 2)) ** -0.5
        return self.node.send_echo(heard, scale, frames)


class HearEcho(HearOne):
    """Subtracts its own signal from what the relay amplified."""

    def _receiver_for(self, sender: str) -> Any:
        return self.node.echo_receiver(self.hop)

    def _decode(self, receiver: Any, hnc: Any, heard: Reception, known: Symbols | None) -> Symbols:
        symbols: Symbols = receiver.detect(heard, known)
        return symbols
