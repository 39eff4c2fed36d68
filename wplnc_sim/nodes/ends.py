"""The behaviours at the ends of a flow."""

from wplnc_sim.arrays import Symbols
from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.scorer import FRAMES_IN_FLIGHT
from wplnc_sim.nodes.specs import Steps, behaviour
from wplnc_sim.schemes.schedule import Hop

Sent = dict[FrameId, Symbols]


@behaviour("source")
def source(node: Node) -> Steps:
    """Sends a frame in each of its slots, and takes its own frame out of what comes back."""
    name, slot = node.name, node.schedule.slot
    hops = [hop for _, hop in node.schedule.parts(name)]
    inboxes = {id(hop): _Inbox(node, hop) for hop in hops if name in hop.receivers}
    targets = {
        id(hop): hop.flows[hop.senders.index(name)].destination
        for hop in hops
        if name in hop.senders
    }
    sent: Sent = {}
    kept, now = FRAMES_IN_FLIGHT * len(targets), 0
    for start, hop in node.slots():
        if start > now:
            yield node.wait_until(start)
        now = start + slot
        if inbox := inboxes.get(id(hop)):
            inbox.take((yield node.receive(slot)), sent)
        elif frame := node.next_frame(targets[id(hop)]):
            sent[frame.id] = frame.symbols
            if len(sent) > kept:
                del sent[next(iter(sent))]
            yield node.send_frame(frame.symbols, (frame.id,))
        else:
            yield node.wait(slot)


@behaviour("sink")
def sink(node: Node) -> Steps:
    """Only receives."""
    yield from source(node)


class _Inbox:
    """Delivers what one hop brings, if at most one other frame is in it and that one is ours."""

    def __init__(self, node: Node, hop: Hop) -> None:
        (self._sender,) = hop.senders
        self._node, self._receiver = node, node.receiver(self._sender)
        self._map, self._position = node.hnc_map(self._sender), hop.receivers.index(node.name)

    def take(self, heard: Reception, sent: Sent) -> None:
        header = heard.headers.get(self._sender)
        if header is None or not 0 < len(header.frames) < 3:
            return
        wanted, other = header.frames[0], header.frames[-1]
        if other.destination == self._node.name:
            wanted, other = other, wanted
        if wanted.destination != self._node.name:
            return
        if other is wanted:
            self._node.deliver(wanted, self._receiver.detect(heard))
        elif (own := sent.pop(other, None)) is not None:
            labels = self._receiver.detect(heard)
            self._node.deliver(wanted, self._map.solve(labels, own, self._position))
