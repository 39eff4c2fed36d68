"""Pieces of HTML. Everything put into them is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def table_html(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(_row("td", cells) for cells in rows)
    head = f"{tagged('caption', title)}<thead>{_row('th', headings)}</thead>"
    return f'<div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>'


def cell_html(pieces: Iterable[str]) -> str:
    """For a notebook, which would otherwise typeset a user's text between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def _row(tag: str, cells: Iterable[str]) -> str:
    """A cell may wrap at its spaces, but never inside a number such as 1e-3."""
    spans = (" ".join(tagged("span", word) for word in cell.split(" ")) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{each}</{tag}>' for each in spans)}</tr>"
