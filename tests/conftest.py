import sys

import pytest
from hypothesis import settings
from support import ROOT

import wplnc_sim.api  # noqa: F401 (registers the built-in types)
from wplnc_sim.tools.registry import KINDS

sys.path.append(str(ROOT / "benchmarks"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _forget_registered_types():
    before = {name: dict(kind.types) for name, kind in KINDS.items()}
    yield
    for name, kind in KINDS.items():
        kind.types.clear()
        kind.types.update(before[name])


@pytest.fixture
def unsaved_figures(monkeypatch):
    """Figures are built but not rendered, which would take most of a test's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
