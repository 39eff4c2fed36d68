"""What all the nodes of one run share. Behaviours reach it only through their `Node`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wplnc_sim.engine.clock import Clock
from wplnc_sim.engine.link import Link
from wplnc_sim.engine.trace import Trace
from wplnc_sim.mac.planner.hops import Flow, Hop
from wplnc_sim.mac.planner.schedule import Schedule
from wplnc_sim.netcode.maps import HncMap
from wplnc_sim.nodes.mapping import Mapping
from wplnc_sim.nodes.scorer import Scorer
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.tools.seeds import Seeds


@dataclass
class World:
    env: Clock
    seeds: Seeds
    symbol_rate: float
    csi: str
    frame_format: FrameFormat
    ack_format: FrameFormat
    links: dict[tuple[str, str], Link]
    arq_retries: int | None
    round_trips: dict[Flow, int]
    """From sending a frame to having its acknowledgement, if nothing is lost or queued."""
    formats: dict[str, FrameFormat]
    """By node: the common format, with that node's own constellation."""
    schedule: Schedule
    scorer: Scorer
    mappings: dict[tuple[str, tuple[str, ...]], Mapping]
    """By a relay and its two senders, wherever a plain map will not do."""
    default_map: HncMap
    relay_maps: dict[str, HncMap]
    training_noise: Callable[[str, str], float]
    """The noise's deviation while a sender's training symbols reach a receiver."""
    candidates: dict[Hop, list[tuple[Any, str, Any]]] = field(default_factory=dict)
    """The merit, name and frames of each relay that stands for an elected hop."""
    trace: Trace = field(default_factory=Trace)
    watchers: list[Callable[..., None]] = field(default_factory=list)
    """Each is called with the receiver, reception and true labels of every scored frame."""

    def hnc_map(self, relay: str) -> HncMap:
        return self.relay_maps.get(relay, self.default_map)
