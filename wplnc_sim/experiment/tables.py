"""A result's parts as tables: a mapping for each row, in which fields may still be nested."""

from collections.abc import Iterator
from typing import Any

from wplnc_sim.experiment.recording import Recording
from wplnc_sim.tools.errors import InputError, quoted, suggestion

Row = dict[str, Any]


def rows_of(table: str, data: Row, recording: Recording | None) -> list[Row]:
    if table == "series":
        if recording is None:
            raise InputError("series needs a run that was made with figures=True, or with out=")
        windows = zip(*recording.series.values(), strict=True)
        return [dict(zip(recording.series, window, strict=True)) for window in windows]
    tables = {
        "flows": _flows,
        "detectors": _detectors,
        "metrics": _metrics,
        "receivers": _receivers,
    }
    if table not in tables:
        raise InputError(f"no table {quoted(table)}; {suggestion(table, [*tables, 'series'])}")
    return list(tables[table](data))


def _flows(data: Row) -> Iterator[Row]:
    yield from data["flows"]


def _detectors(data: Row) -> Iterator[Row]:
    def row(node: str, name: str, settings: Row, fields: Row) -> Row:
        left_out = {"compare", "queue", *(() if fields["decoded"] else ["decoded"])}
        own = {key: value for key, value in fields.items() if key not in left_out}
        return {"node": node, "name": name, "type": settings["type"]} | own

    nodes = data["scenario"]["nodes"]
    for relay, fields in data["relays"].items():
        yield row(relay, "in use", nodes[relay]["detector"], fields)
        for name, compared in fields["compare"].items():
            yield row(relay, name, nodes[relay]["compare"][name], compared)
    for node, records in data["nodes"].items():
        if "detector" in records:
            yield row(node, "in use", nodes[node]["detector"], records["detector"])


def _metrics(data: Row) -> Iterator[Row]:
    for node, records in data["nodes"].items():
        for name, metric in records["metrics"].items():
            yield {"node": node, "name": name} | metric


def _receivers(data: Row) -> Iterator[Row]:
    for node, fields in (data.get("access") or {}).get("receivers", {}).items():
        yield {"node": node} | fields
