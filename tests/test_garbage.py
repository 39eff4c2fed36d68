"""Pausing the garbage collector while something is built."""

import gc
import weakref

import pytest

from wplnc_sim.tools.garbage import collected_afterwards, collected_seldom


class Cycle:
    def __init__(self):
        self.itself = self


def test_the_collector_is_left_as_it_was_found():
    with pytest.raises(ZeroDivisionError), collected_afterwards():
        _ = 1 / 0
    assert gc.isenabled()
    gc.disable()
    try:
        with collected_afterwards():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_its_thresholds_are_put_back():
    before = gc.get_threshold()
    with collected_seldom():
        assert gc.get_threshold() > before
    assert gc.get_threshold() == before


def test_building_something_large_frees_what_came_before():
    earlier = Cycle()
    gc.collect()
    reference = weakref.ref(earlier)
    del earlier
    with collected_afterwards():
        large = [[] for _ in range(200_000)]
        assert reference() is not None
    assert large
    assert reference() is None
