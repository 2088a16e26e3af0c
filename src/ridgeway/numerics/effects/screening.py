"""Which products of columns would explain a fit's residuals, judged without fitting them."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.runtime.records import record

# The prior variances tried for a block's smoothest term, over that term's error variance.
_RATIOS = np.geomspace(0.3, 3e3, 6)


@record
class Blocks:
    """Centred functions of some variables on the rows, in one block for each variable."""

    values: Matrix  # (functions, rows)
    roughness: Vector
    starts: Indices


def blocks_of(values: list[Matrix], roughness: list[Vector]) -> Blocks:
    """Stack the blocks. Single precision would be quicker, but machines would differ in picks."""
    starts = np.cumsum([0] + [len(own) for own in values[:-1]])
    stacked = np.concatenate(values)
    return Blocks(stacked, np.concatenate(roughness), starts)


def orthogonal(functions: Matrix) -> tuple[Matrix, Indices]:
    """Return each function's part that the earlier ones lack, and the positions of those with any.

    On a column that is mostly zeros the functions are much alike, and `gains` would count the
    same few rows once for each.
    """
    gram = functions @ functions.T
    squares = np.diag(gram).copy()
    lower = np.linalg.cholesky(gram + np.diag(1e-6 * squares + 1e-300))
    kept = np.flatnonzero(np.diag(lower) ** 2 > 1e-3 * squares)
    mixing = np.linalg.inv(lower / np.diag(lower))[kept]
    return (mixing @ functions), kept


def further_gain(
    left: Matrix, right: Matrix, shapes: Matrix, residuals: Vector, noise: Vector
) -> float:
    """Return the log evidence of the products of two variables' functions, given prior `shapes`."""
    statistics, variances = _statistics(left, right, residuals, noise)
    shapes = variances * shapes
    prior = np.multiply.outer(_RATIOS / 10, shapes / max(shapes.max(), 1e-12))
    return float((statistics * prior / (1 + prior) - np.log1p(prior)).sum(axis=(1, 2)).max() / 2)


def _statistics(
    left: Matrix, right: Matrix, residuals: Vector, noise: Vector
) -> tuple[Matrix, Matrix]:
    """Return each product's squared z-score, and the variance of its score."""
    size = float(noise.mean())
    scores = (left * (residuals / size**0.5)) @ right.T
    variances = (left**2 * (noise / size)) @ (right**2).T
    return scores**2 / (variances + 1e-9), variances


def gains(left: Blocks, right: Blocks, residuals: Vector, noise: Vector) -> Matrix:
    """Return the log evidence that each block of products could add, shape (left, right).

    The products are taken as orthogonal, with prior variances that fall with their roughness
    squared. `residuals` and `noise` are each row's weighted error and its variance, so that a
    few noisy rows do not pass for an interaction. Costs 4 × rows × left × right functions.
    """
    statistics, variances = _statistics(left.values, right.values, residuals, noise)
    shapes = variances * np.outer(left.roughness**-2, right.roughness**-2)

    def by_block(reduce: np.ufunc, values: Matrix) -> Matrix:
        return np.asarray(reduce.reduceat(reduce.reduceat(values, left.starts), right.starts, 1))

    largest = np.maximum(by_block(np.maximum, shapes), 1e-12)
    largest = largest.repeat(np.diff(left.starts, append=len(shapes)), axis=0)
    shapes /= largest.repeat(np.diff(right.starts, append=shapes.shape[1]), axis=1)
    best = np.zeros((len(left.starts), len(right.starts)))
    for ratio in _RATIOS:
        prior = ratio * shapes
        gain = by_block(np.add, statistics * prior / (1 + prior) - np.log1p(prior))
        best = np.maximum(best, gain / 2)
    return best
