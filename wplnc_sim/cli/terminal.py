"""Results go to standard output, and progress and messages to standard error."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from wplnc_sim.report import summary
from wplnc_sim.report.progress import terminal_display

if TYPE_CHECKING:
    from rich import progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def text(content: str, style: str = "") -> Text:
    """Users' names stay text: neither markup nor escape codes take effect."""
    return Text(_CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", content), style)


def say(message: str) -> None:
    print(text(message).plain, file=sys.stderr)


def console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else 120)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(text(line).plain)


def print_tables(tables: Iterable[summary.Table], numeric: bool = True) -> None:
    out = console()
    for title, headings, rows in tables:
        table = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
        )
        for index, heading in enumerate(headings):
            is_number = numeric and index > 0
            table.add_column(
                text(heading), justify="right" if is_number else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(text, row))
        out.print()
        out.print(text(title, "bold"))
        out.print(table)


def print_summary(result: summary.Results) -> None:
    out = console()
    out.print(text(result["scenario"]["name"], "bold"))
    out.print(text(summary.headline(result)))
    if result["partial"]:
        out.print(text(summary.PARTIAL, "bold"))
    print_tables(summary.tables(result))
    out.print()
    print_lines(summary.notes(result))


def live_lines() -> progress.Progress:
    from rich import progress

    description = progress.TextColumn("{task.description}", markup=False)
    return terminal_display(progress.SpinnerColumn(), description, progress.TimeElapsedColumn())
