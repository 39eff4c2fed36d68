"""Lets scenarios and results show themselves in a notebook, as figures and as pandas tables."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from wplnc_sim.tools.errors import InputError


def presenter() -> Any:
    """The one import against the layers. It waits until something is shown."""
    from wplnc_sim.report import presenting

    return presenting


def data_frame(rows: Iterable[Mapping[str, Any]]) -> Any:
    """None becomes NaN, so that a column of numbers stays one."""
    try:
        import pandas
    except ImportError:
        raise InputError("this needs pandas, which is optional: pip install pandas") from None
    return pandas.DataFrame(
        [{key: math.nan if value is None else value for key, value in row.items()} for row in rows]
    )
