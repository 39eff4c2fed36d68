"""Inlets and outlets for a part that has several hops, and keeps its state in one place."""

from collections.abc import Callable
from typing import NamedTuple

from wplnc_sim.access.base import Outlet
from wplnc_sim.engine.signals import Reception
from wplnc_sim.netcode.packet import Packet


class Listening(NamedTuple):
    take: Callable[[Reception], None]


class OnDemand(Outlet):
    """Makes its packet, if any, when its slot has come. It is woken whenever it may have one."""

    def __init__(self, make: Callable[[], Packet | None]) -> None:
        self._make = make

    def release(self, train: int) -> Packet | None:
        return self._make()

    def ready_at(self) -> None:
        return None
