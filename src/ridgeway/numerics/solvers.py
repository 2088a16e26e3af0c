"""The solvers for each penalty, whichever kind of problem it is put on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.folds import Solvable
from ridgeway.numerics.problem import CoefPath, Problem
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.scaled_problem import ScaledProblem
from ridgeway.numerics.scaled_solvers import scaled_lasso_path, scaled_ridge_path


@contextmanager
def stalls_expected() -> Iterator[None]:
    """Silence scikit-learn's warning about stalls, which the lasso detects and finishes.

    Warning filters are shared by all threads, so enter this before starting any.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Objective did not converge")
        yield


def ridge_solutions(problem: Solvable, alphas: Vector, *, exact: bool = False) -> CoefPath:
    """Return the ridge solution for each alpha: to rounding if `exact`, or as a sweep needs it."""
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
        paths = [sparse_solutions(l1_ratio, problem, alphas[:-1], near)] if len(alphas) > 1 else []
        paths.append(ridge_solutions(problem, alphas[-1:], exact=exact))
        coef = np.concatenate([path.dense(problem.terms) for path in paths])
        levels = np.concatenate([path.level for path in paths])
        return CoefPath(np.arange(problem.terms), coef, levels)
    if isinstance(problem, ScaledProblem):
        return scaled_lasso_path(problem, alphas, l1_ratio, exact=exact)
    from ridgeway.numerics.lasso import lasso_path

    assert isinstance(problem, Problem)
    start = problem.penalised_part(near.dense(problem.terms)[-1]) if near else None
    return lasso_path(problem, alphas, l1_ratio, start=start, exact=exact)


def exact_solution(
    problem: Solvable, alpha: float, l1_ratio: float, near: CoefPath | None = None
) -> CoefPath:
    """Return the one solution that meets its optimality conditions. `l1_ratio` 0 is ridge."""
    if l1_ratio:
        return sparse_solutions(l1_ratio, problem, np.array([alpha]), near, exact=True)
    return ridge_solutions(problem, np.array([alpha]), exact=True)
