"""Study 12: learning from a window, where the model is wrong and the channel has memory."""

from wplnc_sim.report.summary import Results
from wplnc_sim.studies.workbench import Workbench, panel_figure, panels_of

_TONE = "Tone over the noise (dB)"


def _links(values: Results) -> str:
    return "flat links" if len(values["links.0.taps"]) == 1 else "one link has an echo"


def memory(bench: Workbench) -> None:
    """A tone that no detector is told of."""
    points = bench.sweep("memory")
    panels = panels_of(points, "nodes.R.receiver.0.power_db", _links, "neural, window 8")
    bench.figure("memory", "BPSK at 5 dB", panel_figure(panels, _TONE))
    bench.panel_table("Relay symbol error rate", _TONE, panels)
