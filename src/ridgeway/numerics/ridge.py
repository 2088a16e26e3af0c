"""Ridge regression, and least squares as its limit."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.problem import NEGLIGIBLE, Path, Problem, smaller_gram

# The condition number up to which cross-products still leave nine digits.
_WELL_CONDITIONED = 1e7


def ridge_path(problem: Problem, alphas: Vector) -> Path:
    """Return the solution for each alpha.

    Minimises |y - Xw|² + alpha |w|². With X = U diag(s) V', w = V diag(s / (s² + alpha)) U'y,
    so one decomposition serves every alpha. It comes from the cross-products where that is
    accurate, and from the SVD otherwise. Directions lost in rounding are left out, so alpha 0
    gives the minimum-norm fit.
    """
    x, y = problem.x, problem.y
    if x.size == 0:
        return problem.complete(np.zeros((len(alphas), len(x))))
    squares, vectors = problem.once(_spectrum)
    if squares[-1] > _WELL_CONDITIONED * (squares[0] + alphas.min()):
        return problem.complete(_by_svd(problem, alphas))
    right_side = y if problem.is_wide else x @ y
    solved = (right_side @ vectors / (squares + alphas[:, None])) @ vectors.T
    return problem.complete(solved @ x.T if problem.is_wide else solved)


def _spectrum(problem: Problem) -> tuple[Vector, Matrix]:
    return np.linalg.eigh(problem.once(smaller_gram))


def _svd(problem: Problem) -> tuple[Matrix, Vector, Matrix]:
    return np.linalg.svd(problem.x, full_matrices=False)


def _by_svd(problem: Problem, alphas: Vector) -> Matrix:
    term_side, values, row_side = problem.once(_svd)
    rank = np.count_nonzero(values > NEGLIGIBLE * values[0])
    gains = values[:rank] / (values[:rank] ** 2 + alphas[:, None])
    coef: Matrix = (gains * (row_side[:rank] @ problem.y)) @ term_side[:, :rank].T
    return coef
