"""Cross-products with thousands of levels, whose own block is never formed."""

from functools import cached_property
from typing import Any

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.summaries.gram import DenseGram, DenseInverse, Gram
from ridgeway.runtime.records import record


@record
class LevelSums:
    """The indicators of some categories, the largest first, summed over some rows."""

    sizes: tuple[int, ...]
    # (categories, cells): the combinations of levels that occur, and the weight of each.
    cells: Indices
    weights: Vector
    # (levels, variables): the weighted sum of each other variable at each level.
    sums: Matrix

    @cached_property
    def indicators(self) -> Any:
        """Sparse Z, of shape (cells, levels), such that Z'Z is the indicators' cross-products."""
        return _one_hot(self.sizes, self.cells, np.sqrt(self.weights))

    @cached_property
    def _transposed(self) -> Any:
        return self.indicators.T

    def among(self, vectors: Matrix) -> Matrix:
        """Return the product of Z'Z with a vector, or with each row of a matrix."""
        # SciPy's product with a matrix costs as much as five with a vector, however thin it is.
        if vectors.ndim == 2 and 0 < len(vectors) < 5:
            return np.array([self.among(vector) for vector in vectors])
        return np.asarray(self._transposed @ (self.indicators @ vectors.T)).T


def sum_by_level(
    sizes: tuple[int, ...], levels: Indices, block: Matrix, root_weights: Vector
) -> LevelSums:
    """Sum a block (variables, rows), already times `root_weights`, at each row's `levels`."""
    sums = _one_hot(sizes, levels, root_weights).T @ block.T
    return _without_repeats(sizes, levels, root_weights**2, sums)


def add_level_sums(parts: list[LevelSums]) -> LevelSums:
    """Return the sums over all the parts' rows."""
    return _without_repeats(
        parts[0].sizes,
        np.concatenate([part.cells for part in parts], axis=1),
        np.concatenate([part.weights for part in parts]),
        sum((part.sums for part in parts[1:]), parts[0].sums),
    )


def _without_repeats(
    sizes: tuple[int, ...], cells: Indices, weights: Vector, sums: Matrix
) -> LevelSums:
    # With more combinations than an integer can number, hardly any would repeat.
    if np.log2(sizes).sum() < 62:
        keys, which = np.unique(np.ravel_multi_index(tuple(cells), sizes), return_inverse=True)
        cells = np.array(np.unravel_index(keys, sizes))
        weights = np.asarray(np.bincount(which, weights), dtype=np.float64)
    return LevelSums(sizes, cells.astype(np.int16), weights, sums)


def _one_hot(sizes: tuple[int, ...], levels: Indices, values: Vector) -> Any:
    from scipy.sparse import csr_array

    columns = (levels.T + np.cumsum((0, *sizes[:-1]), dtype=np.int32)).astype(np.int32).ravel()
    starts = np.arange(len(values) + 1, dtype=np.int32) * len(sizes)
    return csr_array((np.repeat(values, len(sizes)), columns, starts), (len(values), sum(sizes)))


