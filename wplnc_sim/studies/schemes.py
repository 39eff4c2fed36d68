"""Study 8: what network coding buys over routing."""

from collections import defaultdict

from wplnc_sim.report.style import log_scale
from wplnc_sim.report.summary import GOODPUT, Results
from wplnc_sim.studies.lines import Lines, lines_figure, lines_table
from wplnc_sim.studies.workbench import Workbench


def schemes(bench: Workbench) -> None:
    """The four schemes on the two-way relay."""
    goodput = _lines(bench.sweep("scheme_goodput"), "snr_db", "goodput")
    bench.figure(
        "goodput",
        "Saturated",
        lines_figure({"": goodput}, "Es/N0 (dB)", GOODPUT),
    )
    bench.table(lines_table("Goodput", "Es/N0 (dB)", goodput))
    latency = _lines(
        bench.sweep("scheme_latency"), "flows.0.traffic.rate_hz", "latency_s.mean", 1e3
    )
    figure = lines_figure({"": latency}, "Offered each way (frames a second)", "Mean latency (ms)")
    log_scale(figure.axes[0])
    bench.figure("latency", "Poisson traffic", figure)
    bench.table(lines_table("Mean latency (ms)", "frames a second", latency))


def _lines(points: list[Results], key: str, field: str, scale: float = 1) -> Lines:
    lines: Lines = defaultdict(dict)
    for point in points:
        value = point["total"][field]
        lines[point["values"]["scheme"]][point["values"][key]] = value and scale * value
    return lines
