"""The code extension point."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from wplnc_sim.tools.arrays import Array, Symbols
from wplnc_sim.tools.registry import Factory, Kind, Spec, subclass_of

CODES = Kind("code")
CodeSpec = Annotated[Spec, CODES]


@dataclass(frozen=True)
class CodeSetup:
    bits: int
    """In a frame, its CRC included. A code with a fixed `k` is given as many blocks as it takes."""


class Code(ABC):
    """From `k` bits to `n`. It must be linear: relays rely on the XOR of codewords being one."""

    k: int
    n: int

    def __init__(self, setup: CodeSetup) -> None:
        self.setup = setup

    @abstractmethod
    def encode(self, bits: Symbols) -> Symbols:
        """(k,) to (n,)."""

    @abstractmethod
    def decode(self, llrs: Array) -> Symbols:
        """(n,) values of ln P(0)/P(1) to (k,) bits."""

    def decode_pairs(self, probabilities: Array) -> Symbols:
        """Optional. From (n, 4) probabilities of two senders' bits 00, 01, 10, 11 to their XOR."""
        raise NotImplementedError

    @property
    def decodes_pairs(self) -> bool:
        return type(self).decode_pairs is not Code.decode_pairs


def code(name: str, base: type[Spec] = Spec) -> Callable[[Factory], Factory]:
    """Registers a `Code` class under the name that scenarios use."""
    return CODES.decorator(name, subclass_of(Code, base))
