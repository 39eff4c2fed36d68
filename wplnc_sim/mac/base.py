"""What a MAC is, and what it works with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import simpy

from wplnc_sim.engine.clock import Steps
from wplnc_sim.engine.signals import Reception
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.netcode.packet import FrameId, Packet


class Bid(NamedTuple):
    """What a relay would send next, and the power at which the weakest of it came in."""

    frames: tuple[FrameId, ...] = ()
    strength: float = 0.0


class Inlet(Protocol):
    """A node's part as a listener in one hop."""

    def take(self, heard: Reception) -> None: ...


class Outlet(Protocol):
    """A node's part as a sender in one hop."""

    def release(self, train: int) -> Packet | None:
        """What is to go on the air now, if anything."""

    def bid(self) -> Bid:
        """What `release` would give, without giving it up."""

    def discard(self, frames: Sequence[FrameId]) -> None:
        """Another node has sent these on."""


class Forwarding(Protocol):
    """The layer above a MAC, which knows what to send but not when."""

    def inlet(self, hop: Hop) -> Inlet: ...

    def outlet(self, hop: Hop) -> Outlet: ...


class Transceiver(Protocol):
    """As much of a `Node` as a MAC needs."""

    name: str

    @property
    def now(self) -> int: ...

    def wait(self, symbols: int) -> simpy.Event: ...

    def receive(self, symbols: int, train: int = 1) -> simpy.Event: ...

    def send_packet(self, packet: Packet, pilot_row: int | None = None) -> simpy.Event: ...


class Mac(ABC):
    """Medium access control: tells nodes when to send and when to listen. One serves a network."""

    @abstractmethod
    def run(self, node: Transceiver, forwarder: Forwarding) -> Steps:
        """A node's steps: it sends what the forwarder releases, and gives it all that it hears."""
