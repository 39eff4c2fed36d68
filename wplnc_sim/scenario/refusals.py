"""Words a validation failure as one short message."""

from collections.abc import Sized
from typing import Any

from pydantic import ValidationError

from wplnc_sim.tools.errors import BadValueError, quoted

_WORDING = {
    "missing": "this key is missing",
    "greater_than": "must be more than {gt:g}, not {input}",
    "greater_than_equal": "must be at least {ge:.10g}, not {input}",
    "less_than": "must be less than {lt:g}, not {input}",
    "less_than_equal": "the limit is {le:.10g}, not {input}",
    "too_long": "the limit is {max_length} entries, not {length}",
    "too_short": "needs at least {min_length} entries, not {length}",
    "string_too_long": "the limit is {max_length} characters, not {length}",
    "string_too_short": "a name cannot be empty",
}


def first_refusal(error: ValidationError) -> BadValueError:
    # Each option of a union reports separately, and "not one of these names" says the least.
    detail: Any = min(error.errors(), key=lambda each: each["type"] == "literal_error")
    path = [part for part in detail["loc"] if not _is_union_option(part)]
    context = detail.get("ctx", {})
    if isinstance(cause := context.get("error"), ValueError):
        return BadValueError(str(cause), *path, *getattr(cause, "path", ()))
    if detail["type"] not in _WORDING:
        return BadValueError(detail["msg"], *path)
    given = detail["input"]
    # pydantic stops counting at the limit.
    length = len(given) if isinstance(given, Sized) else None
    wording = _WORDING[detail["type"]].format(**context, input=quoted(given), length=length)
    return BadValueError(wording, *path)


def _is_union_option(part: str | int) -> bool:
    return str(part).startswith(("constrained-", "function-", "tuple[", "list[", "[key]"))
