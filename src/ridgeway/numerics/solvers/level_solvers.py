"""Ridge, lasso and elastic net from products with the cross-products alone, for many levels."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.summaries.gram import Gram

# What ridge may leave of the normal equations, as a share: for a chosen fit, and along a sweep.
_RIDGE_EXACT, _RIDGE_CLOSE = 1e-11, 1e-6
# Directions with less of the largest eigenvalue are those in which levels add up to a constant.
_LOST = 1e-12
# Alphas that share each product, and the most steps that they get before the exact finish.
_RUN, _MOST_STEPS = 8, 400


class LevelProblem(ScaledProblem):
    """A problem whose terms all have the same penalty, which may lie anywhere on a long grid."""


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


def level_lasso_path(
    problem: LevelProblem, alphas: Vector, l1_ratio: float, start: Vector, tolerance: float
) -> CoefPath:
    """Return the solution for each of the positive, falling `alphas`, from one near the first.

    Minimises RSS/2n + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|²/2, until the optimality
    conditions hold to `tolerance` of the L1 penalty.
    """
    l1, l2 = (alphas * problem.weight * share for share in (l1_ratio, 1 - l1_ratio))
    solved = np.zeros((len(alphas), len(start)))
    curvature = _curvature(problem.gram) if len(start) else start
    for first in range(0, len(alphas) if len(start) else 0, _RUN):
        run = slice(first, first + _RUN)
        solved[run] = solved[first - 1] if first else start
        if first > 1:  # The path is piecewise straight in the L1 penalty.
            steps = (l1[run] - l1[first - 1]) / (l1[first - 1] - l1[first - 2])
            solved[run] += np.outer(steps, solved[first - 1] - solved[first - 2])
        _descend(problem, curvature, l1[run], l2[run], solved[run], tolerance)
    return problem.complete(solved)


def _curvature(gram: Gram) -> Vector:
    """Return a multiple of the cross-products' diagonal that exceeds them, by the power method."""
    lengths = np.sqrt(gram.diagonal())
    vector = np.cos(np.arange(len(lengths)) ** 2.0)
    for _ in range(12):
        vector = gram.times(vector / np.linalg.norm(vector) / lengths) / lengths
    return np.asarray(1.2 * np.linalg.norm(vector) * lengths**2)


def _descend(
    problem: LevelProblem,
    curvature: Vector,
    l1: Vector,
    l2: Vector,
    solved: Matrix,
    tolerance: float,
) -> None:
    """Improve `solved` in place, by proximal gradients. Momentum restarts if it misleads."""
    live, age = np.arange(len(solved)), np.zeros((len(solved), 1))
    coef, before = solved.copy(), solved.copy()
    previous = np.zeros(coef.shape)
    for _ in range(_MOST_STEPS):
        one, two = l1[live, None], l2[live, None]
        correlation = problem.target - problem.gram.times(coef)
        gaps = np.abs(correlation - two * coef - one * np.sign(coef)) - one * (coef == 0)
        solved[live] = coef
        if not (is_open := gaps.max(axis=1) > tolerance * l1[live]).all():
            live, age, coef, before, correlation, previous, one, two = (
                own[is_open] for own in (live, age, coef, before, correlation, previous, one, two)
            )
            if not len(live):
                return
        momentum = age / (age + 3)
        ahead = coef + momentum * (coef - before)
        moved = curvature * ahead + correlation + momentum * (correlation - previous)
        new = (moved - moved.clip(-one, one)) / (curvature + two)
        age = (age + 1) * (np.sum((new - ahead) * curvature * (new - coef), 1, keepdims=True) > 0)
        coef, before, previous = new, coef, correlation
    for index in live:
        solved[index] = finish(
            problem.gram, problem.target, l1[index], l2[index], solved[index], tolerance
        )
