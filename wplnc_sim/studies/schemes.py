"""Study 8: what network coding buys over routing."""

from collections import defaultdict

from matplotlib.figure import Figure

from wplnc_sim.report.style import line_style, log_scale, new_figure
from wplnc_sim.report.summary import Results, Table, number, swept_value
from wplnc_sim.studies.workbench import Workbench

Lines = dict[str, dict[float, float | None]]


def schemes(bench: Workbench) -> None:
    """The four schemes on the two-way relay."""
    goodput = _lines(bench.sweep("scheme_goodput"), "snr_db", "goodput")
    bench.figure(
        "goodput", "Saturated", _figure(goodput, "Es/N0 (dB)", "Goodput (bits a symbol time)")
    )
    bench.table(_table("Goodput", "Es/N0 (dB)", goodput))
    latency = _lines(
        bench.sweep("scheme_latency"), "flows.0.traffic.rate_hz", "latency_s.mean", 1e3
    )
    figure = _figure(latency, "Offered each way (frames a second)", "Mean latency (ms)")
    log_scale(figure.axes[0])
    bench.figure("latency", "Poisson traffic", figure)
    bench.table(_table("Mean latency (ms)", "frames a second", latency))


def _lines(points: list[Results], key: str, field: str, scale: float = 1) -> Lines:
    lines: Lines = defaultdict(dict)
    for point in points:
        value = point["total"][field]
        lines[point["values"]["scheme"]][point["values"][key]] = value and scale * value
    return lines


def _figure(lines: Lines, x_label: str, y_label: str) -> Figure:
    figure = new_figure(5.5, 3.4)
    axes = figure.subplots()
    for index, (scheme, line) in enumerate(lines.items()):
        values = [float("nan") if value is None else value for value in line.values()]
        axes.plot(list(line), values, marker=".", markersize=3, label=scheme, **line_style(index))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.legend()
    axes.grid(True)
    return figure


def _table(title: str, heading: str, lines: Lines) -> Table:
    places = next(iter(lines.values()))
    rows = [[swept_value(x), *(number(line[x]) for line in lines.values())] for x in places]
    return Table(title, [heading, *lines], rows)
