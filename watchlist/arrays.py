"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
import numpy.ma  # NumPy would on first use, and two threads that do so at once can crash.
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""Height x width x 3, in blue, green, red order."""


def unit(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to length one. Zero vectors stay zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return scaled


def blend(vectors: Floats) -> Floats:
    """The rows' mean direction, at their mean length. Zero rows do not count."""
    lengths = np.linalg.norm(vectors, axis=-1)
    mean: Floats = unit(vectors.sum(axis=0)) * (lengths.sum() / max(np.count_nonzero(lengths), 1))
    return mean.astype(vectors.dtype)