class LevelGram:
    """G for some levels and then some other terms, as uncentred blocks less a centring.

    `dense` is the cross-products of a constant and the other terms. `side` is those of the
    levels with the same variables. Both are scaled already.
    """

    least_shift = 1e-10

    def __init__(
        self, sums: LevelSums, levels: Indices, scale: Vector, side: Matrix, dense: Matrix
    ) -> None:
        self.sums, self.levels, self.scale, self.side, self.dense = sums, levels, scale, side, dense
        self._centring = np.append(side[:, 0], dense[0, 1:]) / np.sqrt(dense[0, 0])

    def diagonal(self) -> Vector:
        squares = np.append(self.side[:, 0] * self.scale, np.diag(self.dense)[1:])
        return np.asarray(np.maximum(squares - self._centring**2, 0))

    def times(self, vectors: Matrix) -> Matrix:
        levels, others = vectors[..., : len(self.levels)], vectors[..., len(self.levels) :]
        every = np.zeros((*vectors.shape[:-1], len(self.sums.sums)))
        every[..., self.levels] = levels * self.scale
        among = self.sums.among(every)[..., self.levels]
        side = self.side[:, 1:]
        parts = among * self.scale + others @ side.T, levels @ side + others @ self.dense[1:, 1:]
        centring = np.multiply.outer(vectors @ self._centring, self._centring)
        return np.asarray(np.concatenate(parts, axis=-1) - centring)

    def only(self, terms: Indices, scale: Vector | None = None) -> Gram:
        count = int(np.searchsorted(terms, len(self.levels)))
        levels, others = terms[:count], np.append(0, terms[count:] - len(self.levels) + 1)
        scale = np.ones(len(terms)) if scale is None else scale
        of_levels, of_others = scale[:count], np.append(1.0, scale[count:])
        side = self.side[np.ix_(levels, others)] * of_others * of_levels[:, None]
        dense = DenseGram(self.dense).only(others, of_others).matrix
        return LevelGram(
            self.sums, self.levels[levels], self.scale[levels] * of_levels, side, dense
        )

    def inverse(self, shift: Vector) -> "_LevelInverse":
        return _LevelInverse(self, shift)


class _LevelInverse:
    """Eliminates the largest category, whose block is diagonal, at a cost of levels × others².

    Each further category is inverted by itself, as if it were unrelated to the rest. That makes
    the whole a preconditioner.
    """

    def __init__(self, gram: LevelGram, shift: Vector) -> None:
        count, self._weight = len(gram.levels), gram.dense[0, 0]
        self._first = int(np.searchsorted(gram.levels, gram.sums.sizes[0]))
        self.is_exact = self._first == count
        self._pivots = gram.side[:, 0] * gram.scale + shift[:count]
        side = gram.side[: self._first]
        self._slopes = side / self._pivots[: self._first, None]
        # The constant takes the place of centring.
        shift = np.append(1e-13 * gram.dense[0, 0], shift[count:])
        self._schur = DenseInverse(gram.dense - side.T @ self._slopes, shift)
        # A category's block is a diagonal less a centring: Sherman and Morrison's formula.
        further = slice(self._first, None)
        categories = np.searchsorted(np.cumsum(gram.sums.sizes), gram.levels[further], "right")
        _, self._starts, self._sizes = np.unique(categories, return_index=True, return_counts=True)
        totals = gram.side[further, 0]
        ratios = totals / self._pivots[further]
        self._left = np.maximum(1 - self._by_category(ratios * totals) / self._weight, 1e-12)
        self._lift = ratios / np.repeat(np.sqrt(self._left * self._weight), self._sizes)

    def _by_category(self, values: Matrix) -> Matrix:
        return np.asarray(np.add.reduceat(values, self._starts, axis=-1))

    def times(self, vectors: Matrix) -> Matrix:
        levels, others = vectors[..., : len(self._pivots)], vectors[..., len(self._pivots) :]
        left = -levels[..., : self._first] @ self._slopes
        left[..., 1:] += others
        solved = self._schur.times(left)
        shifts = self._by_category(levels[..., self._first :] * self._lift)
        levels = levels / self._pivots
        levels[..., self._first :] += np.repeat(shifts, self._sizes, axis=-1) * self._lift
        levels[..., : self._first] -= solved @ self._slopes.T
        return np.concatenate([levels, solved[..., 1:]], axis=-1)

    def diagonal(self) -> Vector:
        levels = 1 / self._pivots
        levels[: self._first] += (self._schur.whitened(self._slopes) ** 2).sum(axis=1)
        levels[self._first :] += self._lift**2
        return np.append(levels, self._schur.diagonal()[1:])

    def log_volume(self) -> float:
        of_levels = np.log(self._pivots).sum() + np.log(self._left).sum() - np.log(self._weight)
        return float(of_levels) + self._schur.log_volume()
