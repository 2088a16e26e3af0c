"""The solvers for each penalty, whichever kind of problem it is put on."""

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.solvers.conjugate_gradients import System
from ridgeway.numerics.solvers.lasso import PathProblem, lasso_path
from ridgeway.numerics.solvers.level_solvers import LevelProblem, level_ridge_path
from ridgeway.numerics.solvers.problem import CoefPath, Problem, joined
from ridgeway.numerics.solvers.ridge import ridge_path
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.solvers.scaled_solvers import scaled_lasso_path, scaled_ridge_path
from ridgeway.numerics.solvers.solvable import Solvable

_LEAST_PENALTY = 1e-8


def ridge_solutions(problem: Solvable, alphas: Vector, *, exact: bool = False) -> CoefPath:
    """Return the ridge solution for each alpha: to rounding if `exact`, or as a sweep needs it."""
    if isinstance(problem, LevelProblem):
        return level_ridge_path(problem, alphas, exact=exact)
    if isinstance(problem, ScaledProblem):
        return scaled_ridge_path(problem, alphas, exact=exact)
    assert isinstance(problem, Problem)
    return ridge_path(problem, alphas)


def sparse_solutions(
    l1_ratio: float, problem: Solvable, alphas: Vector, near: CoefPath | None, exact: bool = False
) -> CoefPath:
    """Return the lasso's or elastic net's solution for each falling alpha, from a `near` one."""
    if alphas[-1] == 0:
        # With no penalty it is least squares, which these solvers are poor at.
        rest = alphas[:-1]
        paths = [sparse_solutions(l1_ratio, problem, rest, near, exact)] if len(rest) else []
        return joined([*paths, ridge_solutions(problem, alphas[-1:], exact=exact)])
    if not isinstance(problem, PathProblem):
        assert isinstance(problem, ScaledProblem)
        return scaled_lasso_path(problem, alphas, l1_ratio, exact=exact)
    start = problem.scaled(near.dense(problem.terms, slice(-2, None))) if near else None
    return lasso_path(problem, alphas, l1_ratio, start=start, exact=exact)


def exact_solution(
    problem: Solvable,
    alpha: float,
    l1_ratio: float,
    near: CoefPath | None = None,
    blend: float | None = None,
) -> CoefPath:
    """Return the one solution that meets its optimality conditions. `l1_ratio` 0 is ridge.

    With a `blend` under 1 it is relaxed: that share of it, and the rest from `unshrunk`.
    """
    if not l1_ratio:
        return ridge_solutions(problem, np.array([alpha]), exact=True)
    path = sparse_solutions(l1_ratio, problem, np.array([alpha]), near, exact=True)
    return path if blend in (None, 1) else path.blended(unshrunk(problem, path), blend or 0.0)


def unshrunk(problem: Solvable, path: CoefPath) -> CoefPath:
    """Return, for each solution, least squares on the terms that it keeps. Sign limits hold."""
    kept = path.dense(problem.terms) != 0
    refits: list[CoefPath] = []
    for index, is_kept in enumerate(kept):
        if index and (is_kept == kept[index - 1]).all():
            refits.append(refits[-1])
        else:
            refits.append(ridge_solutions(problem.only(is_kept), np.zeros(1), exact=True))
    return joined(refits)


def degrees_of_freedom(
    problem: Solvable, alpha: float, l1_ratio: float, blend: float | None = None
) -> float:
    """Return how many coefficients a solution is worth, without the intercept.

    It is the trace of G (G + squared penalty)⁻¹ over the terms that are not zero. With no squared
    penalty, that counts the independent ones. Costs a solve and a factorisation.
    """
    kept = problem.only(exact_solution(problem, alpha, l1_ratio).dense(problem.terms)[0] != 0)
    squared = alpha * (problem.weight * (1 - l1_ratio) if l1_ratio else 1.0)

    def trace(penalty: float) -> float:
        if not len(kept.used):
            return 0.0
        # Any less would be lost in rounding, and dependent terms would then count.
        shift = np.maximum(penalty * kept.factors, _LEAST_PENALTY * kept.gram.diagonal())
        return float(System(kept.gram, shift).freedom().sum())

    relaxed = 0.0 if blend is None else 1 - blend
    return kept.projected + (1 - relaxed) * trace(squared) + (relaxed and relaxed * trace(0.0))
