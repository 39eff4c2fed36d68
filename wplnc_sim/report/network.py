"""Figures of the network: who hears whom, and who sends when."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from wplnc_sim.report.style import COLOURS, new_figure, plain
from wplnc_sim.report.summary import Results, described_link, ends_of

_MOST_LABELLED_LINKS = 12
_MOST_TIMELINE_ROWS = 24
_COLOUR_INDEX = {"source": 1, "sink": 2}
_BARS: dict[str, dict[str, Any]] = {
    "sends": {"facecolor": COLOURS[0]},
    "sends training": {"facecolor": COLOURS[2], "hatch": "///"},
    "acknowledges": {"facecolor": COLOURS[3]},
    "listens": {"facecolor": "#F5D9A0"},
}


def _layout(graph: Any) -> dict[str, Any]:
    """With the network's longest extent along the page."""
    lengths = dict(nx.shortest_path_length(graph))
    far = max(max(row.values()) for row in lengths.values()) + 1
    distances = {a: {b: lengths[a].get(b, far) for b in graph} for a in graph}
    places = np.array(list(nx.kamada_kawai_layout(graph, distances).values()))
    places = places - places.mean(axis=0)
    places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    # The solver leaves a chain slightly bent.
    places[:, 1] *= np.ptp(places[:, 1]) > 0.1 * np.ptp(places[:, 0])
    return dict(zip(graph, places * [-1 if places[0, 0] > 0 else 1, 1], strict=True))


def topology_figure(scenario: Results, derived_links: Sequence[Sequence[str]] = ()) -> Figure:
    graph = nx.Graph()
    graph.add_nodes_from(scenario["nodes"])
    graph.add_edges_from(map(ends_of, scenario["links"]))
    graph.add_edges_from(derived_links)
    places = {
        name: np.array(node["position"] or (0, 0), float)
        for name, node in scenario["nodes"].items()
    }
    if (
        not all(node["position"] for node in scenario["nodes"].values())
        or not np.ptp(list(places.values()), axis=0).all()
    ):
        places = _layout(graph)
    width, height = np.ptp(list(places.values()), axis=0)
    is_small = len(graph.edges) <= _MOST_LABELLED_LINKS
    figure = new_figure(6, 1.1 + 4 * min(height / width, 1.3))
    axes: Any = figure.subplots()
    for ends in derived_links:
        axes.plot(*np.array([places[name] for name in ends]).T, color="0.7", linewidth=0.8)
    for link in scenario["links"]:
        start, end = (places[name] for name in ends_of(link))
        gap = 13 if is_small else 4
        arrow = {"color": "0.45", "shrinkA": gap, "shrinkB": gap, "linewidth": 0.8}
        arrow["arrowstyle"] = ("<|-|>" if is_small else "-") if "between" in link else "-|>"
        axes.annotate("", end, start, arrowprops=arrow)
        if is_small:
            dx, dy = end - start
            share = 0.5 if "between" in link else 0.4
            axes.text(
                *(start + share * (end - start)),
                plain(described_link(link), 45) + "\n",
                rotation=(math.degrees(math.atan2(dy, dx)) + 90) % 180 - 90,
                rotation_mode="anchor",
                transform_rotates_text=True,
                ha="center",
                va="center",
                fontsize=7,
                linespacing=1.6,
            )
    for name, node in scenario["nodes"].items():
        colour = COLOURS[0 if "compare" in node else _COLOUR_INDEX.get(node["behaviour"], 3)]
        marker = "s" if "compare" in node else "o"
        axes.plot(*places[name], marker, color=colour, markersize=17 if is_small else 7)
        label = plain(name, 20) + (f"\n{plain(node['behaviour'], 20)}" if is_small else "")
        text: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": 9 if is_small else 6}
        text["bbox"] = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}
        axes.annotate(
            label, places[name], (0, -12 if is_small else -5), textcoords="offset points", **text
        )
    top = max(place[1] for place in places.values())
    axes.set(ylim=(top - height - 0.14 * width, top + 0.06 * width))
    axes.margins(x=0.1)
    axes.set_axis_off()
    return figure


def timeline_figure(scenario: Results, events: list[dict[str, Any]]) -> Figure:
    names = list(scenario["nodes"])[:_MOST_TIMELINE_ROWS]
    milliseconds = 1e3 / scenario["symbol_rate"]
    figure = new_figure(7, 1 + 0.35 * len(names))
    axes: Any = figure.subplots()
    bars = defaultdict(list)
    trainings = []
    last = max((event["end"] for event in events if event["event"] != "train"), default=0)
    for event in events:
        if event["node"] not in names:
            continue
        row = names.index(event["node"])
        start = event["start"] * milliseconds
        if event["event"] == "train":
            if event["compared"] is not None:
                continue
            trainings.append((start, row - 0.38))
            if event["end"] > event["start"]:
                ends = start, min(event["end"], last) * milliseconds
                axes.plot(ends, [row - 0.38] * 2, color=COLOURS[4])
        elif event["event"] in ("send", "receive"):
            kind = "sends training" if event.get("training") else "sends"
            kind = "acknowledges" if event.get("acknowledges") else kind
            kind = "listens" if event["event"] == "receive" else kind
            bars[kind, row].append((start, event["end"] * milliseconds - start))
    for (kind, row), spans in bars.items():
        axes.broken_barh(spans, (row - 0.27, 0.54), edgecolor="white", linewidth=0.6, **_BARS[kind])
    used = {kind for kind, _ in bars}
    keys: list[Any] = [Patch(label=k, edgecolor="white", **_BARS[k]) for k in _BARS if k in used]
    if trainings:
        mark: dict[str, Any] = {"marker": "v", "color": COLOURS[4], "linestyle": ""}
        axes.plot(*zip(*trainings, strict=True), **mark)
        keys.append(Line2D([], [], label="trains", **mark))
    axes.set_yticks(range(len(names)), [plain(name, 20) for name in names])
    axes.set(xlabel="Time (ms)", ylim=(len(names) - 0.5, -0.7), xlim=(0, None))
    axes.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=5)
    return figure
