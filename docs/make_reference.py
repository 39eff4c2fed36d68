"""Writes scenario-reference.md from the schema. A test fails when the two differ."""

from pathlib import Path

from wplnc_sim.scenario.schema import file_parts, registered_parts

PAGE = Path(__file__).with_name("scenario-reference.md")


def reference():
    lines = [
        "# Scenario reference",
        "",
        "Every key and built-in type. `python docs/make_reference.py` generates this page from the",
        "schema. For syntax, short forms and limits, see [Scenario files](scenarios.md).",
    ]
    group = None
    for part in (*file_parts(), *registered_parts()):
        if part.group != group:
            group = part.group
            lines += [
                "",
                "## Keys" if group == "file" else f"## {group[0].upper()}{group[1:]} types",
            ]
        name = part.name.capitalize() if group == "file" else f"`{part.name}`"
        lines += ["", f"### {name}", "", part.summary]
        if part.keys:
            lines += ["", "| key | values | default | meaning |", "|---|---|---|---|"]
            lines += [f"| `{key.name}` | {' | '.join(key[1:])} |" for key in part.keys]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
