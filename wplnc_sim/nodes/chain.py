"""Physical-layer network coding along a chain of relays, at one frame each way in two slots.

Every other node sends x(t) = a + b, the sum of one frame going each way. A relay hears its two
neighbours' sum and subtracts what it last sent, which moves both frames on by a node. In that
recurrence one wrong symbol shifts everything after it by a constant. So the ends send running sums
of their frames, and take differences on arrival: a constant shift then spoils a single frame.
"""

import numpy as np

from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.nodes.duties import Duty, Outgoing
from wplnc_sim.nodes.station import Station
from wplnc_sim.tools.arrays import Symbols


class ChainState:
    """One node's state in one chain, shared by its sending and its listening duty."""

    def __init__(self, station: Station, listening: Hop, relay: str) -> None:
        self._station, node = station, station.node
        self._neighbours = listening.hears[node.name]
        self._receiver, self._map = node.receiver(*self._neighbours), node.hnc_map(relay)
        self._flows = listening.flows
        self._zero = np.zeros(node.frame_format.payload_symbols, np.uint8)
        self._sent = self._arrived = self._zero
        """At an end, the two running sums. At a relay, what it last sent and last heard."""
        self._passing: tuple[FrameId, ...] = ()
        self._own = next((flow for flow in listening.flows if flow.source == node.name), None)

    def _less(self, total: Symbols, part: Symbols) -> Symbols:
        return self._map.solve(total, part, 0)

    def take(self, heard: Reception) -> None:
        station = self._station
        headers = [heard.headers.get(sender) for sender in self._neighbours]
        # With a neighbour out of reach the sum is not there to detect, and its frames are lost.
        is_whole = all(headers)
        labels = self._receiver.detect(heard) if is_whole else self._zero
        incoming = [flow for flow in self._flows if flow != self._own]
        frames = tuple(
            frame
            for header, flow in zip(headers, incoming, strict=True)
            for frame in (header.frames if header and is_whole else ())
            if frame[:2] == flow
        )
        if self._own is not None:
            before, self._arrived = self._arrived, self._less(labels, self._sent)
            for frame in frames:
                station.deliver(frame, self._less(self._arrived, before))
            return
        kept = (
            station.screen(self._receiver, heard, labels) if station.screen and is_whole else labels
        )
        # The recurrence must go on even when the frames are given up.
        self._arrived, self._passing = (labels, ()) if kept is None else (kept, frames)
        for frame in frames if kept is None and station.acknowledger is None else ():
            station.node.drop(frame, "screened")

    def prepare(self) -> Outgoing:
        if self._own is None:
            self._sent = self._less(self._arrived, self._sent)
            return self._sent, self._passing
        frame = self._station.own_frame(self._own.destination)
        if frame is not None:
            self._sent = self._map.combine(self._sent, frame[1])
        return self._map.combine(self._sent, self._arrived), frame[:1] if frame else ()


class Wave(Duty):
    def __init__(self, station: Station, hop: Hop, state: ChainState) -> None:
        super().__init__(station, hop)
        self._state = state

    def take(self, heard: Reception) -> None:
        self._state.take(heard)

    def prepare(self) -> Outgoing:
        return self._state.prepare()
