"""Decides what a node does with the packets that it hears, and which it sends next.

It knows nothing of time, which is the MAC's business, and uses only the public `Node`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from wplnc_sim.access.base import CollisionInlet, Forwarding, Inlet, Outlet
from wplnc_sim.access.planner.hops import Flow, Hop
from wplnc_sim.access.planner.joint import JointFlow
from wplnc_sim.netcode.solver import Solver
from wplnc_sim.nodes.chain import ChainMember
from wplnc_sim.nodes.collision_inlet import SolvingInlet
from wplnc_sim.nodes.inlet import HopInlet, Screen
from wplnc_sim.nodes.joint.destination import JointDestination
from wplnc_sim.nodes.joint.relay import JointRelay
from wplnc_sim.nodes.joint.source import JointSource
from wplnc_sim.nodes.node import Node
from wplnc_sim.nodes.outlet import HopOutlet
from wplnc_sim.nodes.queues import RelayQueues


class Forwarder:
    """Wires a node's inlets to its outlets, through its queues and its solvers."""

    def __init__(self, node: Node, screen: Screen | None) -> None:
        self._node = node
        self._screen = screen
        self._queues = RelayQueues(node)
        self._chains: dict[tuple[Flow, ...], ChainMember] = {}
        self._joint_parts: dict[JointFlow, Forwarding] = {}
        self._solvers_needing: dict[Flow, list[Solver]] = defaultdict(list)
        """By flow: the solvers that will have to take its frames out of a combination."""

    def inlet(self, hop: Hop) -> Inlet:
        if hop.is_recurrent:
            return self._chain(hop, listens=True)
        if hop.joint is not None:
            return self._part_in(hop.joint).inlet(hop)
        # Each combination has its own store, so that one's leftovers cannot mask another's frame.
        solver = Solver(self._node.horizon)
        for flow in hop.known_by(self._node.name):
            self._solvers_needing[flow].append(solver)
        return HopInlet(self._node, hop, solver, self._queues, self._solvers_needing, self._screen)

    def collision_inlet(
        self, hops: Sequence[Hop], stored_packets: int, has_arq: bool
    ) -> CollisionInlet:
        # Apart from the inlet's solver, so that what it overhears cannot push them out.
        own_frames = {
            flow: Solver(self._node.horizon)
            for hop in hops
            for flow in hop.known_by(self._node.name)
        }
        for flow, solver in own_frames.items():
            self._solvers_needing[flow].append(solver)
        return SolvingInlet(
            self._node,
            hops,
            self._queues,
            own_frames,
            self._screen,
            stored_packets=stored_packets,
            has_arq=has_arq,
        )

    def outlet(self, hop: Hop, wake: Callable[[], None]) -> Outlet:
        if hop.is_recurrent:
            return self._chain(hop, listens=False)
        if hop.joint is not None and self._node.name in hop.joint.sources:
            return JointSource(self._node, hop.joint)
        if hop.joint is not None:
            return self._part_in(hop.joint).outlet(hop, wake)
        return HopOutlet(self._node, hop, self._queues, self._solvers_needing, wake)

    def _part_in(self, joint: JointFlow) -> Forwarding:
        if joint not in self._joint_parts:
            node = self._node
            is_relay = node.name in joint.usual
            part = (
                JointRelay(node, joint, self._screen) if is_relay else JointDestination(node, joint)
            )
            self._joint_parts[joint] = part
        return self._joint_parts[joint]

    def _chain(self, hop: Hop, listens: bool) -> ChainMember:
        if hop.flows not in self._chains:
            self._chains[hop.flows] = ChainMember(self._node, self._screen)
        if listens:
            self._chains[hop.flows].listen_in(hop)
        return self._chains[hop.flows]
