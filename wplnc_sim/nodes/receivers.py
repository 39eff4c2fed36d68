"""One node's receivers, each made when it is first asked for."""

from collections.abc import Callable
from typing import Any

from wplnc_sim.codes.frame import CodedFormat
from wplnc_sim.detectors.specs import DETECTORS
from wplnc_sim.nodes.coded_receiver import CodedReceiver
from wplnc_sim.nodes.mapping_receiver import MappingReceiver
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.specs import NodeSpec, RelaySpec
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.registry import Spec


class Receivers:
    def __init__(
        self, name: str, spec: NodeSpec, world: World, on_new: Callable[[Receiver], None]
    ) -> None:
        self._name, self._world, self._on_new = name, world, on_new
        self._relay = spec if isinstance(spec, RelaySpec) else None
        self._made: dict[tuple[frozenset[str], str], Receiver] = {}
        self._for_acks: dict[str, Receiver] = {}

    def for_frames(self, senders: tuple[str, ...], detector: Spec | None) -> Receiver:
        key = frozenset(senders), repr(detector)
        if key not in self._made:
            if (
                len(senders) != len(key[0])
                or not 0 < len(senders) < 3
                or any((s, self._name) not in self._world.links for s in senders)
            ):
                raise ValueError(f"a receiver takes one or two neighbours, not {senders}")
            scheduled = self._world.schedule.inputs(self._name)
            # In the schedule's order, which is also that of the training symbols.
            known = [
                *scheduled,
                *(hop.senders for _, hop in self._world.schedule.parts(senders[0])),
            ]
            senders = next((each for each in known if set(each) == key[0]), senders)
            is_scored = self._relay is not None and detector is None and senders in scheduled
            self._made[key] = self._new(senders, detector, is_scored, self._world.frame_format)
            self._on_new(self._made[key])
        return self._made[key]

    def for_acknowledgements(self, sender: str) -> Receiver:
        if sender not in self._for_acks:
            self._for_acks[sender] = self._new((sender,), None, False, self._world.ack_format)
        return self._for_acks[sender]

    def _new(
        self, senders: tuple[str, ...], detector: Spec | None, is_scored: bool, layout: FrameFormat
    ) -> Receiver:
        world, name = self._world, self._name
        specs: dict[str | None, Spec] = {None: detector or DETECTORS.spec("map")}
        rate = None
        if is_scored and self._relay is not None:
            specs, rate = {None: self._relay.detector}, self._relay.compute_rate
            specs.update(self._relay.compare.items())
        hnc = world.hnc_map(name) if len(senders) == 2 else None
        alphabet = Alphabet([world.formats[sender].constellation for sender in senders], hnc)
        links = [world.links[sender, name] for sender in senders]
        parts: Any = (world, name, senders, links, alphabet, specs, is_scored, rate, layout)
        if isinstance(layout, CodedFormat):
            return CodedReceiver(*parts).decoding(self._relay.decoding if self._relay else "joint")
        if is_scored and (mapping := world.mappings.get((name, senders))):
            return MappingReceiver(*parts).choosing_from(mapping)
        return Receiver(*parts)
