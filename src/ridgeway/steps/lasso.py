"""Sweeping and selecting the lasso and the elastic net."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ridgeway.model.fitted import Family
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.folds import Folds, Trial
from ridgeway.numerics.lasso import lasso_path, stalls_expected, zeroing_alpha
from ridgeway.numerics.problem import Path, Problem
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.sweep import AUTO_COUNT, Curve, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import Grid, LassoSettings, SelectSettings
from ridgeway.steps.deliver import Delivered, Inputs, choose, deliver


@stalls_expected()
def select_lasso(
    inputs: Inputs, settings: LassoSettings, select: SelectSettings
) -> tuple[list[Curve], Delivered]:
    """Return every curve, and the chosen model of each family that `l1_ratios` asks for."""
    ratios = sorted(set(settings.l1_ratios), reverse=True)
    families: dict[Family, list[float]] = {
        "lasso": [ratio for ratio in ratios if ratio == 1],
        "elastic_net": [ratio for ratio in ratios if ratio < 1],
    }
    curves: list[Curve] = []
    delivered = Delivered({}, {})
    for family, own_ratios in families.items():
        solutions = dict(
            sweep_lasso(inputs.folds, degree, ratio, settings.alphas)
            for degree in inputs.scaler.degrees
            for ratio in own_ratios
        )
        if solutions:
            curves += solutions
            choice, curve, index = choose(family, list(solutions), inputs.scaler.fold_seeds, select)
            finish = partial(_finish, curve, index, solutions[curve])
            delivered.add(*deliver(inputs, choice, finish, refit=select.refit))
    return curves, delivered


def sweep_lasso(
    folds: Folds, degree: int, l1_ratio: float, grid: Grid
) -> tuple[Curve, Callable[[int, int], Path]]:
    given = alphas = listed_alphas(grid)
    if alphas is None:
        problem = folds.training.problem(degree)
        is_wide = problem.terms > max(problem.weight, len(problem.y) + 1)
        # A hair above the exact value, so that rounding cannot leave a term in.
        top = zeroing_alpha(problem, l1_ratio) * (1 + 1e-10) or 1.0
        alphas = top * np.geomspace(1, 1e-2 if is_wide else 1e-3, AUTO_COUNT)
    return sweep(folds, degree, l1_ratio, alphas, partial(_solve, l1_ratio), widen=given is None)


def _finish(
    curve: Curve, index: int, solution: Callable[[int, int], Path], position: int, trial: Trial
) -> Path:
    """Return the exact solution at the chosen alpha, starting from the one that the sweep found."""
    problem, alphas = trial.problem(curve.degree), curve.alphas[index : index + 1]
    return _solve(curve.l1_ratio, problem, alphas, solution(position, index), exact=True)


def _solve(
    l1_ratio: float, problem: Problem, alphas: Vector, near: Path | None, exact: bool = False
) -> Path:
    if alphas[-1] > 0:
        start = problem.penalised_part(near.dense(problem.terms)[-1]) if near else None
        return lasso_path(problem, alphas, l1_ratio, start=start, exact=exact)
    # With no penalty it is least squares, which coordinate descent is poor at.
    paths = [_solve(l1_ratio, problem, alphas[:-1], near)] if len(alphas) > 1 else []
    paths.append(ridge_path(problem, alphas[-1:]))
    coef = np.concatenate([path.dense(problem.terms) for path in paths])
    return Path(np.arange(problem.terms), coef, np.concatenate([path.level for path in paths]))
