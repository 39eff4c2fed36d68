"""The relay that follows the schedule."""

from wplnc_sim.arrays import Symbols
from wplnc_sim.engine.signals import FrameId
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.specs import Steps, behaviour


@behaviour("relay", relays=True)
def relay(node: Node) -> Steps:
    """Detects the hierarchical symbol of what it hears, and broadcasts it in the next slot."""
    receivers = {
        hop.senders: node.receiver(*hop.senders)
        for _, hop in node.schedule.parts(node.name)
        if node.name in hop.receivers
    }
    held: tuple[Symbols, tuple[FrameId, ...]] | None = None
    slot, now = node.schedule.slot, 0
    for start, hop in node.slots():
        if start > now:
            yield node.wait_until(start)
        if node.name in hop.receivers:
            heard = yield node.receive(slot)
            now = start + slot
            present: tuple[str, ...] = ()
            frames: tuple[FrameId, ...] = ()
            for sender in hop.senders:
                if (header := heard.headers.get(sender)) and header.frames:
                    present, frames = (*present, sender), frames + header.frames
            if present:
                # If one of a pair stayed silent, the other's frame goes on alone.
                receiver = receivers.get(present) or node.receiver(*present)
                held = receiver.detect(heard), frames
        elif held is not None:
            yield node.send_frame(*held)
            held, now = None, start + slot
