"""The centred cross-products G of some terms, held as a matrix or as the rows behind them."""

from contextlib import suppress
from typing import Protocol

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, norms

_STRIP = 64


class Inverse(Protocol):
    """The inverse of G + diag(shift), or a matrix near enough to precondition with."""

    @property
    def is_exact(self) -> bool:
        """Whether it is the inverse itself."""

    def times(self, vectors: Matrix) -> Matrix:
        """Return its product with each row of `vectors`."""

    def diagonal(self) -> Vector:
        """Return its diagonal."""

    def log_volume(self) -> float:
        """Return the log determinant of G + diag(shift)."""


class Gram(Protocol):
    """What the solvers need of G."""

    @property
    def least_shift(self) -> float:
        """The share of G's diagonal below which a shift is lost in rounding."""

    def diagonal(self) -> Vector:
        """Return each term's sum of squares."""

    def times(self, vectors: Matrix) -> Matrix:
        """Return G's product with a vector, or with each row of a matrix."""

    def only(self, terms: Indices, scale: Vector | None = None) -> "Gram":
        """Return the cross-products of these terms, in rising order, each times its scale."""

    def inverse(self, shift: Vector) -> Inverse:
        """Factorise G + diag(shift), for many solves."""


class DenseGram:
    """G as a matrix. Factorising it costs terms³ / 3."""

    least_shift = 1e-11

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix

    def diagonal(self) -> Vector:
        return np.diag(self.matrix)

    def times(self, vectors: Matrix) -> Matrix:
        return vectors @ self.matrix

    def only(self, terms: Indices, scale: Vector | None = None) -> "DenseGram":
        if len(terms) and terms[-1] - terms[0] == len(terms) - 1:
            run = slice(terms[0], terms[-1] + 1)
            matrix = self.matrix[run, run]
        else:
            matrix = self.matrix.take(terms, axis=0).take(terms, axis=1)
        if scale is not None:
            matrix = matrix * scale
            matrix *= scale[:, None]
        return DenseGram(matrix)

    def inverse(self, shift: Vector) -> "DenseInverse":
        return DenseInverse(self.shifted(shift))

    def solve(self, shift: Vector, target: Vector) -> Vector:
        """Return the solution of (G + diag(shift)) w = target."""
        if len(target) <= 3 * _STRIP:
            with suppress(np.linalg.LinAlgError):
                return np.asarray(np.linalg.solve(self.shifted(shift), target), dtype=np.float64)
        return self.inverse(shift).times(target)

    def shifted(self, shift: Vector) -> Matrix:
        """Return G + diag(shift)."""
        matrix = self.matrix.copy()
        matrix.flat[:: len(matrix) + 1] += shift
        return matrix


class DenseInverse:
    """The inverse of a positive definite matrix, through its Cholesky factor L.

    NumPy has no triangular solve, and SciPy's holds the interpreter, so this goes by strips.
    """

    is_exact = True

    def __init__(self, matrix: Matrix) -> None:
        self._lower = _cholesky(matrix)
        self._strips = [slice(at, at + _STRIP) for at in range(0, len(matrix), _STRIP)]
        self._corners = [np.linalg.inv(self._lower[own, own].T).T for own in self._strips]

    def whitened(self, vectors: Matrix) -> Matrix:
        """Return the inverse of L times each row of `vectors`."""
        solved = np.empty(vectors.shape)
        for own, corner in zip(self._strips, self._corners, strict=True):
            earlier = solved[..., : own.start] @ self._lower[own, : own.start].T
            solved[..., own] = (vectors[..., own] - earlier) @ corner.T
        return solved

    def times(self, vectors: Matrix) -> Matrix:
        solved = self.whitened(vectors)
        for own, corner in zip(self._strips[::-1], self._corners[::-1], strict=True):
            solved[..., own] = solved[..., own] @ corner
            solved[..., : own.start] -= solved[..., own] @ self._lower[own, : own.start]
        return solved

    def diagonal(self) -> Vector:
        root = np.zeros(self._lower.shape)
        for own, corner in zip(self._strips, self._corners, strict=True):
            root[own, own] = corner
            strip = -corner @ self._lower[own, : own.start]
            for start in range(0, own.start, 4 * _STRIP):
                columns = slice(start, min(start + 4 * _STRIP, own.start))
                root[own, columns] = strip[:, start:] @ root[start : own.start, columns]
        return np.asarray(np.einsum("ij,ij->j", root, root))

    def log_volume(self) -> float:
        return 2 * float(np.log(np.diag(self._lower)).sum())


class RowGram:
    """G as X X', for X of shape (terms, rows) with fewer rows. Its inverse costs terms × rows²."""

    least_shift = 1e-9

    def __init__(self, block: Matrix) -> None:
        self.block = block

    def diagonal(self) -> Vector:
        return norms(self.block) ** 2

    def times(self, vectors: Matrix) -> Matrix:
        return (vectors @ self.block) @ self.block.T

    def only(self, terms: Indices, scale: Vector | None = None) -> Gram:
        block = self.block[terms]
        if scale is not None:
            block *= scale[:, None]
        return RowGram(block) if is_wide(*block.shape) else DenseGram(block @ block.T)

    def inverse(self, shift: Vector) -> "_RowInverse":
        return _RowInverse(self.block, shift)


class _RowInverse:
    """Woodbury's identity."""

    is_exact = True

    def __init__(self, block: Matrix, shift: Vector) -> None:
        self._scale = shift**-0.5
        block = block * self._scale[:, None]
        kernel = DenseGram(block.T @ block).inverse(np.ones(block.shape[1]))
        self._log_volume = kernel.log_volume() + float(np.log(shift).sum())
        self._whitened = kernel.whitened(block)

    def times(self, vectors: Matrix) -> Matrix:
        scaled = vectors * self._scale
        return (scaled - (scaled @ self._whitened) @ self._whitened.T) * self._scale

    def diagonal(self) -> Vector:
        return (1 - norms(self._whitened) ** 2) * self._scale**2

    def log_volume(self) -> float:
        return self._log_volume


def is_wide(terms: int, rows: int) -> bool:
    """Tell whether it is quicker to work from the rows than from their cross-products."""
    return terms > 1.6 * rows


def _cholesky(matrix: Matrix) -> Matrix:
    """Return the lower factor, adding to the diagonal only if rounding leaves it none."""
    damping = 1e-14
    while True:
        try:
            # NumPy's factorisation lets other threads run; SciPy's holds the interpreter.
            return np.asarray(np.linalg.cholesky(matrix.T), dtype=np.float64)
        except np.linalg.LinAlgError:
            if (damping := 100 * damping) > 1:
                raise
            matrix.flat[:: len(matrix) + 1] *= 1 + damping
