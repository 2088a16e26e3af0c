"""Names for the kinds of array in use."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
# A matrix has one variable or term per row, so that each is contiguous in memory.
Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]

EPSILON = float(np.finfo(np.float64).eps)

# This many numbers stay in the processor's cache between passes.
_CELLS_IN_CACHE = 2**16


class Block(Protocol):
    """A matrix, or something that makes a matrix's rows and products when they are asked for."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Its rows and columns."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Indices | slice, /) -> Matrix: ...

    def __matmul__(self, columns: Matrix, /) -> Matrix: ...


def strips(end: int, width: int) -> list[slice]:
    """Return the slices of this width that cover 0 to `end`."""
    return [slice(at, min(at + width, end)) for at in range(0, end, width)]


def cached_rows(rows: int, columns: int, least: int = 1) -> list[slice]:
    """Return slices of a matrix's rows, each small enough for the processor's cache."""
    return strips(rows, max(least, _CELLS_IN_CACHE // max(columns, 1)))


def norms(matrix: Matrix) -> Vector:
    """Return the length of each row, without a temporary copy."""
    lengths: Vector = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return lengths


def reciprocal(values: Vector) -> Vector:
    """Return 1 / values, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def copies(matrix: Block, slack: Vector) -> list[tuple[int, int]]:
    """Return (earlier, later) for each row that repeats an earlier one, perhaps negated.

    `slack` is how far from a row its copy may lie. Copies have the same shadow on any line, so only
    rows with close shadows are compared.
    """
    lines = np.cos(np.outer(np.arange(1, 7), np.arange(1, matrix.shape[1] + 1) ** 2.0))
    shadows = np.abs(matrix @ (lines.T * reciprocal(norms(lines)))).T
    order, step = np.argsort(shadows[0]), 1
    found: dict[int, int] = {}
    while True:
        close = np.flatnonzero(
            shadows[0, order[step:]] - shadows[0, order[:-step]] < slack[order[step:]]
        )
        if not len(close):
            return sorted((earlier, later) for later, earlier in found.items())
        one, other = order[close], order[close + step]
        for shadow in shadows[1:]:
            alike = np.abs(shadow[one] - shadow[other]) < slack[one]
            one, other = one[alike], other[alike]
        apart = np.minimum(norms(matrix[one] - matrix[other]), norms(matrix[one] + matrix[other]))
        earlier, later = np.sort([one, other], axis=0)[:, apart < slack[one]].tolist()
        found.update(zip(later, earlier, strict=True))
        order, step = (order[~np.isin(order, later)], 1) if later else (order, step + 1)


def rounded(values: Vector | float) -> Vector:
    """Return the values to seven digits, so that ties break alike on every machine."""
    return np.asarray(values, dtype=np.float32).astype(np.float64)
