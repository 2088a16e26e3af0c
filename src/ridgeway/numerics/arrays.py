"""Names for the kinds of array in use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
# A matrix has one variable or term per row, so that each is contiguous in memory.
Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]

EPSILON = float(np.finfo(np.float64).eps)


def norms(matrix: Matrix) -> Vector:
    """Return the length of each row, without a temporary copy."""
    lengths: Vector = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return lengths


def reciprocal(values: Vector) -> Vector:
    """Return 1 / values, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)
