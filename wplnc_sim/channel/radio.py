"""Half-duplex radios, and the medium between them.

A reception is worked out when it ends, from every transmission that overlaps it. By then all of
those have begun, so the order of events within a tick cannot change what is heard. Sending costs
nothing for each radio in range: a listener looks up what its neighbours sent.
"""

import math
from bisect import insort
from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np
import simpy

from wplnc_sim.channel.impairments import Impairment, apply_to_batch
from wplnc_sim.channel.link import Link
from wplnc_sim.channel.meter import Meters
from wplnc_sim.channel.mixer import Mixer, Signal
from wplnc_sim.channel.shaping import Shaper
from wplnc_sim.channel.signals import Header, Reception, SentGains, Transmission
from wplnc_sim.channel.witness import Arrival, Witness
from wplnc_sim.engine.clock import Clock
from wplnc_sim.engine.overtime import Overtime
from wplnc_sim.engine.trace import Trace
from wplnc_sim.phy.multipath import merged
from wplnc_sim.phy.superposition import mean_powers
from wplnc_sim.tools.arrays import Array, Samples


class Medium:
    """What all radios share. The rows of a batch are `period` symbols apart.

    A transmission may be heard for up to `longest_tail` symbols after it has ended.
    """

    def __init__(
        self, clock: Clock, trace: Trace, overtime: Overtime, period: int = 0, longest_tail: int = 0
    ) -> None:
        self.longest_tail = longest_tail
        self.clock = clock
        self.trace = trace
        self.witness = Witness(clock, trace)
        self.overtime = overtime
        self.period = period
        self.shaper: Shaper | None = None
        """None where pulses are rectangular."""
        self.meters = Meters()
        self.open_windows: list[int] = []
        """The start of every reception in progress. Senders keep what the first may need."""


