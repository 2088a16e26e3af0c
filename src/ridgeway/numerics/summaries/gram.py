"""The centred cross-products G of some terms, held as a matrix or as the rows behind them."""

from contextlib import suppress
from typing import Protocol

import numpy as np

from ridgeway.numerics.arrays import Block, Indices, Matrix, Vector, cached_rows, norms, strips

_STRIP = 48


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
        return DenseInverse(self.matrix, shift)

    def solve(self, shift: Vector, target: Vector) -> Vector:
        """Return the solution of (G + diag(shift)) w = target."""
        if len(target) <= 4 * _STRIP:
            with suppress(np.linalg.LinAlgError):
                return np.asarray(
                    np.linalg.solve(self.matrix + np.diag(shift), target), dtype=np.float64
                )
        return self.inverse(shift).times(target)


class DenseInverse:
    """The inverse of a positive definite matrix, through its Cholesky factor L.

    It works by strips of columns. That is twice as quick as NumPy's factorisation, NumPy has no
    triangular solve, and SciPy's routines would keep other threads waiting.
    """

    is_exact = True

    def __init__(self, matrix: Matrix, shift: Vector) -> None:
        """Factorise matrix + diag(shift), adding to its diagonal only if rounding forces it."""
        for damping in (0.0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-3, 1.0):
            with suppress(np.linalg.LinAlgError):
                self._factorise(matrix, shift + damping * np.diag(matrix))
                break
        else:
            raise ArithmeticError("the cross-products have no Cholesky factor")
        # A solve takes wider strips, since it does little work on each.
        wide = strips(len(matrix), 4 * _STRIP)
        self._steps = [(strip, self._inverted(strip)) for strip in wide]

    def _factorise(self, matrix: Matrix, shift: Vector) -> None:
        # Only the lower triangle is ever set or read.
        self._lower = lower = np.empty(matrix.shape)
        # The inverse of each strip's triangle.
        self._corners: list[Matrix] = []
        for strip in strips(len(matrix), _STRIP):
            start, end = strip.start, strip.stop
            left = matrix[start:, strip] - lower[start:, :start] @ lower[strip, :start].T
            lower[strip, strip] = corner = np.linalg.cholesky(left[:_STRIP] + np.diag(shift[strip]))
            inverse = np.linalg.inv(corner.T).astype(np.float64, copy=False)
            below = left[_STRIP:] @ inverse
            # Multiplying by an inverse loses digits, and one correction wins them back.
            lower[end:, strip] = below + (left[_STRIP:] - below @ corner.T) @ inverse
            self._corners.append(inverse.T)

    def _inverted(self, span: slice) -> Matrix:
        """Return the inverse of the triangle that some whole strips have on L's diagonal."""
        lower = self._lower[span, span]
        root = np.zeros(lower.shape)
        corners = self._corners[span.start // _STRIP :]
        for strip, corner in zip(strips(len(root), _STRIP), corners, strict=False):
            root[strip, strip] = corner
            rows = -corner @ lower[strip, : strip.start]
            for columns in strips(strip.start, 4 * _STRIP):
                known = slice(columns.start, strip.start)
                root[strip, columns] = rows[:, known] @ root[known, columns]
        return root

    def whitened(self, vectors: Matrix) -> Matrix:
        """Return the inverse of L times each row of `vectors`."""
        solved = np.empty(vectors.shape)
        for strip, corner in self._steps:
            earlier = solved[..., : strip.start] @ self._lower[strip, : strip.start].T
            solved[..., strip] = (vectors[..., strip] - earlier) @ corner.T
        return solved

    def times(self, vectors: Matrix) -> Matrix:
        solved = self.whitened(vectors)
        for strip, corner in reversed(self._steps):
            solved[..., strip] = solved[..., strip] @ corner
            solved[..., : strip.start] -= solved[..., strip] @ self._lower[strip, : strip.start]
        return solved

    def diagonal(self) -> Vector:
        root = self._steps[0][1] if len(self._steps) == 1 else self._inverted(slice(0, None))
        return np.asarray(np.einsum("ij,ij->j", root, root))

    def log_volume(self) -> float:
        return 2 * float(np.log(np.diag(self._lower)).sum())


class RowGram:
    """G as X X', for X of shape (terms, rows) with fewer rows. Its inverse costs terms × rows²."""

    least_shift = 1e-9

    def __init__(self, block: Block) -> None:
        self.block = block

    def diagonal(self) -> Vector:
        return norms(self.block[:]) ** 2

    def times(self, vectors: Matrix) -> Matrix:
        # A lasso's coefficients are mostly zero.
        used = np.flatnonzero(vectors.any(axis=0) if vectors.ndim > 1 else vectors)
        terms = used if 3 * len(used) < len(self.block) else slice(None)
        return (self.block @ (vectors[..., terms] @ self.block[terms]).T).T

    def only(self, terms: Indices, scale: Vector | None = None) -> Gram:
        block = self.block[terms]
        if scale is not None:
            block *= scale[:, None]
        return RowGram(block) if is_wide(*block.shape) else DenseGram(block @ block.T)

    def inverse(self, shift: Vector) -> "_RowInverse":
        return _RowInverse(self.block[:], shift)


class _RowInverse:
    """Woodbury's identity."""

    is_exact = True

    def __init__(self, block: Matrix, shift: Vector) -> None:
        self._block, self._weights = block, 1 / shift
        kernel = row_products(block, np.sqrt(self._weights))
        self._kernel = DenseInverse(kernel, np.ones(len(kernel)))

    def times(self, vectors: Matrix) -> Matrix:
        explained = self._kernel.times((vectors * self._weights) @ self._block) @ self._block.T
        return np.asarray((vectors - explained) * self._weights)

    def diagonal(self) -> Vector:
        block = self._block
        lengths = [norms(self._kernel.whitened(block[terms])) for terms in _few_terms(block)]
        return np.asarray((1 - np.concatenate(lengths) ** 2 * self._weights) * self._weights)

    def log_volume(self) -> float:
        return self._kernel.log_volume() - float(np.log(self._weights).sum())


def row_products(block: Block, scale: Vector | None = None) -> Matrix:
    """Return X' X for X of shape (terms, rows), each term times its scale, without a copy of X."""
    products = np.zeros((block.shape[1], block.shape[1]))
    for terms in _few_terms(block):
        own = block[terms] if scale is None else block[terms] * scale[terms, None]
        products += own.T @ own
    return products


def _few_terms(block: Block) -> list[slice]:
    return cached_rows(len(block), block.shape[1], least=block.shape[1])


def is_wide(terms: int, rows: int) -> bool:
    """Tell whether it is quicker to work from the rows than from their cross-products."""
    return terms > 1.6 * rows
