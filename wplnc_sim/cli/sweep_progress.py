"""Shows each point of a sweep as it fills."""

from rich.progress import Progress, TaskID

from wplnc_sim.cli import terminal
from wplnc_sim.report.summary import number
from wplnc_sim.sweeps.agenda import Point
from wplnc_sim.sweeps.runner import Watcher


class SweepProgress(Watcher):
    """A live line for each point that has begun, and a lasting one when it stops."""

    def __init__(self, display: Progress) -> None:
        self._display = display
        self._lines: dict[Point, TaskID] = {}

    def began(self, points: list[Point], chunks_kept: int, points_dropped: int) -> None:
        self._count = len(points)
        self._stopped = sum(bool(point.stopped) for point in points)
        self._headline = self._display.add_task(self._status(), total=None)
        if chunks_kept:
            terminal.say(f"Carrying on from {chunks_kept} stored run(s).")
        if points_dropped:
            terminal.say(
                f"{points_dropped} earlier point(s) are not in this sweep, and are left out."
            )

    def changed(self, point: Point) -> None:
        frames = point.counts.rates["total.fer"]
        bits = point.counts.rates["total.ber"]
        counts = f"{frames.trials:,} frames, {frames.errors:,} wrong, BER {number(bits.rate)}"
        line = terminal.text(f"{point.label}: {counts}").plain
        if not point.stopped:
            if point not in self._lines:
                self._lines[point] = self._display.add_task(line, total=None)
            self._display.update(self._lines[point], description=line)
            return
        if point in self._lines:
            self._display.remove_task(self._lines.pop(point))
        self._stopped += 1
        self._display.update(self._headline, description=self._status())
        terminal.say(f"{line} ({point.stopped})" if frames.trials else f"{point.label}: skipped")

    def _status(self) -> str:
        return f"{self._stopped} of {self._count} points done"
