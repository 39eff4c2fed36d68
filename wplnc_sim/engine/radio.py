"""Half-duplex radios, and the medium between them.

A reception is worked out when it ends, from every transmission that overlaps it. By then all of
those have begun, so the order of events within a tick cannot change what is heard.
"""

import math
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy
from simpy.events import NORMAL

from wplnc_sim.arrays import Samples
from wplnc_sim.engine.link import Link, add_signal, noise_and_signal
from wplnc_sim.engine.signals import Header, Reception
from wplnc_sim.engine.trace import Trace
from wplnc_sim.phy.impairments import Impairment, apply_all
from wplnc_sim.phy.noise import NoiseSource
from wplnc_sim.records import maker

_reception = maker(Reception)
_SAMPLE = np.dtype(np.complex64)

Arrival = tuple[int, str, int, Samples, Header, Link]
"""A transmission as it reaches one radio: start, sender, end, samples, header and link.
Nothing changes it, and no behaviour sees it."""


class _Outcome(simpy.Event):
    """Fires after `delay`, with a value that is worked out only then."""

    def __init__(
        self, env: simpy.Environment, delay: int, work_out: Callable[[int, int], Any], start: int
    ) -> None:
        self.env, self.callbacks, self._ok, self._value = env, [_Outcome._resolve], True, None
        self._work_out, self._start, self._end = work_out, start, start + delay
        env.schedule(self, NORMAL, delay)

    def _resolve(self) -> None:
        self._value = self._work_out(self._start, self._end)


class Radio:
    """Its methods take the time as `now`, since their callers have already looked it up."""

    def __init__(
        self, env: simpy.Environment, name: str, rng: np.random.Generator, trace: Trace
    ) -> None:
        self.name = name
        self.links: dict[str, Link] = {}
        """From each sender that this radio hears."""
        self.transmitter: list[Impairment] = []
        self.receiver: list[Impairment] = []
        self.noise_deviation = 1.0
        self._env: Any = env
        self._noise, self._trace = NoiseSource(rng), trace
        self._audience: list[tuple[Radio, Link]] = []
        self._on_air: list[Arrival] = []
        self._sent: list[tuple[int, int]] = []
        self._open_windows: list[int] = []
        self._sending_until = 0
        self._arrival: simpy.Event | None = None

    def hear(self, sender: "Radio", link: Link) -> None:
        self.links[sender.name] = link
        sender._audience.append((self, link))

    def send(self, now: int, samples: Samples, header: Header) -> simpy.Event:
        """Takes `samples` over. The event fires when the last of them has left."""
        if now < self._sending_until:
            raise RuntimeError(
                f"the radio is sending until symbol {self._sending_until}: yield each send, "
                "and leave the time before schedule.origin to the training symbols"
            )
        self._sending_until = end = now + len(samples)
        if self._open_windows:
            self._sent = [span for span in self._sent if span[1] > self._open_windows[0]]
            self._sent.append((now, end))
        else:
            self._sent = [(now, end)]
        if self.transmitter:
            samples = apply_all(self.transmitter, samples, now)
        for radio, link in self._audience:
            on_air, windows = radio._on_air, radio._open_windows
            if on_air and on_air[0][2] <= (windows[0] if windows else now):
                radio._forget(windows[0] if windows else now)
            on_air.append((now, self.name, end, samples, header, link))
            if radio._arrival is not None and not header.training:
                radio._arrival.succeed()
                radio._arrival = None
        if self._trace.sinks:
            details = {"frames": header.frames, "training": header.training}
            self._trace.emit("send", self.name, now, end, **details)
        return simpy.Timeout(self._env, end - now)

    def _forget(self, before: int) -> None:
        self._on_air[:] = [arrival for arrival in self._on_air if arrival[2] > before]

    def receive(self, now: int, count: int) -> simpy.Event:
        """The next `count` symbols, whatever they hold, as a `Reception`."""
        self._open_windows.append(now)
        return _Outcome(self._env, count, self._close, now)

    def sense(self, now: int, count: int) -> simpy.Event:
        """The mean power of the next `count` symbols."""
        self._open_windows.append(now)
        return _Outcome(self._env, count, self._power, now)

    def _power(self, start: int, end: int) -> float:
        return float(np.mean(np.abs(self._close(start, end).samples) ** 2))

    def listen(self, timeout: int | None) -> simpy.Event:
        """The next transmission to begin, whole; or None if none begins within `timeout`."""
        process: simpy.Event = self._env.process(self._listen(timeout))
        return process

    def _listen(self, timeout: int | None) -> Generator[simpy.Event, Any, Reception | None]:
        env = self._env
        deadline = math.inf if timeout is None else env.now + timeout
        if not self._ends_of_frames_from(env.now):
            self._arrival = arrival = self._arrival or env.event()
            yield arrival if timeout is None else arrival | env.timeout(timeout)
        # One that begins on the deadline's own tick is left, whole, for the next listen.
        if env.now >= deadline:
            return None
        self._open_windows.append(start := env.now)
        # Others may yet begin on this tick.
        yield env.timeout(1)
        end = max(self._ends_of_frames_from(start))
        yield env.timeout(end - env.now)
        return self._close(start, end)

    def _ends_of_frames_from(self, start: int) -> list[int]:
        return [
            ends
            for begins, _, ends, _, header, _ in self._on_air
            if begins == start and not header.training
        ]

    def _close(self, start: int, end: int) -> Reception:
        self._open_windows.remove(start)
        count, headers, on_air = end - start, {}, self._on_air
        heard: Any = None
        if self.noise_deviation != 1:
            heard = self._noise.draw(count) * np.float32(self.noise_deviation)
        # Sorted, because even the order of a floating-point sum must not depend on the events'.
        on_air.sort()
        for begins, sender, ends, samples, header, link in on_air:
            if begins == start and ends == end:
                headers[sender] = header
                if heard is None:
                    heard = np.empty(count, _SAMPLE)
                    noise_and_signal(self._noise.state, heard, samples, link.gains(start, count))
                else:
                    add_signal(heard, samples, link.gains(start, count))
            elif begins < end and ends > start:
                first, stop = max(begins, start), min(ends, end)
                heard = self._noise.draw(count) if heard is None else heard
                part, gains = (
                    samples[first - begins : stop - begins],
                    link.gains(first, stop - first),
                )
                add_signal(heard[first - start : stop - start], part, gains)
                if begins == start and ends < end:
                    headers[sender] = header
        if len(headers) == len(on_air) and not self._open_windows:
            # All of them are over. Dropping them now spares a search later.
            on_air.clear()
        if heard is None:
            heard = self._noise.draw(count)
        if self.receiver:
            heard = apply_all(self.receiver, heard, start)
        for begins, ends in self._sent if self._sending_until > start else ():
            if begins < end and ends > start:
                heard[max(begins - start, 0) : ends - start] = 0
                headers = {}
        if self._trace.sinks:
            self._trace.emit("receive", self.name, start, end, senders=list(headers))
        return _reception((start, heard, headers))
