"""Scenarios, results and sweeps as HTML for a notebook's cell."""

from collections.abc import Iterable

from wplnc_sim.report import description, summary
from wplnc_sim.report.markup import cell_html, tagged
from wplnc_sim.scenario import Scenario


def scenario_html(scenario: Scenario) -> str:
    overview = [" ".join(description.overview(scenario))]
    return _cell(scenario.name or "Scenario", overview, description.tables(scenario), [])


def result_html(result: summary.Results) -> str:
    lines = [summary.headline(result), *([summary.PARTIAL] if result["partial"] else [])]
    failures = [
        f"Expectation failed: {each['path']} {each['failure']}."
        for each in result["expectations"]
        if each["failure"]
    ]
    notes = [" ".join([*summary.notes(result), *failures])]
    return _cell(result["scenario"]["name"] or "Run", lines, summary.tables(result), notes)


def sweep_html(sweep: summary.Results) -> str:
    lines = [summary.PARTIAL_SWEEP] if sweep["partial"] else []
    return _cell(sweep["scenario"].get("name") or "Sweep", lines, [summary.sweep_table(sweep)], [])


def _cell(
    title: str, before: Iterable[str], tables: Iterable[summary.Table], after: Iterable[str]
) -> str:
    return cell_html(
        [
            tagged("h4", title),
            *(tagged("p", line) for line in before),
            *(table._repr_html_() for table in tables),
            *(tagged("p", line) for line in after),
        ]
    )
