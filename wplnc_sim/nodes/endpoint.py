"""A node as an end of flows: where its own frames start, and where those for it finish."""

from collections.abc import Mapping

from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.nodes.acknowledgements import Acknowledgements
from wplnc_sim.nodes.arq import Arq
from wplnc_sim.nodes.reporter import Reporter
from wplnc_sim.nodes.source import Source
from wplnc_sim.phy.frame import FrameFormat


class Endpoint:
    """Any behaviour takes and delivers frames through this, so ARQ serves them all."""

    def __init__(
        self,
        node: str,
        layout: FrameFormat,
        sources: Mapping[str, Source],
        reporter: Reporter,
        arq: Arq | None = None,
        acknowledgements: Acknowledgements | None = None,
    ) -> None:
        self.sources = sources
        """By destination."""
        self.arq = arq
        self._node = node
        self._layout = layout
        self._reporter = reporter
        self._acknowledgements = acknowledgements

    @property
    def acknowledging_until(self) -> int:
        """Until when the radio is busy with an acknowledgement."""
        return self._acknowledgements.sending_until if self._acknowledgements else 0

    def take(self, destination: str, now: int, train: int) -> Packet | None:
        source = self.sources.get(destination) or self._source_for(destination)
        if self.arq is None or self._acknowledgements is None:
            return source.take(now, train)
        self._acknowledgements.catch_up(now)
        return self.arq.take(source, now)

    def has_more(self, destination: str, now: int) -> bool:
        if self._source_for(destination).unsent:
            return True
        if self.arq is None or self._acknowledgements is None:
            return False
        self._acknowledgements.catch_up(now)
        return self.arq.is_waiting(destination)

    def _source_for(self, destination: str) -> Source:
        if destination not in self.sources:
            raise ValueError(f"the scenario has no flow from {self._node!r} to {destination!r}")
        return self.sources[destination]

    def note_sent(self, packet: Packet, now: int) -> None:
        for frame in packet.frames:
            if self.arq is not None and frame.source == self._node:
                self.arq.note_sent(frame, now)

    def deliver(self, packet: Packet, now: int) -> list[FrameId]:
        """Returns the frames that fail their CRC."""
        (frame,) = packet.frames
        if frame.destination != self._node:
            raise ValueError(f"only {frame.destination!r} can deliver this frame; use score")
        if not self._layout.has_crc:
            self._reporter.decoded(self._node, packet, now, None)
            return []
        intact = [self._layout.passes_crc(row) for row in packet.symbols]
        if self.arq is None or not self.arq.has_delivered(frame):
            self._reporter.decoded(self._node, packet, now, intact)
        if self.arq is not None and intact[0]:
            self.arq.acknowledge(frame)
        failed = [row for row, passes in enumerate(intact) if not passes]
        return [frame._replace(number=frame.number + row) for row in failed]

    def drop(self, frame: FrameId, cause: str, now: int) -> None:
        if self.arq is not None:
            if frame.source != self._node:
                return
            self.arq.settle(frame)
        self._reporter.dropped(self._node, frame, cause, now)
