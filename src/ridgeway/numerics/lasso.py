"""Lasso and elastic net: scikit-learn's coordinate descent on working sets, then a finish."""

import warnings

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from ridgeway.numerics.active_set import TOLERANCE, finish
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.problem import Path, Problem, smaller_gram

# Alphas solved between two checks of the terms outside the working set.
_RUN = 10
# Coordinate descent that needs more sweeps than this has stalled; the exact finish is quicker.
_SWEEPS = 30
# The duality gap at which a sweep's fit is close enough, as a share of its residual sum.
_GAP = 1e-4
_FEW_TERMS = 100

# Stalls are detected and finished here, so the warning is of no use to anyone.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.linear_model")


def zeroing_alpha(problem: Problem, l1_ratio: float) -> float:
    """Return the smallest alpha at which every penalised coefficient is zero."""
    return float(np.abs(problem.x @ problem.y).max(initial=0.0)) / (problem.weight * l1_ratio)


def lasso_path(
    problem: Problem,
    alphas: Vector,
    l1_ratio: float,
    *,
    start: Vector | None = None,
    exact: bool = False,
) -> Path:
    """Return the solution for each of the positive, falling `alphas`.

    Minimises RSS/2n + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|²/2. Each run of alphas is
    solved on the terms likely to be non-zero, then checked against all terms. With `exact`,
    every solution meets the optimality conditions to rounding; otherwise only stalled ones are
    finished. `start` holds a nearby solution's coefficients for the rows of `problem.x`.
    """
    x, y = problem.x, problem.y
    coef = np.zeros(len(x)) if start is None else start.copy()
    bounds = alphas * l1_ratio * problem.weight
    residual = y - coef @ x
    pull = np.abs(x @ residual)
    runs = []
    for first in range(0, len(alphas), _RUN):
        run = slice(first, first + _RUN)
        is_working = (coef != 0) | (pull > 0.8 * bounds[run][-1]) | (len(x) <= _FEW_TERMS)
        while True:
            working = np.flatnonzero(is_working)
            solved = _solve_on(
                problem, working, alphas[run], l1_ratio, coef[working], residual @ residual, exact
            )
            residuals = y - solved @ x[working]
            pulls = np.abs(residuals @ x.T)
            missed = ~is_working & (pulls > bounds[run, None] * (1 + TOLERANCE)).any(axis=0)
            if not missed.any():
                break
            is_working |= missed
            coef[working] = solved[0]
        coef[working], residual, pull = solved[-1], residuals[-1], pulls[-1]
        runs.append((run, working, solved))

    used = np.unique(np.concatenate([working[solved.any(axis=0)] for _, working, solved in runs]))
    path = np.zeros((len(alphas), len(used)))
    for run, working, solved in runs:
        nonzero = solved.any(axis=0)
        path[run, np.searchsorted(used, working[nonzero])] = solved[:, nonzero]
    return problem.complete(path, used)


def _solve_on(
    problem: Problem,
    working: Indices,
    alphas: Vector,
    l1_ratio: float,
    start: Vector,
    residual_sum: float,
    exact: bool,
) -> Matrix:
    """Return the coefficients (alphas, working) when only the working terms may be non-zero."""
    x, y = problem.x[working], problem.y
    if len(working) == 0 or not y.any():
        return np.zeros((len(alphas), len(working)))
    gram = x @ x.T if problem.is_wide else problem.once(smaller_gram)[np.ix_(working, working)]
    target = x @ y
    with config_context(skip_parameter_validation=True):
        _, solved, _, sweeps = enet_path(
            x.T,
            y,
            l1_ratio=l1_ratio,
            # scikit-learn takes n from the length of y, which here is a factor's width.
            alphas=alphas * (problem.weight / len(y)),
            precompute=gram,
            Xy=target,
            coef_init=start,
            check_input=False,
            return_n_iter=True,
            max_iter=_SWEEPS,
            tol=_GAP * residual_sum / (y @ y),
        )
    coef: Matrix = solved.T
    for index, alpha in enumerate(alphas * problem.weight):
        if exact or sweeps[index] >= _SWEEPS:
            near = coef[index - 1] if index and sweeps[index - 1] >= _SWEEPS else coef[index]
            coef[index] = finish(gram, target, alpha * l1_ratio, alpha * (1 - l1_ratio), near)
    return coef
