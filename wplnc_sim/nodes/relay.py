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
    for start, hop in node.slots():
        if start > node.now:
            yield node.wait_until(start)
        if node.name in hop.receivers:
            heard = yield node.receive(node.schedule.slot)
            headers = heard.headers
            present = tuple([s for s in hop.senders if s in headers and headers[s].frames])
            if present:
                # If one of a pair stayed silent, the other's frame goes on alone.
                receiver = receivers.get(present) or node.receiver(*present)
                frames = tuple([frame for s in present for frame in headers[s].frames])
                held = receiver.detect(heard), frames
        elif held is not None:
            yield node.send_frame(*held)
            held = None
