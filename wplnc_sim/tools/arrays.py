"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Samples = NDArray[np.complex64]
"""Complex baseband, one sample a symbol."""
Symbols = NDArray[np.uint8]
"""Indices into a constellation. The binary digits of an index are the bits it carries."""
Floats = NDArray[np.float32]
