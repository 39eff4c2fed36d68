"""Half-duplex radios, and the medium between them.

A reception is worked out when it ends, from every transmission that overlaps it. By then all of
those have begun, so the order of events within a tick cannot change what is heard.
"""

import math
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy

from wplnc_sim.arrays import Samples
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.signals import Header, Reception, Transmission
from wplnc_sim.engine.trace import Trace
from wplnc_sim.phy.noise import complex_noise


class _Outcome(simpy.Timeout):
    """A timeout whose value is worked out when it fires."""

    def __init__(self, env: simpy.Environment, delay: int, work_out: Callable[[], Any]) -> None:
        super().__init__(env, delay)
        self._work_out = work_out
        self.callbacks.append(_Outcome._resolve)

    def _resolve(self) -> None:
        self._value = self._work_out()


class Radio:
    def __init__(
        self, env: simpy.Environment, name: str, rng: np.random.Generator, trace: Trace
    ) -> None:
        self.name = name
        self.links: dict[str, Link] = {}
        """From each sender that this radio hears."""
        self._env: Any = env
        self._rng, self._trace = rng, trace
        self._audience = [self]
        self._on_air: list[Transmission] = []
        self._open_windows: list[int] = []
        self._sending_until = 0
        self._arrival: simpy.Event | None = None

    def hear(self, sender: "Radio", link: Link) -> None:
        self.links[sender.name] = link
        sender._audience.append(self)

    def send(self, samples: Samples, header: Header) -> simpy.Event:
        """Takes `samples` over. The event fires when the last of them has left."""
        now = self._env.now
        if now < self._sending_until:
            raise RuntimeError(
                f"the radio is sending until symbol {self._sending_until}: yield each send, "
                "and leave the time before schedule.origin to the training symbols"
            )
        self._sending_until = end = now + len(samples)
        transmission = Transmission(now, self.name, end, samples, header)
        for radio in self._audience:
            radio._reach(transmission)
        if self._trace.sinks:
            details = {"frames": header.frames, "training": header.training}
            self._trace.emit("send", self.name, now, end, **details)
        return simpy.Timeout(self._env, len(samples))

    def receive(self, count: int) -> simpy.Event:
        """The next `count` symbols, whatever they hold, as a `Reception`."""
        start = self._open()
        return _Outcome(self._env, count, lambda: self._close(start, start + count))

    def sense(self, count: int) -> simpy.Event:
        """The mean power of the next `count` symbols."""
        start = self._open()

        def power() -> float:
            return float(np.mean(np.abs(self._close(start, start + count).samples) ** 2))

        return _Outcome(self._env, count, power)

    def listen(self, timeout: int | None) -> simpy.Event:
        """The next transmission to begin, whole; or None if none begins within `timeout`."""
        process: simpy.Event = self._env.process(self._listen(timeout))
        return process

    def _listen(self, timeout: int | None) -> Generator[simpy.Event, Any, Reception | None]:
        env = self._env
        deadline = math.inf if timeout is None else env.now + timeout
        if not self._beginning_at(env.now):
            self._arrival = arrival = self._arrival or env.event()
            yield arrival if timeout is None else arrival | env.timeout(timeout)
        # One that begins on the deadline's own tick is left, whole, for the next listen.
        if env.now >= deadline:
            return None
        start = self._open()
        # Others may yet begin on this tick.
        yield env.timeout(1)
        end = max(each.end for each in self._beginning_at(start))
        yield env.timeout(end - env.now)
        return self._close(start, end)

    def _beginning_at(self, start: int) -> list[Transmission]:
        return [each for each in self._on_air if each.start == start and self._is_frame(each)]

    def _is_frame(self, transmission: Transmission) -> bool:
        return transmission.sender != self.name and not transmission.header.training

    def _reach(self, transmission: Transmission) -> None:
        horizon = self._open_windows[0] if self._open_windows else transmission.start
        if self._on_air and self._on_air[0].end <= horizon:
            self._on_air = [each for each in self._on_air if each.end > horizon]
        self._on_air.append(transmission)
        if self._arrival is not None and self._is_frame(transmission):
            self._arrival.succeed()
            self._arrival = None

    def _open(self) -> int:
        now: int = self._env.now
        self._open_windows.append(now)
        return now

    def _close(self, start: int, end: int) -> Reception:
        self._open_windows.remove(start)
        heard = complex_noise(self._rng, end - start)
        headers = {}
        deaf = []
        # Sorted, because even the order of a floating-point sum must not depend on the events'.
        for begins, sender, ends, samples, header in sorted(self._on_air):
            if ends <= start or begins >= end:
                continue
            if sender == self.name:
                deaf.append((max(begins, start), ends))
            elif begins == start and ends == end:
                self.links[sender].carry(samples, start, heard)
                headers[sender] = header
            else:
                first, stop = max(begins, start), min(ends, end)
                part = samples[first - begins : stop - begins]
                self.links[sender].carry(part, first, heard[first - start : stop - start])
                if begins == start and ends < end:
                    headers[sender] = header
        for first, stop in deaf:
            heard[first - start : stop - start] = 0
            headers = {}
        if self._trace.sinks:
            self._trace.emit("receive", self.name, start, end, senders=list(headers))
        return Reception(start, heard, headers)
