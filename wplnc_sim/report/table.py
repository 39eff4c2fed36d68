"""A table of text, for the terminal, a report and a notebook alike."""

from typing import Any, NamedTuple

from wplnc_sim.report.markup import cell_html, table_html
from wplnc_sim.tools.display import data_frame

_MOST_ROWS_IN_A_NOTEBOOK = 60


class Table(NamedTuple):
    """A `title`, `headings` and `rows`, all as text. A study gives a list of them."""

    title: str
    headings: list[str]
    rows: list[list[str]]

    def to_pandas(self) -> Any:
        """As a DataFrame, with numbers wherever the text is one. They are rounded as shown."""
        return data_frame(
            dict(zip(self.headings, map(_value, row), strict=True)) for row in self.rows
        )

    def _repr_html_(self) -> str:
        rows = self.rows
        if (surplus := len(rows) - _MOST_ROWS_IN_A_NOTEBOOK) > 1:
            # The last row is often a total.
            rows = [*rows[: _MOST_ROWS_IN_A_NOTEBOOK - 1], [f"... {surplus:,} more"], rows[-1]]
        return cell_html([table_html(self.title, self.headings, rows)])


def _value(text: str) -> float | str | None:
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return None if text == "n/a" else text
