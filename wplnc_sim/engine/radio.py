"""Half-duplex radios, and the medium between them.

A reception is worked out when it ends, from every transmission that overlaps it. By then all of
those have begun, so the order of events within a tick cannot change what is heard. Sending costs
nothing for each radio in range: a listener looks up what its neighbours sent.
"""

import math
from bisect import insort
from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np
import simpy
from simpy.events import NORMAL

from wplnc_sim.engine.link import Link, Span, add_signal, noise_and_signal
from wplnc_sim.engine.signals import Header, Reception
from wplnc_sim.engine.trace import Trace
from wplnc_sim.phy.impairments import Impairment, apply_all
from wplnc_sim.phy.noise import NoiseSource
from wplnc_sim.tools.arrays import Samples
from wplnc_sim.tools.records import maker

_reception = maker(Reception)
_SAMPLE = np.dtype(np.complex64)

Transmission = tuple[int, int, Samples, Header]
"""Start, end, samples and header. Nothing changes it, and no behaviour sees it."""


class Outcome(simpy.Event):
    """Fires after `delay`, with a value that is worked out only then."""

    def __init__(
        self, env: simpy.Environment, delay: int, work_out: Callable[[int, int], Any], start: int
    ) -> None:
        self.env, self.callbacks, self._ok, self._value = env, [Outcome._resolve], True, None
        self._work_out, self._start, self._end = work_out, start, start + delay
        env.schedule(self, NORMAL, delay)

    def _resolve(self) -> None:
        self._value = self._work_out(self._start, self._end)


class Medium:
    def __init__(self, env: simpy.Environment, trace: Trace) -> None:
        self.env, self.trace = env, trace
        self.open_windows: list[int] = []
        """The start of every reception in progress. Senders keep what the first may need."""
        self.sending_until: list[int] = []
        """By radio, in one list: most neighbours are silent, and this tells so without a visit."""


