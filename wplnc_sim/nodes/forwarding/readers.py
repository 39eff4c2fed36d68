"""The ways in which a forwarder turns a scheduled slot into packets."""

from collections.abc import Callable, Sequence
from typing import Protocol

from wplnc_sim.channel.signals import Reception
from wplnc_sim.link.base import NodeError
from wplnc_sim.netcode.equations import risks_of
from wplnc_sim.netcode.packet import Packet
from wplnc_sim.netcode.rows import Planes
from wplnc_sim.nodes.forwarding.store import Store
from wplnc_sim.nodes.node import Node
from wplnc_sim.planner.rules import Flows, Listening, Xor
from wplnc_sim.receiver.receiver import Receiver


class Router(Protocol):
    """The forwarder, as its strategies see it."""

    store: Store

    def accept(
        self, rule: Listening, packet: Packet, flows: Flows, receiver: Receiver, heard: Reception
    ) -> None: ...

    def place(
        self, rule: Listening, plain: Packet, receiver: Receiver, heard: Reception
    ) -> None: ...

    def forward(
        self,
        rule: Listening,
        packet: Packet,
        flows: Flows,
        receiver: Receiver | None,
        heard: Reception,
    ) -> bool: ...


class Reader:
    """Takes the packet that was sent, or the labels of the node's map."""

    def __init__(self, node: Node, rule: Listening, router: Router) -> None:
        self._node = node
        self._rule = rule
        self._router = router
        self._receivers: dict[tuple[str, ...], Receiver] = {}

    def take(self, heard: Reception) -> None:
        """Reads those of its senders whose headers name a frame that it listens for."""
        flows = self._rule.flows
        senders: tuple[str, ...] = ()
        for sender in self._rule.senders:
            if sender in heard.headers:
                for frame in heard.headers[sender].frames:
                    if frame[:2] in flows:
                        senders += (sender,)
                        break
        if not senders:
            return
        if self._rule.is_pooled and self._node.has_arq:
            for sender in senders:
                self._router.store.notice_repeats(self._rule, sender, heard.headers[sender].frames)
        self._read(senders, heard)

    def _read(self, senders: tuple[str, ...], heard: Reception) -> None:
        if senders not in self._receivers:
            self._receivers[senders] = self._node.receiver(*senders)
        receiver = self._receivers[senders]
        rule = self._rule
        self._router.accept(rule, receiver.packet(heard), rule.flows, receiver, heard)

    def _after_related_slots(self, heard: Reception, act: Callable[[], None]) -> None:
        """Acts once it has heard every slot of this exchange that bears on the same flows."""
        node = self._node
        schedule = node.schedule
        began = schedule.origin + schedule.exchange_at(heard.start) * schedule.exchange
        end = began + schedule.end_of_related(node.name, self._rule)
        if end > node.now:
            self._after_receptions_until(end, act)
        else:
            act()

    def _after_receptions_until(self, time: int, act: Callable[[], None]) -> None:
        """Acts at that time, once every node has been given what it has heard by then."""
        node = self._node

        def blaming(_: object) -> None:
            node.mac.catch_up()
            try:
                act()
            except Exception as error:
                raise NodeError(node.name) from error

        node.wait_until(time).callbacks.append(blaming)


class SampleReader(Reader):
    """Keeps the samples, to send them on."""

    def _read(self, senders: tuple[str, ...], heard: Reception) -> None:
        packet = self._node.amplify(heard, senders)
        self._router.forward(self._rule, packet, self._rule.flows, None, heard)


class XorReader(Reader):
    """Takes the XORs that its rule lists, each of those of its senders that have sent."""

    def _read(self, senders: tuple[str, ...], heard: Reception) -> None:
        receiver = self._node.receiver(*senders)
        for xor in self._rule.xors:
            if places := _places_of(xor, receiver):
                packet = receiver.xor_packet(heard, places)
                self._router.accept(self._rule, packet, xor.flows, receiver, heard)


class GapReader(Reader):
    """Waits for what relays bring, and then takes the safest XORs that fill the gaps."""

    def _read(self, senders: tuple[str, ...], heard: Reception) -> None:
        receiver = self._node.receiver(*senders)
        parts = {_places_of(xor, receiver) for xor in self._rule.xors} - {()}
        self._after_related_slots(heard, lambda: self._fill(receiver, heard, sorted(parts)))

    def _fill(self, receiver: Receiver, heard: Reception, parts: Sequence[tuple[int, ...]]) -> None:
        rule = self._rule
        pool = self._router.store.pool
        if len(parts) > 1:
            planes = planes_of(receiver)
            bundles = tuple(planes.xor(receiver.senders[k] for k in part) for part in parts)
            risks = risks_of(*receiver.signal_space(heard), bundles)
            parts = [part for _, part in sorted(zip(risks, parts, strict=True))]
        named = [heard.headers[sender].frames for sender in receiver.senders]
        frames = [frame for each in named for frame in each]
        for part in parts:
            if not all(pool.knows(frame) for place in part for frame in named[place]):
                known = pool.about(frames) if len(frames) == len(named) else ()
                packet = receiver.xor_packet(heard, part, known)
                self._router.accept(rule, packet, rule.flows, receiver, heard)


def planes_of(receiver: Receiver) -> Planes[str]:
    widths = [each.bits_per_symbol for each in receiver.alphabet.constellations]
    return Planes(dict(zip(receiver.senders, widths, strict=True)))


def _places_of(xor: Xor, receiver: Receiver) -> tuple[int, ...]:
    return tuple(place for place, name in enumerate(receiver.senders) if name in xor.senders)


READERS = {"packet": Reader, "samples": SampleReader, "xors": XorReader, "gaps": GapReader}
