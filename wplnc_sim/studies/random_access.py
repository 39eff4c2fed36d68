"""Study 13: what a receiver gains by keeping collisions."""

from collections import defaultdict

from wplnc_sim.report.summary import GOODPUT, LOAD
from wplnc_sim.studies.lines import Lines, lines_figure, lines_table
from wplnc_sim.studies.workbench import Workbench

_USERS = 8
_OFFERED = "Offered by each user (frames a second)"


def random_access(bench: Workbench) -> None:
    """Eight users and one gateway: goodput against load."""
    panels = {
        "Equal gains": _saturated(bench, "aloha_load"),
        "Rayleigh fading": _saturated(bench, "aloha_fading"),
    }
    bench.figure("random_access", "Slotted ALOHA, saturated", lines_figure(panels, LOAD, GOODPUT))
    for title, lines in panels.items():
        bench.table(lines_table(f"Goodput: {title.lower()}", "load", lines))

    offered: Lines = defaultdict(dict)
    for point in bench.sweep("offered_load"):
        values = point["values"]
        name = f"{values['mac']}, {values['scheme']}"
        offered[name][values["flows.0.traffic.rate_hz"]] = point["total"]["goodput"]
    figure = lines_figure({"": offered}, _OFFERED, GOODPUT)
    bench.figure("offered_load", "Poisson traffic, among users that hear each other", figure)
    bench.table(lines_table("Goodput: Poisson traffic", "frames a second", offered))


def _saturated(bench: Workbench, name: str) -> Lines:
    lines: Lines = defaultdict(dict)
    for point in bench.sweep(name):
        values = point["values"]
        label = values["scheme"]
        if label == "pnc":
            label += f", up to {values['mac.max_senders']} senders"
        lines[label][_USERS * values["mac.p"]] = point["total"]["goodput"]
    return lines
