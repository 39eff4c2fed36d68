"""Lets the functions of theory take arrays."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def over_arrays(answer: type[Any], *names: str) -> Callable[[Function], Function]:
    """The arguments of those names may be arrays, which broadcast against each other.

    Each field of the `answer`, a named tuple, is then an array of that shape.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)

        @wraps(function)
        def over_each(*arguments: Any, **keywords: Any) -> Any:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            arrays = np.broadcast_arrays(*(bound.arguments[name] for name in names))
            answers = [
                function(**bound.arguments | dict(zip(names, values, strict=True)))
                for values in zip(*(each.ravel().tolist() for each in arrays), strict=True)
            ]
            shape = arrays[0].shape
            if not shape:
                return answers[0]
            fields = np.reshape(np.array(answers, float), (*shape, len(answer._fields)))
            return answer(*np.moveaxis(fields, -1, 0))

        return cast(Function, over_each)

    return decorate
