"""All that a behaviour can know and do. Times are whole symbols."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, repeat
from typing import Any

import numpy as np
import simpy

from wplnc_sim.arrays import Array, Symbols
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.engine.radio import Radio
from wplnc_sim.engine.signals import FrameId, Header
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.scorer import Frame
from wplnc_sim.nodes.specs import RelaySpec
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.hnc import HncMap
from wplnc_sim.records import maker
from wplnc_sim.registry import Spec
from wplnc_sim.schemes.schedule import Hop

_header = maker(Header)
LONGEST_RECEPTION = 2**26


class Node:
    """Methods that return an event take time: `yield` the event to wait for it."""

    def __init__(
        self,
        name: str,
        spec: Spec,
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
        parts = [hop for _, hop in world.schedule.parts(name) if name in hop.senders]
        self._pilot_rows = {
            flow.destination: hop.senders.index(name)
            for hop in parts
            for flow in hop.flows
            if flow.source == name
        }
        self.destinations = tuple(self._pilot_rows)
        """Where this node's own flows go."""
        self._spec, self._radio, self._world, self._env = spec, radio, world, world.env
        self._checked, self._sent = world.frame_format.checked, world.scorer.on_air[name]
        self._on_receiver = on_receiver
        self._receivers: dict[tuple[frozenset[str], str], Receiver] = {}

    @property
    def now(self) -> int:
        now: int = self._env.now
        return now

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

    def send_frame(self, symbols: Symbols, frames: Sequence[FrameId]) -> simpy.Event:
        """Transmits pilots and `symbols`, and tells receivers which `frames` those stand for."""
        symbols, frames, now, row = self._checked(symbols), tuple(frames), self._env.now, 0
        if frames and type(frames[0]) is not FrameId:
            raise TypeError("send_frame takes a list of frame ids, such as [frame.id]")
        if len(frames) == 1 and frames[0].source == self.name:
            row = self._pilot_rows[frames[0].destination]
        self._sent.append((now, symbols))
        return self._radio.send(
            now, self.frame_format.modulate(symbols, row), _header((frames, row, False))
        )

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
        """The next frame of this node's flow to `destination`, or None when all are sent."""
        return self._world.scorer.issue((self.name, destination), self._env.now)

    def deliver(self, frame: FrameId, symbols: Symbols) -> None:
        """Hands over a frame addressed to this node, as decoded."""
        if frame.destination != self.name:
            raise ValueError(f"only {frame.destination!r} can deliver this frame; use score")
        now = self._env.now
        self._world.scorer.deliver(frame, self._checked(symbols), now)
        if self._world.trace.sinks:
            self._world.trace.emit("deliver", self.name, now, now, frames=[frame])

    def score(self, name: str, frame: FrameId, symbols: Symbols) -> None:
        """Has a guess at anyone's frame marked. The marks go to the results only."""
        self._world.scorer.overhear((self.name, name), frame, self._checked(symbols), self.now)

    def record(self, name: str, value: float = 1) -> None:
        """Adds a value to a metric in the results."""
        if np.iscomplexobj(value) or not math.isfinite(value):
            raise ValueError(f"the metric {name!r} must be real and finite, not {value}")
        self._world.scorer.metrics[self.name, str(name)].add(float(value))

    def hnc_map(self, relay: str) -> HncMap:
        """The map that `relay` is agreed to use."""
        return self._world.relay_maps.get(relay, self._world.default_map)

    def receiver(self, *senders: str, detector: Spec | None = None) -> Receiver:
        """A receiver for frames from one neighbour, or from two at once.

        At a relay, for the senders that the schedule gives it, this is the scenario's `detector`
        with its `compare`, and it is scored. Elsewhere it is `map`, unless `detector` is given.
        Ask before the first `yield`, so that a learned detector hears the training symbols.
        """
        key = frozenset(senders), repr(detector)
        if key not in self._receivers:
            self._receivers[key] = self._new_receiver(senders, detector)
            self._on_receiver(self._receivers[key])
        return self._receivers[key]

    def _new_receiver(self, senders: tuple[str, ...], detector: Spec | None) -> Receiver:
        if len(senders) not in (1, 2) or len(set(senders) & set(self.neighbours)) < len(senders):
            raise ValueError(f"a receiver takes one or two of {self.neighbours}, not {senders}")
        hops = [hop for hop in self.schedule.hops if set(hop.senders) == set(senders)]
        senders = hops[0].senders if hops else senders
        specs: dict[str | None, Spec] = {None: detector or DETECTORS.spec("map")}
        relay = self._spec if isinstance(self._spec, RelaySpec) and detector is None else None
        scored = relay is not None and any(self.name in hop.receivers for hop in hops)
        if relay is not None and scored:
            specs = {None: relay.detector}
            specs.update(relay.compare.items())
        hnc = self.hnc_map(self.name) if len(senders) == 2 else None
        alphabet = Alphabet([self._world.formats[sender].constellation for sender in senders], hnc)
        rate = relay.compute_rate if relay else None
        links = [self._radio.links[sender] for sender in senders]
        return Receiver(self._world, self.name, senders, links, alphabet, specs, scored, rate)


def _whole(symbols: Any, least: int, most: float = math.inf) -> int:
    whole = int(symbols)
    if whole != symbols or whole < least:
        raise ValueError(f"time is a whole number of symbols, at least {least}, not {symbols!r}")
    if whole > most:
        raise ValueError(f"one reception holds at most {most} symbols")
    return whole
