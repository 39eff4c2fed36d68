"""The errors that a user is meant to read."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

KeyPath = tuple[str | int, ...]


class WplncError(Exception):
    """An error whose message is complete without a traceback."""

    exit_status = 1


class InputError(WplncError):
    """A scenario, option, plug-in or stored file that cannot be used."""

    exit_status = 2

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of the simulator's own frames.
        return [f"InputError: {self}"]


class RunError(WplncError):
    """A run that started and could not finish."""


class BadValueError(ValueError):
    """A refused value and the keys that lead to it. The loader adds the file and line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: KeyPath = path


def users_traceback(error: BaseException) -> str:
    """An error from users' code, without the simulator's own frames around theirs."""
    if isinstance(error, WplncError):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    theirs = [
        frame
        for frame in report.stack
        if not {"simpy", "wplnc_sim"} & {*Path(frame.filename).parts[-3:-1]}
    ]
    if theirs or isinstance(error, SyntaxError):
        report.stack[:] = theirs
    return "\n" + "".join(report.format()).rstrip()


def quoted(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Names the choice nearest to a misspelt word, or lists the choices."""
    names = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word[:100].casefold(), names, n=1, cutoff=0.55):
        return f"did you mean {names[nearest[0]]!r}?"
    if not names:
        return "there are none here"
    listed = list(names.values())
    return "choose from " + ", ".join(listed[:20]) + (", ..." if len(listed) > 20 else "")
