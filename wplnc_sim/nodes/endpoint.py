"""A node as an end of flows: where its own frames start, and where those for it finish."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from wplnc_sim.channel.air_interface import AirInterface
from wplnc_sim.link.acknowledgements import Acknowledgements
from wplnc_sim.link.arq import Arq
from wplnc_sim.link.base import Mac
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.netcode.recent import Recent
from wplnc_sim.nodes.reporter import Reporter
from wplnc_sim.nodes.source import Source
from wplnc_sim.phy.payloads import with_padding
from wplnc_sim.tools.arrays import Symbols


class Retransmission(NamedTuple):
    """All that ARQ from end to end needs at one node."""

    new_arq: Callable[[], Arq]
    delivered: Recent[None]
    acknowledgements: Acknowledgements | None
    """None where the behaviours have a protocol of their own for that."""
    mac: Mac


class _Sources(dict[str, Source]):
    """One node's, by destination."""

    def __init__(self, node: str, sources: Mapping[str, Source]) -> None:
        super().__init__(sources)
        self._node = node

    def __missing__(self, destination: str) -> Source:
        raise ValueError(f"the scenario has no flow from {self._node!r} to {destination!r}")


class Endpoint:
    """Any behaviour takes and delivers frames through this, so ARQ serves them all."""

    def __init__(
        self,
        node: str,
        air: AirInterface,
        sources: Mapping[str, Source],
        paddings: Mapping[tuple[str, str], Symbols],
        reporter: Reporter,
        retransmission: Retransmission | None = None,
    ) -> None:
        self.sources = _Sources(node, sources)
        self.has_arq = retransmission is not None
        self._node = node
        self._air = air
        self._has_crc = air.frame_format.has_crc
        self._paddings = paddings
        self._reporter = reporter
        self._repeats = retransmission
        self._arqs: dict[str, Arq] = {}
        """By destination. Those that share their frames share one."""
        self._delivered = retransmission and retransmission.delivered
        self._acknowledgements = retransmission and retransmission.acknowledgements
        if self._acknowledgements:
            self._acknowledgements.settle = self._settle

    @property
    def reacts(self) -> bool:
        """Whether its next frame depends on acknowledgements, or on when frames are offered."""
        return self.has_arq or not all(source.is_saturated for source in self.sources.values())

    @property
    def acknowledging_until(self) -> int:
        """Until when the radio is busy with an acknowledgement."""
        return self._acknowledgements.sending_until if self._acknowledgements else 0

    def take(self, destinations: tuple[str, ...], now: int, train: int) -> Packet | None:
        """Returns the next frame for these destinations, as that of the first."""
        if self._repeats is None:
            copies = self._fresh(destinations, now, train)
            return copies[0] if copies else None
        if destinations[0] not in self._arqs:
            self._arqs |= dict.fromkeys(destinations, self._repeats.new_arq())
        # An acknowledgement may have arrived on this very tick.
        self._repeats.mac.catch_up()
        return self._arqs[destinations[0]].take(now, partial(self._fresh, destinations, now, train))

    def _fresh(self, destinations: tuple[str, ...], now: int, batch: int) -> list[Packet]:
        copies = []
        for name in destinations:
            if (packet := self.sources[name].take(now, batch)) is not None:
                copies.append(packet)
        return copies

    def ready_at(self, destination: str) -> int | None:
        ready = self.sources[destination].ready_at()
        return self._arqs[destination].ready_at(ready) if destination in self._arqs else ready

    def queue_length(self, destination: str, now: int) -> int:
        return self.sources[destination].queue_length(now)

    @property
    def awaits_acknowledgements(self) -> bool:
        return any(arq.waiting for arq in self._arqs.values())

    def note_sent(self, packet: Packet, now: int, is_by_behaviour: bool = False) -> None:
        """A behaviour may send a frame again without taking it again."""
        for frame in packet.frames:
            if frame.source == self._node and (arq := self._arqs.get(frame.destination)):
                arq.note_sent(frame, now, is_by_behaviour)

    def note_raw_send(self, now: int) -> None:
        """Raw samples name no frames, so they stand for all that were taken."""
        for arq in self._arqs.values():
            arq.note_sent(None, now)

    def tries(self, frame: FrameId) -> int:
        self._check_is_repeated(frame)
        return self._arqs[frame.destination].tries(frame) if frame.destination in self._arqs else 0

    def acknowledged(self, frame: FrameId) -> None:
        self._check_is_repeated(frame)
        if self._acknowledgements:
            raise ValueError(
                "the MAC acknowledges frames here; for your own, write arq: {acks: own}"
            )
        self._reporter.acknowledged(frame)
        self._settle(frame)

    def repeat(self, frame: FrameId, now: int) -> None:
        self._check_is_repeated(frame)
        if frame.destination in self._arqs:
            self._arqs[frame.destination].make_due(frame, now)

    def _check_is_repeated(self, frame: FrameId) -> None:
        _check_is_id(frame)
        if self._repeats is None:
            raise ValueError(
                "no frame is kept to be sent again; give the scenario arq: {acks: own}"
            )
        if frame.source != self._node:
            raise ValueError(f"only its source, {frame.source!r}, keeps this frame; tell that node")

    def _settle(self, frame: FrameId) -> None:
        if arq := self._arqs.get(frame.destination):
            arq.settle(frame)

    def deliver(self, packet: Packet, now: int) -> list[FrameId]:
        """Returns the frames that fail their CRC."""
        frames, symbols, _, gaps = packet
        (frame,) = frames
        if frame.destination != self._node:
            raise ValueError(f"only {frame.destination!r} can deliver this frame; use score")
        failed: Sequence[int] = ()
        if self._has_crc:
            layout = self._air.format_of(self._node, frames)
            if self._paddings and frame[:2] in self._paddings:
                # Errors in symbols that are known need not lose the frame.
                symbols = with_padding(symbols, layout, self._paddings[frame[:2]])
            if failed := layout.crc.failing_rows(symbols):
                failed = [row for row in failed if row not in gaps]
            self._reporter.checked(self._node, frames, not failed)
        delivered = self._delivered
        if delivered is None or frame not in delivered:
            self._reporter.decoded(self._node, packet, now, failed)
        if failed:
            return [frame.later(row) for row in failed]
        if delivered is not None:
            delivered.put(frame, None)
        if self._acknowledgements:
            # A duplicate is acknowledged too: it shows that an acknowledgement was lost.
            self._acknowledgements.take(frames)
        return []

    def drop(self, frame: FrameId, cause: str, now: int) -> None:
        _check_is_id(frame)
        if self._repeats is not None:
            if frame.source != self._node:
                self._reporter.discarded(self._node, frame, cause, now)
                return
            self._settle(frame)
        self._reporter.dropped(self._node, frame, cause, now)


def _check_is_id(frame: object) -> None:
    if type(frame) is not FrameId:
        raise TypeError(
            "a frame is named by its id: frame.id, packet.frames[0] or "
            f"FrameId(source, destination, number), not a {type(frame).__name__}"
        )
