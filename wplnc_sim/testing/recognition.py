"""Tells scenarios with expectations from other YAML files, without loading the simulator."""

import re
from pathlib import Path

_NETWORK_KEYS = {"nodes", "links", "flows"}
# The loader refuses larger files, so their start is enough to tell what they are.
_MOST_BYTES = 1_000_000


def is_scenario_test(path: Path) -> bool:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES)
    # The keys are ASCII, and in UTF-16 they have zeros in between.
    text = content.decode("ascii", "ignore").replace("\0", "").lower()
    return _are_a_tests(set(re.findall(r"\w+", text))) and _are_a_tests(_top_keys(content, text))


def _are_a_tests(keys: set[str]) -> bool:
    return "expect" in keys and len(keys & _NETWORK_KEYS) >= 2


def _top_keys(content: bytes, text: str) -> set[str]:
    import yaml

    try:
        pending = list(yaml.compose_all(content, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        # A scenario with a syntax error must fail, not drop out of the suite.
        return set(re.findall(r"(?m)^(\w+) *:", text))
    keys = set()
    visited = set()
    while pending:
        node = pending.pop()
        if not isinstance(node, yaml.MappingNode) or node in visited:
            continue
        visited.add(node)
        for key, value in node.value:
            name = str(key.value).lower() if isinstance(key, yaml.ScalarNode) else ""
            is_empty = isinstance(value, yaml.MappingNode) and not value.value
            if name == "<<":
                pending += value.value if isinstance(value, yaml.SequenceNode) else [value]
            # A result's copy of its scenario spells out defaults, `expect: {}` among them.
            elif not (name == "expect" and is_empty):
                keys.add(name)
    return keys
