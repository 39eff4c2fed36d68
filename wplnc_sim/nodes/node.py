"""All that a behaviour can know and do. Times are whole symbols."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, repeat
from operator import attrgetter
from typing import Any

import numpy as np
import simpy

from wplnc_sim.engine.radio import Outcome, Radio
from wplnc_sim.engine.signals import Echo, FrameId, Header, Reception
from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.nodes.echo import EchoReceiver
from wplnc_sim.nodes.mapping import Mapping
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.receivers import Receivers
from wplnc_sim.nodes.scorer import Frame
from wplnc_sim.nodes.specs import NodeSpec
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.checksum import word_symbols
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.records import maker
from wplnc_sim.tools.registry import Spec

_header = maker(Header)
LONGEST_RECEPTION = 2**26


class Node:
    """Methods that return an event take time: `yield` the event to wait for it."""

    def __init__(
        self,
        name: str,
        spec: NodeSpec,
        radio: Radio,
        world: World,
        on_receiver: Callable[[Receiver], None],
    ) -> None:
        self.name = name
        self.neighbours = tuple(radio.links)
        """The nodes that this one hears, sorted by name."""
        self.rng = world.seeds.rng("node", name)
        self.symbol_rate = world.symbol_rate
        self.frame_format = world.formats[name]
        self.schedule = world.schedule
        self.settings = spec
        """This node's own entry in the scenario."""
        self.horizon, self.arq_retries = world.scorer.horizon, world.arq_retries
        self._pilot_rows = {
            flow.destination: path[0].pilot_rows[name]
            for flow, path in world.schedule.paths.items()
            if flow.source == name
        }
        self.destinations = tuple(self._pilot_rows)
        """Where this node's own flows go."""
        self._radio, self._world, self._env, self._scorer = radio, world, world.env, world.scorer
        self._checked, self._sent = world.frame_format.checked, world.scorer.on_air[name]
        self._ack_format = world.ack_format.with_points(self.frame_format.constellation)
        self._receivers = Receivers(name, spec, world, on_receiver)

    now: Any = property(attrgetter("_env.now"))

    def wait(self, symbols: int) -> simpy.Event:
        return simpy.Timeout(self._env, _whole(symbols, 0))

    def wait_until(self, time: int) -> simpy.Event:
        """Does not wait if `time` has passed."""
        return self.wait(max(time - self._env.now, 0))

    def slots(self) -> Iterator[tuple[int, Hop]]:
        """The start of each slot in which the schedule has this node send or listen, for ever."""
        origin, exchange = self.schedule.origin, self.schedule.exchange
        parts = self.schedule.parts(self.name)
        series = [zip(count(origin + offset, exchange), repeat(hop)) for offset, hop in parts]
        return chain.from_iterable(zip(*series, strict=True))

    def send(self, samples: Array) -> simpy.Event:
        """Transmits any complex samples, one a symbol. Mean power 1 gives the link's `snr_db`."""
        copied = np.array(samples, np.complex64)
        if copied.ndim != 1 or not copied.size or not np.isfinite(copied).all():
            raise ValueError("send takes a flat, non-empty array of finite samples")
        return self._radio.send(self.now, copied, Header())

    def send_frame(
        self, symbols: Symbols, frames: Sequence[FrameId], pilot_row: int | None = None
    ) -> simpy.Event:
        """Transmits pilots and `symbols`, and tells receivers which `frames` those stand for.

        `pilot_row` is by default the schedule's for this node's own frames, and otherwise 0.
        """
        symbols, frames, now = self._checked(symbols), tuple(frames), self._env.now
        if frames:
            if type(frames[0]) is not FrameId:
                raise TypeError("send_frame takes a list of frame ids, such as [frame.id]")
            self._scorer.note_sent(frames, now)
        if pilot_row is None:
            is_own = len(frames) == 1 and frames[0].source == self.name
            pilot_row = self._pilot_rows[frames[0].destination] if is_own else 0
        self._sent.append((now, symbols))
        header = _header((frames, pilot_row, False, (), None, False))
        return self._radio.send(now, self.frame_format.modulate(symbols, pilot_row), header)

    def send_labels(
        self, labels: Symbols, frames: Sequence[FrameId], hop: Hop, map_index: int
    ) -> simpy.Event:
        """Transmits labels under one of the maps of `mapping(hop)`, and which one it is."""
        mapping = self.mapping(hop, self.name)
        assert mapping is not None
        self._scorer.note_sent(frames, self.now)
        samples = mapping.modulate(labels, map_index, self.frame_format)
        return self._radio.send(self.now, samples, Header(tuple(frames), mapped=True))

    def mapping(self, broadcast: Hop, relay: str) -> Mapping | None:
        """The maps that `relay` may use for a broadcast, if a plain one will not do."""
        path = self.schedule.paths[broadcast.flows[0]]
        return self._world.mappings.get((relay, path[path.index(broadcast) - 1].senders))

    def format_of(self, node: str) -> FrameFormat:
        return self._world.formats[node]

    def send_echo(self, heard: Reception, scale: float, frames: Sequence[FrameId]) -> simpy.Event:
        """Transmits what was heard, amplified."""
        self._scorer.note_sent(frames, self.now)
        header = Header(tuple(frames), echo=Echo(heard.start, scale))
        return self._radio.send(self.now, heard.samples * np.float32(scale), header)

    def send_acknowledgement(self, frames: Sequence[FrameId]) -> simpy.Event:
        """Transmits pilots and a 32-bit check of the frames' numbers."""
        samples = self._ack_format.modulate(self._check_word(frames))
        return self._radio.send(self.now, samples, Header(acknowledges=tuple(frames)))

    def acknowledged(self, heard: Reception, sender: str) -> tuple[FrameId, ...]:
        """The frames that `sender` acknowledges: none, unless every bit came through."""
        frames = heard.headers[sender].acknowledges if sender in heard.headers else ()
        if not frames:
            return ()
        word = self._receivers.for_acknowledgements(sender).detect(heard)
        return frames if np.array_equal(word, self._check_word(frames)) else ()

    def _check_word(self, frames: Sequence[FrameId]) -> Symbols:
        word = zlib.crc32(repr([frame.number for frame in frames]).encode())
        return word_symbols(word, self._ack_format.width)

    def stand_for(self, hop: Hop, merit: Any, frames: Sequence[FrameId]) -> simpy.Event:
        """Gives the name and the frames of the relay with the highest merit at this tick."""
        field = self._world.candidates.setdefault(hop, [])
        field.append((merit, self.name, frames))

        def elected(start: int, end: int) -> tuple[str, Sequence[FrameId]]:
            self._world.candidates.pop(hop, None)
            return max(field)[1:]

        return Outcome(self._env, 0, elected, self.now)

    def receive(self, symbols: int) -> simpy.Event:
        """Gives a `Reception` of the next `symbols`, whatever is on the air."""
        if type(symbols) is not int or not 0 < symbols <= LONGEST_RECEPTION:
            symbols = _whole(symbols, 1, LONGEST_RECEPTION)
        return self._radio.receive(self._env.now, symbols)

    def listen(self, timeout: int | None = None) -> simpy.Event:
        """Gives a `Reception` of the next transmission to begin, or None after `timeout`.

        The timeout never cuts a transmission short.
        """
        return self._radio.listen(None if timeout is None else _whole(timeout, 1))

    def sense(self, symbols: int = 32) -> simpy.Event:
        """Gives the mean power over the next `symbols`. Noise alone has power 1."""
        return self._radio.sense(self.now, _whole(symbols, 1, LONGEST_RECEPTION))

    def next_frame(self, destination: str) -> Frame | None:
        """The next frame of this node's flow to `destination`, or None if none is waiting."""
        return self._scorer.issue((self.name, destination), self._env.now)

    def has_more(self, destination: str) -> bool:
        """Whether that flow has frames waiting, or still to come."""
        return bool(self._scorer.state_of((self.name, destination)).unsent)

    def round_trip(self, destination: str) -> int:
        """Under ARQ: how long an acknowledgement takes if nothing is lost or queued."""
        return self._world.round_trips[Flow(self.name, destination)]

    def deliver(self, frame: FrameId, symbols: Symbols) -> bool:
        """Hands over a frame addressed to this node, as decoded. False if it fails its CRC."""
        if frame.destination != self.name:
            raise ValueError(f"only {frame.destination!r} can deliver this frame; use score")
        symbols, now = self._checked(symbols), self._env.now
        accepted = not self.frame_format.has_crc or self.frame_format.passes_crc(symbols)
        self._scorer.deliver(frame, symbols, now, accepted)
        if accepted and self._world.trace.sinks:
            self._world.trace.emit("deliver", self.name, now, now, frames=[frame])
        return accepted

    def drop(self, frame: FrameId, cause: str = "screened") -> None:
        """Gives a frame up for good."""
        self._scorer.drop(frame, cause, self.now)
        if self._world.trace.sinks:
            self._world.trace.emit(
                "drop", self.name, self.now, self.now, frames=[frame], cause=cause
            )

    def note_retransmission(self, frame: FrameId) -> None:
        self._scorer.note_retransmission(frame, self.now)

    def note_wait(self, since: int, queue_length: int) -> None:
        """For the results: a frame leaves this relay's queue, which it was one of so many in."""
        self._scorer.queues[self.name].add(since, self.now, queue_length)

    def score(self, name: str, frame: FrameId, symbols: Symbols) -> None:
        """Has a guess at anyone's frame marked. The marks go to the results only."""
        self._scorer.overhear((self.name, name), frame, self._checked(symbols), self.now)

    def record(self, name: str, value: float = 1) -> None:
        """Adds a value to a metric in the results."""
        if np.iscomplexobj(value) or not math.isfinite(value):
            raise ValueError(f"the metric {name!r} must be real and finite, not {value}")
        self._scorer.metrics[self.name, str(name)].add(float(value))

    def hnc_map(self, relay: str) -> HncMap:
        """The map that `relay` is agreed to use."""
        return self._world.hnc_map(relay)

    def receiver(self, *senders: str, detector: Spec | None = None) -> Receiver:
        """A receiver for frames from one neighbour, or from two at once.

        At a relay, for the senders that the schedule gives it, this is the scenario's `detector`
        with its `compare`, and it is scored. Elsewhere it is `map`, unless `detector` is given.
        Ask before the first `yield`, so that a learned detector hears the training symbols.
        """
        return self._receivers.for_frames(senders, detector)

    def echo_receiver(self, hop: Hop) -> EchoReceiver:
        return EchoReceiver(self._world, self.name, hop)


def _whole(symbols: Any, least: int, most: float = math.inf) -> int:
    whole = int(symbols)
    if whole != symbols or whole < least:
        raise ValueError(f"time is a whole number of symbols, at least {least}, not {symbols!r}")
    if whole > most:
        raise ValueError(f"one reception holds at most {most} symbols")
    return whole
