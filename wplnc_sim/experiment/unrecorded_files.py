"""Works out which files wplnc-sim wrote in a folder that has no record of them.

Version 0.1.0 kept no record. Its results and pages say what was saved beside them, and the names
here are the ones that it used, so they do not follow later changes.
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml

_GENERATOR = '<meta name="generator" content="wplnc-sim '
_STEMS_BY_HEADING = {
    "Network": "topology",
    "The first slots": "timeline",
    "Error rate over time": "series",
    "Error rates": "curves",
    "Bit error rate over both keys": "heatmap",
}
_FIRST_HEADING_OF_A_RELAY = "Error rate and fading over time at "
_RELAY_FILES_BY_HEADING = {
    _FIRST_HEADING_OF_A_RELAY: ("series{}.png", "series{}.pdf"),
    "Decision regions at ": ("regions{}.png", "regions{}.pdf"),
    "The regions at ": ("regions{}.gif",),
    "Training loss at ": ("loss{}.png", "loss{}.pdf"),
}
# Any other study has one figure, named after it.
_STEMS_BY_STUDY = {
    "optimum": ("optimum", "regions_bpsk", "regions_qpsk"),
    "drift": ("drift", "weights"),
    "wrong_model": ("impairments", "interference"),
    "schemes": ("goodput", "latency"),
}
_LEARNED_CONSTELLATIONS = ("pair_A.txt", "pair_B.txt", "noise.txt", "amplifier.txt")


def files_by_part(folder: Path) -> dict[str, list[str]]:
    parts = {"results": _run_files(folder) + _sweep_files(folder)}
    if _GENERATOR in _text(folder / "comparison.html"):
        parts["comparison"] = ["comparison.html", *_figure_files("comparison")]
    page = _text(folder / "report.html")
    if _GENERATOR in page:
        if study := re.search(r"<pre>wplnc study (\w+)", page):
            parts["study"] = _study_files(study[1], page)
        else:
            parts["report"] = _report_files(page)
    return parts


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""


def _stored(path: Path, format_name: str) -> dict[str, Any]:
    try:
        data = json.loads(_text(path))
    except ValueError:
        return {}
    return data if isinstance(data, dict) and data.get("format") == format_name else {}


def _run_files(folder: Path) -> list[str]:
    result = _stored(folder / "result.json", "wplnc-result")
    if not result:
        return []
    names = ["result.json", *_saved_scenario(folder, result)]
    # Without this key, the file is only what `--json` printed.
    if "weights_files" in result:
        names += ["timeseries.csv", "recording.npz", *result["weights_files"].values()]
        flows = enumerate(result["flows"])
        names += [f"received_{index}.bin" for index, flow in flows if "file" in flow]
    return names


def _sweep_files(folder: Path) -> list[str]:
    if sweep := _stored(folder / "sweep.json", "wplnc-sweep"):
        return ["sweep.json", "results.csv", *_saved_scenario(folder, sweep)]
    return []


def _saved_scenario(folder: Path, stored: dict[str, Any]) -> list[str]:
    """Users edit this file, so it counts only if it is still what was saved."""
    saved = yaml.safe_dump(
        stored.get("scenario"), sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    return ["scenario.yaml"] if _text(folder / "scenario.yaml") == saved else []


def _figure_files(*stems: str) -> list[str]:
    return [f"{stem}.{kind}" for stem in stems for kind in ("png", "pdf")]


def _number_suffix(number: int) -> str:
    return f"_{number}" if number > 1 else ""


def _report_files(page: str) -> list[str]:
    names = ["report.html"]
    relays = 0
    for heading in re.findall(r'<img alt="([^"]*)"', page):
        if heading in _STEMS_BY_HEADING:
            names += _figure_files(_STEMS_BY_HEADING[heading])
        if heading.startswith(_FIRST_HEADING_OF_A_RELAY):
            relays += 1
        for start, patterns in _RELAY_FILES_BY_HEADING.items():
            if heading.startswith(start):
                names += [pattern.format(_number_suffix(relays)) for pattern in patterns]
    return names


def _study_files(study: str, page: str) -> list[str]:
    names = ["report.html", *_figure_files(*_STEMS_BY_STUDY.get(study, [study]))]
    names += [f"table{_number_suffix(k + 1)}.csv" for k in range(page.count("<table>"))]
    if study == "constellations":
        names += _LEARNED_CONSTELLATIONS
    return names
