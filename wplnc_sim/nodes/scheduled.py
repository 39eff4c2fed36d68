"""The built-in sources, sinks and relays: nodes that do what the schedule says."""

import simpy

from wplnc_sim.engine.signals import FrameId, Reception
from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.nodes import duties
from wplnc_sim.nodes.chain import ChainState, Wave
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.specs import Steps, behaviour
from wplnc_sim.nodes.station import Screen, Station


@behaviour("source")
def source(node: Node) -> Steps:
    """Sends its flows' frames, and receives those addressed to it."""
    yield from follow_schedule(node)


@behaviour("sink")
def sink(node: Node) -> Steps:
    """Only receives, and acknowledges under ARQ."""
    yield from follow_schedule(node)


@behaviour("relay", relays=True)
def relay(node: Node) -> Steps:
    """Forwards others' frames, combined where the scheme allows. It may also end flows."""
    yield from follow_schedule(node)


def follow_schedule(node: Node, screen: Screen | None = None) -> Steps:
    """Plays this node's part in any scheme and topology.

    `screen(receiver, heard, symbols)` sees all that a relay has detected for forwarding, and
    returns the symbols to forward, or None to drop them.
    """
    station = Station(node, screen)
    chains: dict[tuple[Flow, ...], ChainState] = {}
    roster = {hop: _duty(station, hop, chains) for _, hop in node.schedule.parts(node.name)}
    now = node.now
    for start, hop in node.slots():
        if start > now:
            yield node.wait_until(now := start)
        elif start < now:
            continue
        duty = roster[hop]
        if duty.listens:
            duty.take((yield node.receive(duty.length)))
            now += duty.length
            continue
        outgoing = duty.prepare()
        if hop.elected:
            frames = outgoing[1] if outgoing else ()
            merit = len(frames), min((station.strength[frame[:2]] for frame in frames), default=0)
            winner, forwarded = yield node.stand_for(hop, merit, frames)
            if winner != node.name:
                station.concede(forwarded)
                continue
        if outgoing is not None:
            station.note_departures()
            yield duty.send(outgoing)
            now = node.now


def _duty(station: Station, hop: Hop, chains: dict[tuple[Flow, ...], ChainState]) -> duties.Duty:
    name = station.node.name
    if hop.kind == "wave":
        if hop.flows not in chains:
            first, second = station.node.schedule.paths[hop.flows[0]][:2]
            listening = first if name in first.hears else second
            chains[hop.flows] = ChainState(station, listening, relay=second.senders[0])
        return Wave(station, hop, chains[hop.flows])
    if hop.kind == "ack":
        return _Acknowledge(station, hop)
    if name in hop.senders:
        return {"coded": duties.SendCoded, "echo": duties.Amplify}.get(hop.kind, duties.SendOne)(
            station, hop
        )
    if name not in hop.receivers:
        return duties.HearOne(station, hop)
    listeners = {"sum": duties.HearSum, "analog": duties.Amplify, "echo": duties.HearEcho}
    return listeners.get(hop.kind, duties.HearOne)(station, hop)


class _Acknowledge(duties.Duty):
    def take(self, heard: Reception) -> None:
        (flow,), station = self.hop.flows, self.station
        assert station.acknowledger is not None
        for frame in self.node.acknowledged(heard, self.hop.senders[0]):
            if flow.source == self.node.name:
                station.retransmitters[flow.destination].acknowledge(frame)
            else:
                station.acknowledger.waiting[flow].append(frame)

    def prepare(self) -> list[FrameId] | None:
        assert self.station.acknowledger is not None
        return self.station.acknowledger.waiting.pop(self.hop.flows[0], None)

    def send(self, outgoing: list[FrameId]) -> simpy.Event:
        return self.node.send_acknowledgement(outgoing)