class Radio:
    """One node's transmitter and receiver. Times are in symbols.

    It takes `rate` samples a symbol at each of its antennas, and sends from the first.
    """

    def __init__(
        self, medium: Medium, name: str, rng: np.random.Generator, antennas: int = 1, rate: int = 1
    ) -> None:
        self.name = name
        self.links: dict[str, Link] = {}
        """From each sender that this radio hears."""
        self.transmitter: list[Impairment] = []
        self.mixer = Mixer(rng, antennas, rate, medium.shaper)
        self.faint: set[str] = set()
        """The senders that it neither notices by itself, nor is told to listen to."""
        self.sending_until = 0
        self.meter = medium.meters.new()
        self.energy_used = 0.0
        """In symbols of power 1. Unlike the meter's, it is from the start to this very moment."""
        self.gains = SentGains()
        self.on_close: Callable[[str, Reception], None] | None = None
        """Is shown each reception, with this radio's name, before the node is."""
        self._medium = medium
        self._clock = medium.clock
        self._neighbours: list[tuple[Radio, Link]] = []
        self._least_powers: dict[Radio, float] = {}
        self._sent: list[Transmission] = []
        self._waiting: dict[Radio, None] = {}
        """Those that listen for this radio, among others, to begin."""
        self._arrival: simpy.Event | None = None

    def hear(self, sender: "Radio", link: Link, least_power: float = 0) -> None:
        """Adds a link. What is sent with less power than that is added in, but begins no `listen`.

        A sender's usual power is 1.
        """
        self.links[sender.name] = link
        self._least_powers[sender] = least_power
        if least_power > 1:
            self.faint.add(sender.name)
        # Even the order of a floating-point sum must not depend on that of a file.
        insort(self._neighbours, (sender, link), key=lambda each: each[0].name)

    def expect(self, senders: Iterable[str]) -> None:
        """Notes that the schedule has it listen to these, however weak their links are."""
        self.faint.difference_update(senders)

    def send(
        self,
        now: int,
        batch: Samples,
        header: Header,
        pilots: int = 0,
        is_measured: bool = False,
        gain: complex = 1,
        fields: bytes = b"",
    ) -> None:
        """Takes the (rows, n) samples over, which begin with that many pilots.

        Their mean power before the `gain` is taken to be 1, unless `is_measured`.
        `fields` are only for the trace: the header or the samples carry them.
        """
        if now < self.sending_until:
            raise RuntimeError(
                f"the radio is sending until symbol {self.sending_until}: yield each send, "
                "and leave the time before schedule.origin to the training symbols"
            )
        medium = self._medium
        rows, count = batch.shape
        end = now + count // header.rate
        sent = Transmission(self.name, now, end, batch, header, header.rate)
        self.sending_until = end + header.guard
        rows -= len(header.gaps)
        power: float = rows
        if gain != 1 or self.gains.latest != 1 or self.transmitter or is_measured:
            if gain != self.gains.latest:
                self.gains.change(now, gain)
            powers = self.amplify(sent, gain, is_measured)
            powers[list(header.gaps)] = 0
            power = float(powers.sum())
        earlier = self._sent
        needed_from = medium.open_windows[0] if medium.open_windows else now
        while earlier and earlier[0].end + medium.longest_tail <= needed_from:
            del earlier[0]
        earlier.append(sent)
        if self._waiting:
            self._wake_listeners(now)
        meter = self.meter
        time_up = meter.time_up(now, end) if meter.outages else end - now
        self.energy_used += time_up * power
        if medium.trace.sinks:
            details = ((now, end), header, gain, fields, not time_up)
            medium.overtime.count(now + 1, medium.witness.sent, self.name, *details)
        if time_up:
            frames = rows if header.frames else 0
            medium.meters.add_sent(meter, now, end, rows, power, pilots, frames)

    def amplify(self, sent: Transmission, gain: complex, is_measured: bool) -> Array:
        """Applies the gain and the impairments, and returns each row's mean power."""
        medium = self._medium
        sent.power = abs(gain) ** 2
        if gain != 1 or self.transmitter:
            # A copy, since an impairment may write to it.
            sent.batch = sent.batch * np.complex64(gain)
        if self.transmitter:
            if medium.shaper is not None:
                sent.batch, sent.rate = medium.shaper.for_impairments(sent.batch, sent.rate)
            first, period = sent.start * sent.rate, medium.period * sent.rate
            sent.batch = apply_to_batch(self.transmitter, sent.batch, first, period)
        elif not is_measured:
            return np.full(len(sent.batch), sent.power)
        return mean_powers(sent.batch, (sent.end - sent.start) * sent.rate)

    def receive(self, now: int, count: int) -> simpy.Event:
        """Gives a `Reception` of the next `count` symbols, whatever they hold."""
        event = simpy.Timeout(self._clock, count, self.open(now, count))
        event.callbacks.append(self._close_its_value)
        return event

    def _close_its_value(self, event: Any) -> None:
        self.close(event.value)

    def sense(self, now: int, count: int) -> simpy.Event:
        """Gives the mean power of the next `count` symbols."""
        sensed = self._clock.event()

        def measure(received: Any) -> None:
            # A matched filter would reach past the end of so short a reception.
            samples = merged(received.value.antenna_samples[:1], self.mixer.rate)
            sensed.succeed(float(np.vdot(samples, samples).real) / samples.size)

        self.receive(now, count).callbacks.append(measure)
        return sensed

    def listen(self, timeout: int | None) -> simpy.Event:
        """Gives the next transmission to begin, whole; or None if none begins within `timeout`."""
        process: simpy.Event = self._clock.process(self._listen(timeout))
        return process

    def _listen(self, timeout: int | None) -> Generator[simpy.Event, Any, Reception | None]:
        clock = self._clock
        deadline = math.inf if timeout is None else clock.now + timeout
        if not self._ends_of_frames_from(clock.now):
            if self._arrival is None:
                self._arrival = clock.event()
                for sender, _ in self._neighbours:
                    sender._waiting[self] = None
            yield self._arrival if timeout is None else self._arrival | clock.timeout(timeout)
        # One that begins on the deadline's own tick is left, whole, for the next listen.
        if clock.now >= deadline:
            return None
        heard = self.open(clock.now, 0)
        # Others may yet begin on this tick.
        yield clock.timeout(1)
        end = max(self._ends_of_frames_from(heard.start))
        heard.train = np.empty((1, end - heard.start), np.complex64)
        yield clock.timeout(end - clock.now)
        self.close(heard)
        return heard

    def _wake_listeners(self, now: int) -> None:
        for radio in list(self._waiting):
            if radio._arrival is not None and radio._ends_of_frames_from(now):
                radio._arrival.succeed()
                radio._arrival = None
            if radio._arrival is None:
                del self._waiting[radio]

    def _ends_of_frames_from(self, start: int) -> list[int]:
        """Training symbols, and what a MAC sends for its own ends, are not for behaviours."""
        return [
            sent.end + sent.header.guard
            for sender, link in self._neighbours
            for sent in sender._sent
            if sent.start == start
            and sent.power >= self._least_powers[sender]
            and not (sent.header.training or sent.header.is_for_the_mac)
            and not link.is_cut(sent.start, sent.end)
        ]

    def open(self, now: int, count: int, rows: int = 1) -> Reception:
        """Begins a reception. It holds nothing until it is closed, once its time has passed."""
        self._medium.open_windows.append(now)
        return Reception(now, np.empty((rows, count), np.complex64), {}, None, self._medium.period)

    def close(self, heard: Reception, noise_deviation: float = 1.0) -> None:
        """Fills a reception with noise and with all that overlaps it."""
        medium = self._medium
        start = heard.start
        medium.open_windows.remove(start)
        rows, length = heard.train.shape
        end = start + length
        signals: list[Signal] = []
        frames = 0
        for sender, link in self._neighbours:
            if sender.sending_until + link.tail <= start:
                continue
            for sent in sender._sent:
                is_whole = sent.start == start and sent.end <= end
                if is_whole and not (link.outages and link.is_cut(start, sent.end)):
                    header = heard.headers[sender.name] = sent.header
                    if header.frames and sender.name not in self.faint:
                        frames += rows - len(header.gaps)
                    signals.append((sent, link, True))
                elif sent.end + link.tail > start and sent.start < end:
                    signals.append((sent, link, False))
        own = self._own_within(start, end) if self.sending_until > start else ()
        arrivals: list[Arrival] | None = [] if medium.trace.sinks else None
        self.mixer.fill(heard, signals, own, noise_deviation, arrivals)
        if own:
            heard.headers.clear()
        elif frames:
            medium.overtime.count(end, medium.meters.add_received, self.meter, start, frames)
        if arrivals is not None:
            medium.witness.received(
                self.name,
                heard,
                arrivals,
                faint=self.faint,
                noise=noise_deviation**2,
                was_sending=bool(own),
                was_down=self.meter.time_up(start, end) < length,
            )
        if self.on_close is not None:
            self.on_close(self.name, heard)

    def hear_only(self, sent: Transmission, count: int) -> Reception:
        """Returns what it would hear of that many symbols, if nothing else were on the air."""
        train = np.empty((len(sent.batch), count), np.complex64)
        heard = Reception(sent.start, train, {sent.sender: sent.header}, None, self._medium.period)
        self.mixer.fill(heard, [(sent, self.links[sent.sender], True)])
        return heard

    def _own_within(self, start: int, end: int) -> list[Transmission]:
        return [sent for sent in self._sent if sent.start < end and sent.end > start]

    def abandon(self, heard: Reception) -> None:
        """In place of closing a reception that is not needed after all."""
        self._medium.open_windows.remove(heard.start)
