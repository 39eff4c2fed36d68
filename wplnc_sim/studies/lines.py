"""Figures and tables of a quantity that has no interval, such as goodput."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from wplnc_sim.report.style import line_style, new_figure
from wplnc_sim.report.summary import Table, number, swept_value

Lines = dict[str, dict[float, float | None]]
"""By name, the value at each place."""


def lines_figure(panels: Mapping[str, Lines], x_label: str, y_label: str) -> Figure:
    """`panels` is by title."""
    figure = new_figure(3 + 2.5 * len(panels), 3.4)
    every = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, lines) in zip(every, panels.items(), strict=True):
        for index, (name, line) in enumerate(lines.items()):
            values = [float("nan") if value is None else value for value in line.values()]
            axes.plot(list(line), values, marker=".", markersize=3, label=name, **line_style(index))
        axes.set(title=title, xlabel=x_label)
        axes.grid(True)
    every[0].set_ylabel(y_label)
    every[0].legend()
    return figure


def lines_table(title: str, heading: str, lines: Lines) -> Table:
    places = next(iter(lines.values()))
    rows = [[swept_value(x), *(number(line[x]) for line in lines.values())] for x in places]
    return Table(title, [heading, *lines], rows)
