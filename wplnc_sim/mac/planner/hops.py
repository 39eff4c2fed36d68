"""What happens in one slot, in one part of the network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Scheme = Literal["pnc", "nc", "routing", "analog"]
Kind = Literal["plain", "coded", "sum", "analog", "echo", "wave", "ack"]


class Flow(NamedTuple):
    source: str
    destination: str


class PlanError(ValueError):
    def __init__(self, message: str, flow: Flow) -> None:
        super().__init__(message)
        self.flow = flow


@dataclass(frozen=True, eq=False)
class Hop:
    """
    | kind | |
    |---|---|
    | plain | one sender, one flow |
    | coded | a relay broadcasts two flows combined; `receivers[k]` already has `flows[k]` |
    | sum | `senders[k]` sends `flows[k]`, both at once, and the relay detects their combination |
    | analog, echo | the same two steps, but the relay only amplifies |
    | wave | every other node of a chain sends both flows combined |
    | ack | an acknowledgement, in a short slot |
    """

    kind: Kind
    senders: tuple[str, ...]
    receivers: tuple[str, ...]
    flows: tuple[Flow, ...]
    hears: Mapping[str, tuple[str, ...]]
    """Whom each listener is to hear. One that is not a receiver overhears."""
    pilot_rows: Mapping[str, int] = field(default_factory=dict)
    elected: bool = False
    """The senders are rival relays, of which only the best placed sends."""

    def __post_init__(self) -> None:
        if not self.pilot_rows:
            is_pair = self.kind in ("sum", "analog")
            rows = {sender: place * is_pair for place, sender in enumerate(self.senders)}
            object.__setattr__(self, "pilot_rows", rows)

    @property
    def is_detected(self) -> bool:
        return not self.elected and self.kind not in ("analog", "echo", "ack")

    def groups(self, listener: str) -> list[tuple[str, ...]]:
        """The sets of senders that `listener` may find on the air together."""
        heard = self.hears[listener]
        return [(sender,) for sender in heard] if self.elected else [heard]
