"""Rules of the design that the layer check cannot see."""

import ast
import re

import pytest
from support import ROOT

PACKAGE = ROOT / "wplnc_sim"
BUILT_IN_BEHAVIOURS = [
    "scheduled",
    "forwarder",
    "inlet",
    "outlet",
    "queues",
    "chain",
    "bystanders",
    "collision_inlet",
    "joint/source",
    "joint/relay",
    "joint/destination",
    "joint/heard_sum",
]


def attributes_of(owners, path):
    return {
        node.attr
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and re.fullmatch(owners, ast.unparse(node.value))
    }


@pytest.mark.parametrize("module", BUILT_IN_BEHAVIOURS)
def test_built_in_behaviours_use_only_the_documented_node(module):
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    documented = re.findall(r"(?m)^- `(\w+)", reference.split("### `Node`")[1].split("###")[0])
    used = attributes_of(r"node|self\._node", PACKAGE / f"nodes/{module}.py")
    assert used
    assert used <= set(documented)


def test_only_the_planner_goes_by_the_kind_of_a_hop():
    readers = {
        path.relative_to(PACKAGE).parent.as_posix()
        for path in PACKAGE.rglob("*.py")
        if "kind" in attributes_of(r".*hop", path)
    }
    # `check` prints it.
    assert readers == {"access/planner", "report"}
