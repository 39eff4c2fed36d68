"""What a MAC is, and what it works with."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from wplnc_sim.channel.signals import Reception
from wplnc_sim.engine.clock import Steps
from wplnc_sim.link.side_channel import SideChannel
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.planner.joint import JointFlow
from wplnc_sim.planner.rules import Listening, Sending

Transmit = Callable[[Packet, int, int], None]
"""Puts a packet on the air, with that pilot row, at that time, which is now."""


class Trains:
    """At most `longest` exchanges, and never across one of the `breaks`.

    A break is the number of an exchange before which something changes: a flow ends, the warm-up
    does, a figure wants a frame by itself, or the run's time is up. From the last break on,
    exchanges go one by one.
    """

    def __init__(self, longest: int = 1, breaks: Iterable[int] = ()) -> None:
        self.longest = longest
        self._breaks = sorted(set(breaks))

    def length_at(self, exchange: int) -> int:
        following = bisect_right(self._breaks, exchange)
        if following == len(self._breaks):
            return 1
        return min(self.longest, self._breaks[following] - exchange)


class NodeError(Exception):
    """Names the node in whose part something went wrong. Its cause says what."""


class Bid(NamedTuple):
    """What a relay would send next, and the power at which the weakest of it came in."""

    frames: tuple[FrameId, ...] = ()
    strength: float = 0.0


Inlet = Callable[[Reception], Sequence[FrameId] | None]
"""Takes what a node heard in a slot. Under random access it returns the frames to acknowledge."""


class Outlet(ABC):
    """A node's part as a sender in one hop."""

    is_rival = False
    """Whether only the best placed of its slot's senders sends."""

    @abstractmethod
    def release(self, train: int) -> Packet | None:
        """What is to go on the air now, if anything."""

    @abstractmethod
    def ready_at(self) -> int | None:
        """The earliest time at which it may have something. With None it must wake the MAC."""

    def queue_length(self) -> int:
        """Returns how many packets are waiting."""
        return 0

    def bid(self) -> Bid:
        """Among rival relays: what `release` would give, without giving it up."""
        return Bid()

    def discard(self, frames: Sequence[FrameId]) -> None:  # noqa: B027
        """Among rival relays: another has sent these on."""


class ControlOutlet(Outlet):
    """Makes its packet only when its slot has come, and only if one was asked for."""

    def __init__(self, make: Callable[[], Packet | None], wake: Callable[[], None]) -> None:
        self._make = make
        self._wake = wake
        self._is_asked = False

    def ask(self) -> None:
        self._is_asked = True
        self._wake()

    def withdraw(self) -> None:
        self._is_asked = False

    def release(self, train: int) -> Packet | None:
        packet = self._make() if self._is_asked else None
        self._is_asked &= packet is None
        return packet

    def ready_at(self) -> int | None:
        return 0 if self._is_asked else None


class Forwarding(Protocol):
    """The layer above a MAC, which knows what to send but not when."""

    def inlet(self, rule: Listening) -> Inlet: ...

    def outlet(self, rule: Sending, wake: Callable[[], None]) -> Outlet:
        """`wake` is to be called when the outlet has come by something to send."""


class Mac(ABC):
    """Medium access control: has nodes send and listen at the right times. One serves a network."""

    reacts = True
    """Whether who sends when depends on earlier exchanges. If so, it sends no trains."""
    repeats_frames = False
    """Whether it repeats a packet until the next node has taken its frames."""
    pooled_packets: int | None = None
    """How many packets a node is to keep for solving, where the scenario says."""

    def __init__(self) -> None:
        self.trains = Trains()
        self._side_channels: dict[JointFlow, SideChannel] = {}

    def side_channel(self, joint: JointFlow) -> SideChannel:
        """Returns the one that a flow's relays share under free signalling."""
        if joint not in self._side_channels:
            self._side_channels[joint] = SideChannel(joint)
        return self._side_channels[joint]

    @abstractmethod
    def run(self, node: str, forwarder: Forwarding) -> Steps:
        """From now on, sends what the forwarder releases, and gives it all that it should hear."""

    @property
    def has_frames_waiting(self) -> bool:
        """Whether any are held back for a time that no plan foretells."""
        return False

    def note_sent(self, node: str) -> None:  # noqa: B027
        """Is told that a behaviour has just begun to send a packet by itself."""

    def catch_up(self) -> None:  # noqa: B027
        """Hands over what has been heard up to this very tick."""
