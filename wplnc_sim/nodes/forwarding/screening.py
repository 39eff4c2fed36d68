"""Lets a user's behaviour see, change or stop what its relay forwards."""

from collections.abc import Callable

from wplnc_sim.channel.signals import Reception
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.phy.frame import checked_symbols
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.tools.arrays import Symbols

Screen = Callable[[Receiver, Reception, Symbols], Symbols | None]
"""Sees a relay's decisions before they are queued; returns what to forward, or None to drop."""


def screened(screen: Screen, receiver: Receiver, heard: Reception, packet: Packet) -> Packet | None:
    """Returns the packet with the symbols that `screen` lets through, or None."""
    (symbols,) = packet.symbols
    # Now, since the screen may have the receiver begin anew.
    size = max(receiver.alphabet.label_count, 2 ** receiver.decisions[0].layout.width)
    kept = screen(receiver, heard, symbols.copy())
    if kept is None:
        return None
    checked = checked_symbols(kept, len(symbols), size, "a frame's symbols")
    return packet._replace(symbols=checked[None])
