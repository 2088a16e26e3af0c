"""Ridge from products with the cross-products alone, for many levels."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.summaries.gram import Gram

# What ridge may leave of the normal equations, as a share: for a chosen fit, and along a sweep.
_RIDGE_EXACT, _RIDGE_CLOSE = 1e-11, 1e-6
# Directions with less of the largest eigenvalue are those in which levels add up to a constant.
_LOST = 1e-12


class LevelProblem(ScaledProblem):
    """A problem whose terms all have the same penalty, which may lie anywhere on a long grid."""

    @property
    def l1_factors(self) -> Vector:
        """What multiplies each term's L1 penalty."""
        return self.factors


def level_ridge_path(problem: LevelProblem, alphas: Vector, *, exact: bool) -> CoefPath:
    """Return the minimiser of RSS + alpha |w|² for each alpha.

    Lanczos' method builds one small basis in which all the alphas are solved at once. It starts
    from the target and so stays in the terms' span: alpha 0 gives the minimum-norm fit. Each step
    costs one product with the cross-products, and steps grow as the root of the condition number.
    """
    size, terms = float(np.linalg.norm(problem.target)), len(problem.target)
    if size == 0:
        return problem.complete(np.zeros((len(alphas), terms)))
    basis, diagonal, beside = (problem.target / size)[None], list[float](), list[float]()
    while True:
        basis = _extended(problem.gram, basis, diagonal, beside)
        values, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[:-1], -1))
        is_real = values > _LOST * values[-1]
        values, vectors = values[is_real], vectors[:, is_real]
        solved = (vectors[0] / (values + alphas[:, None])) @ vectors.T
        left = beside[-1] * np.abs(solved[:, -1]).max()
        if left <= (_RIDGE_EXACT if exact else _RIDGE_CLOSE) or len(diagonal) >= terms:
            return problem.complete(size * solved @ basis[: len(diagonal)])


def _extended(gram: Gram, basis: Matrix, diagonal: list[float], beside: list[float]) -> Matrix:
    """Return a longer orthonormal basis, and add the cross-products' tridiagonal form in it."""
    known, terms = basis.shape
    basis = np.vstack([basis, np.zeros((8 + known // 4, terms))])
    for step in range(known, len(basis)):
        image = gram.times(basis[step - 1])
        diagonal.append(float(image @ basis[step - 1]))
        for _ in range(2):
            image -= (basis[:step] @ image) @ basis[:step]
        length = float(np.linalg.norm(image))
        beside.append(length if length > _LOST * max(diagonal) else 0.0)
        if not beside[-1]:
            break
        basis[step] = image / length
    return basis
