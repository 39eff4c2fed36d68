"""Lets pytest run scenario files that have an `expect:`, when it is pointed at them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import wplnc_sim
from wplnc_sim.errors import WplncError
from wplnc_sim.testing import assert_expectations

_NETWORK_KEYS = {"nodes", "links", "flows"}


def pytest_addoption(parser: pytest.Parser) -> None:
    what = "Python file that defines types which scenarios name"
    parser.addoption("--wplnc-plugin", action="append", default=[], metavar="FILE", help=what)
    parser.addini("wplnc_plugins", f"{what}, one a line", type="paths")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_pointed = parent.config.args_source != pytest.Config.ArgsSource.INVOCATION_DIR
    if is_pointed and file_path.suffix.lower() in (".yaml", ".yml") and _is_test(file_path):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _is_test(path: Path) -> bool:
    from wplnc_sim.scenario.document import MAX_BYTES, DocumentError, parse

    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        document = parse(content)
        entries = document.items() if isinstance(document, dict) else ()
        # A result's copy of its scenario spells out defaults, `expect: {}` among them.
        keys = [key for key, value in entries if (key, value) != ("expect", {})]
    except DocumentError:
        # A scenario with a syntax error must fail, not drop out of the suite.
        keys = re.findall(r"(?m)^(\w+) *:", content.decode("ascii", "ignore").replace("\0", ""))
    spelt = {key.lower() for key in keys}
    return "expect" in spelt and len(spelt & _NETWORK_KEYS) >= 2


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ScenarioCase.from_parent(self, name="expect")


class ScenarioCase(pytest.Item):
    def runtest(self) -> None:
        for file in (*self.config.getini("wplnc_plugins"), *self.config.option.wplnc_plugin):
            wplnc_sim.load_plugin(file)
        assert_expectations(wplnc_sim.run(self.path))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, AssertionError | WplncError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.path.name}"