class Radio:
    """Its methods take the time as `now`, since their callers have already looked it up."""

    def __init__(self, medium: Medium, name: str, rng: np.random.Generator) -> None:
        self.name = name
        self.links: dict[str, Link] = {}
        """From each sender that this radio hears."""
        self.transmitter: list[Impairment] = []
        self.receiver: list[Impairment] = []
        self.outages: Sequence[Span] = ()
        self.symbols_sent, self.counted_from = 0, 0
        self._env: Any = medium.env
        self._noise, self._trace, self._windows = (
            NoiseSource(rng),
            medium.trace,
            medium.open_windows,
        )
        self._sources: dict[int, tuple[Radio, Link]] = {}
        self._order: list[int] = []
        self._number, self._until = len(medium.sending_until), medium.sending_until
        self._until.append(0)
        self._sent: list[Transmission] = []
        self._waiting: dict[Radio, None] = {}
        """Those that listen for this radio, among others, to begin."""
        self._arrival: simpy.Event | None = None

    def hear(self, sender: "Radio", link: Link) -> None:
        self.links[sender.name] = link
        self._sources[sender._number] = sender, link
        # Even the order of a floating-point sum must not depend on that of a file.
        insort(self._order, sender._number, key=lambda number: self._sources[number][0].name)

    def send(self, now: int, samples: Samples, header: Header) -> simpy.Event:
        """Takes `samples` over. The event fires when the last of them has left."""
        if now < self._until[self._number]:
            raise RuntimeError(
                f"the radio is sending until symbol {self._until[self._number]}: yield each send, "
                "and leave the time before schedule.origin to the training symbols"
            )
        count, sent = len(samples), self._sent
        self._until[self._number] = end = now + count
        if now >= self.counted_from and not (
            self.outages and any(a <= now < b for a, b in self.outages)
        ):
            self.symbols_sent += count
        if self.transmitter:
            samples = apply_all(self.transmitter, samples, now)
        needed_from = self._windows[0] if self._windows else now
        while sent and sent[0][1] <= needed_from:
            del sent[0]
        sent.append((now, end, samples, header))
        if self._waiting:
            self._wake_listeners(now)
        if self._trace.sinks:
            details = {key: getattr(header, key) for key in ("frames", "training", "acknowledges")}
            self._trace.emit("send", self.name, now, end, **details)
        return simpy.Timeout(self._env, count)

    def receive(self, now: int, count: int) -> simpy.Event:
        """The next `count` symbols, whatever they hold, as a `Reception`."""
        self._windows.append(now)
        return Outcome(self._env, count, self._close, now)

    def receive_in_noise(self, now: int, count: int, deviation: float) -> simpy.Event:
        def close(start: int, end: int) -> Reception:
            return self._close(start, end, self._noise.draw(count) * np.float32(deviation))

        self._windows.append(now)
        return Outcome(self._env, count, close, now)

    def sense(self, now: int, count: int) -> simpy.Event:
        """The mean power of the next `count` symbols."""

        def power(start: int, end: int) -> float:
            return float(np.mean(np.abs(self._close(start, end).samples) ** 2))

        self._windows.append(now)
        return Outcome(self._env, count, power, now)

    def listen(self, timeout: int | None) -> simpy.Event:
        """The next transmission to begin, whole; or None if none begins within `timeout`."""
        process: simpy.Event = self._env.process(self._listen(timeout))
        return process

    def _listen(self, timeout: int | None) -> Generator[simpy.Event, Any, Reception | None]:
        env = self._env
        deadline = math.inf if timeout is None else env.now + timeout
        if not self._ends_of_frames_from(env.now):
            if self._arrival is None:
                self._arrival = env.event()
                for sender, _ in self._sources.values():
                    sender._waiting[self] = None
            yield self._arrival if timeout is None else self._arrival | env.timeout(timeout)
        # One that begins on the deadline's own tick is left, whole, for the next listen.
        if env.now >= deadline:
            return None
        self._windows.append(start := env.now)
        # Others may yet begin on this tick.
        yield env.timeout(1)
        end = max(self._ends_of_frames_from(start))
        yield env.timeout(end - env.now)
        return self._close(start, end)

    def _wake_listeners(self, now: int) -> None:
        for radio in list(self._waiting):
            if radio._arrival is not None and radio._ends_of_frames_from(now):
                radio._arrival.succeed()
                radio._arrival = None
            if radio._arrival is None:
                del self._waiting[radio]

    def _ends_of_frames_from(self, start: int) -> list[int]:
        return [
            ends
            for sender, link in self._sources.values()
            for begins, ends, samples, header in sender._sent
            if begins == start
            and not header.training
            and link.cut(samples, begins, ends) is samples
        ]

    def _close(self, start: int, end: int, heard: Any = None) -> Reception:
        """`heard` is the noise, if it is not to be the usual."""
        self._windows.remove(start)
        count, headers = end - start, {}
        until = self._until
        for number in self._order:
            if until[number] <= start:
                continue
            sender, link = self._sources[number]
            for begins, ends, sent, header in sender._sent:
                if ends <= start or begins >= end:
                    continue
                samples = link.cut(sent, begins, ends) if link.outages else sent
                if begins == start and ends <= end and samples is sent:
                    headers[sender.name] = header
                if begins != start or ends != end:
                    heard = self._noise.draw(count) if heard is None else heard
                    first, stop = max(begins, start), min(ends, end)
                    part, gains = (
                        samples[first - begins : stop - begins],
                        link.gains(first, stop - first),
                    )
                    add_signal(heard[first - start : stop - start], part, gains)
                elif heard is None:
                    heard = np.empty(count, _SAMPLE)
                    noise_and_signal(self._noise.state, heard, samples, link.gains(start, count))
                else:
                    add_signal(heard, samples, link.gains(start, count))
        if heard is None:
            heard = self._noise.draw(count)
        if self.receiver:
            heard = apply_all(self.receiver, heard, start)
        if self._until[self._number] > start:
            for begins, ends, _, _ in self._sent:
                if begins < end and ends > start:
                    heard[max(begins - start, 0) : ends - start] = 0
                    headers = {}
        if self._trace.sinks:
            self._trace.emit("receive", self.name, start, end, senders=list(headers))
        return _reception((start, heard, headers))
