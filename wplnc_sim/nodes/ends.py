"""The behaviours at the ends of a flow."""

from wplnc_sim.arrays import Symbols
from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.scorer import FRAMES_IN_FLIGHT
from wplnc_sim.nodes.specs import Steps, behaviour
from wplnc_sim.schemes.schedule import Hop


@behaviour("source")
def source(node: Node) -> Steps:
    """Sends a frame in each of its slots, and takes its own frame out of what comes back."""
    receivers = {
        hop.senders[0]: node.receiver(*hop.senders)
        for _, hop in node.schedule.parts(node.name)
        if node.name in hop.receivers
    }
    sent: dict[tuple[str, int], Symbols] = {}
    for start, hop in node.slots():
        if start > node.now:
            yield node.wait_until(start)
        if node.name in hop.receivers:
            heard = yield node.receive(node.schedule.slot)
            _deliver(node, hop, heard, receivers[hop.senders[0]], sent)
        elif frame := node.next_frame(hop.flows[hop.senders.index(node.name)].destination):
            _, destination, number = frame.id
            sent[destination, number] = frame.symbols
            sent.pop((destination, number - FRAMES_IN_FLIGHT), None)
            yield node.send_frame(frame.symbols, (frame.id,))
        else:
            yield node.wait(node.schedule.slot)


@behaviour("sink")
def sink(node: Node) -> Steps:
    """Only receives."""
    yield from source(node)


def _deliver(
    node: Node, hop: Hop, heard: Reception, receiver: Receiver, sent: dict[tuple[str, int], Symbols]
) -> None:
    header = heard.headers.get(hop.senders[0])
    wanted: FrameId | None = None
    own = None
    for frame in header.frames if header else ():
        if frame.destination == node.name and wanted is None:
            wanted = frame
        elif frame.source == node.name and own is None and frame[1:] in sent:
            own = sent[frame[1:]]
        else:
            return
    if wanted is not None:
        symbols = receiver.detect(heard)
        if own is not None:
            symbols = node.hnc_map(hop.senders[0]).solve(
                symbols, own, hop.receivers.index(node.name)
            )
        node.deliver(wanted, symbols)
