"""Elementary functions in float32, free of branches and calls so that loops vectorise."""

import math
from typing import Any

import numpy as np

from wplnc_sim.tools.jit import inlined

f32 = np.float32
_LN2 = f32(math.log(2))
_LOG2E = f32(1 / math.log(2))
# The Taylor series of 2^r.
_POWERS = tuple(f32(math.log(2) ** k / math.factorial(k)) for k in range(1, 6))
_SQRT_HALF_BITS = 0x3F3504F3


@inlined
def smaller(a: Any, b: Any) -> Any:
    return min(a, b)


@inlined
def larger(a: Any, b: Any) -> Any:
    # Without the sum, LLVM turns `x[i] = larger(x[i], y)` into a masked store, which is slow.
    return max(a, b) + f32(0)


@inlined
def exp_negative(x: Any) -> Any:
    """e^x for x up to about 1, to a relative 5e-6. It stops at e^-60, clear of denormals."""
    twos = max(x, f32(-60)) * _LOG2E
    whole = np.rint(twos)
    r = twos - whole
    series = _POWERS[2] + r * (_POWERS[3] + r * _POWERS[4])
    series = f32(1) + r * (_POWERS[0] + r * (_POWERS[1] + r * series))
    return np.int32(f32(series).view(np.int32) + (np.int32(whole) << 23)).view(f32)


@inlined
def log_positive(x: Any) -> Any:
    """ln x for normal x > 0, from x = 2^e m and ln m = 2 atanh((m - 1) / (m + 1))."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(f32)
    t = (mantissa - f32(1)) / (mantissa + f32(1))
    tt = t * t
    series = f32(2) + tt * (f32(2 / 3) + tt * (f32(2 / 5) + tt * f32(2 / 7)))
    return f32(exponent) * _LN2 + t * series


@inlined
def sin_cos_small(x: Any) -> tuple[Any, Any]:
    """sin x and cos x for |x| <= pi/4."""
    xx = x * x
    sine = x * (f32(1) - xx * (f32(1 / 6) - xx * (f32(1 / 120) - xx * f32(1 / 5040))))
    tail = f32(1 / 24) - xx * (f32(1 / 720) - xx * f32(1 / 40320))
    return sine, f32(1) - xx * (f32(1 / 2) - xx * tail)
