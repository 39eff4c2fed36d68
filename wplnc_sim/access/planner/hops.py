"""What happens in one slot, in one part of the network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wplnc_sim.access.planner.joint import JointFlow

Scheme = Literal["pnc", "nc", "routing", "analog"]
Kind = Literal[
    "plain", "coded", "sum", "analog", "echo", "wave", "ack", "gather", "report", "choice", "xor"
]


class Flow(NamedTuple):
    source: str
    destination: str


class PlanError(ValueError):
    def __init__(self, message: str, flow: Flow) -> None:
        super().__init__(message)
        self.flow = flow


@dataclass(frozen=True, eq=False)
class Hop:
    """One step of some flows: `senders` send at once, and `receivers` carry the frames on.

    Only the planner goes by `kind`. All else asks who sends what, and who wants what.

    | kind | |
    |---|---|
    | plain | one sender, one flow |
    | coded | a relay broadcasts two flows combined; `receivers[k]` already has `flows[k]` |
    | sum | `senders[k]` sends `flows[k]`, both at once, and the relay detects their combination |
    | analog, echo | the same two steps, but the relay only amplifies |
    | wave | every other node of a chain sends both flows combined |
    | ack | an acknowledgement, in a short slot |
    | gather | a joint flow's sources all send; `senders[k]` sends `flows[k]` |
    | report, choice | its relays tell a destination what they can detect, and are told what to |
    | xor | one of its relays forwards the XOR of some of the sources |
    """

    kind: Kind
    senders: tuple[str, ...]
    receivers: tuple[str, ...]
    flows: tuple[Flow, ...]
    hears: Mapping[str, tuple[str, ...]]
    """Whom each listener is to hear. One that is not a receiver overhears."""
    pilot_rows: dict[str, int] = field(default_factory=dict)
    """Which sequence of known symbols each sender uses. Two that send at once start on 0 and 1."""
    elected: bool = False
    """The senders are rival relays, of which only the best placed sends."""
    joint: JointFlow | None = None
    """The joint flow that it is a step of."""
    follows: tuple["Hop", ...] = ()
    """Those that must come before it within one exchange."""

    def __post_init__(self) -> None:
        if not self.pilot_rows:
            self.pilot_rows.update({sender: place for place, sender in enumerate(self.senders)})

    def sent_by(self, sender: str) -> tuple[Flow, ...]:
        """The flows of which a sender's packet holds a frame each."""
        if self.kind in ("sum", "analog", "gather"):
            return (self.flows[self.senders.index(sender)],)
        return self.flows

    def wanted_by(self, listener: str) -> tuple[Flow, ...]:
        """The flows whose frames a listener is to come by, singly or combined."""
        if listener not in self.receivers:
            return self.sent_by(self.hears[listener][0])
        if self.kind in ("coded", "echo"):
            return (self.flows[1 - self.receivers.index(listener)],)
        return self.flows

    def known_by(self, listener: str) -> tuple[Flow, ...]:
        """The flows whose frames a listener must already have, to solve for those it wants."""
        if self.kind in ("coded", "echo"):
            return (self.flows[self.receivers.index(listener)],)
        return ()

    def groups(self, listener: str) -> list[tuple[str, ...]]:
        """The sets of senders that `listener` is meant to find on the air together."""
        heard = self.hears[listener]
        return [(sender,) for sender in heard] if self.elected else [heard]

    def origins(self, listener: str) -> list[tuple[str, ...]]:
        """The sets of nodes whose pilots a listener must tell apart."""
        if self.is_amplified_on_arrival:
            return []
        return [self.receivers] if self.carries_noise else self.groups(listener)

    @property
    def is_detected(self) -> bool:
        """Whether its listeners pass it through their detectors as it arrives."""
        return self.kind not in ("analog", "echo", "ack", "report", "choice")

    @property
    def is_message(self) -> bool:
        """Whether it carries a short message among the data slots, and no frames."""
        return self.kind in ("report", "choice")

    @property
    def is_amplified_on_arrival(self) -> bool:
        """Whether its receiver keeps the samples, to send them on."""
        return self.kind == "analog"

    @property
    def carries_noise(self) -> bool:
        """Whether its sender sends on samples that it heard."""
        return self.kind == "echo"

    @property
    def may_choose_its_map(self) -> bool:
        """Whether its receivers may combine its frames by a map that suits the channel."""
        return self.kind == "sum"

    @property
    def waits_for_partner(self) -> bool:
        """Whether a frame may wait at its sender for another to be combined with."""
        return self.kind == "coded"

    @property
    def is_recurrent(self) -> bool:
        """Whether each listener subtracts what it last sent from what it hears, as in a chain."""
        return self.kind == "wave"

    @property
    def has_rival_receivers(self) -> bool:
        """Whether several relays get the same frames, so that one's loss is not the end of them."""
        return self.kind in ("plain", "sum") and len(self.receivers) > 1
