"""Sweeping and selecting the lasso and the elastic net."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ridgeway.model.schema import Family
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.folds import CVSplit, Folds
from ridgeway.numerics.lasso import lasso_path, stalls_expected, zeroing_alpha
from ridgeway.numerics.problem import CoefPath, Problem
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.sweep import AUTO_COUNT, Sweep, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import LassoSettings, SelectSettings
from ridgeway.settings.values import Grid
from ridgeway.steps.helpers.metrics import lasso_metrics
from ridgeway.steps.helpers.refit import Inputs, Refits, choose, refit_model
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.test_eval import score_on_test_rows


def lasso(run: Run) -> None:
    """Set `run.lasso_sweeps`, `run.lasso` and `run.lasso_tests`."""
    inputs = Inputs(run.folds, run.preprocessor, run.sample)
    run.lasso_sweeps, run.lasso = select_lasso(inputs, run.settings.lasso, run.settings.select)
    run.lasso_tests = score_on_test_rows(run.table, run.split, run.preprocessor, run.lasso.models)
    run.metrics["lasso"] = lasso_metrics(*run.lasso, run.lasso_tests)


@stalls_expected()
def select_lasso(
    inputs: Inputs, settings: LassoSettings, select: SelectSettings
) -> tuple[list[Sweep], Refits]:
    """Return every sweep, and the chosen model of each family that `l1_ratios` asks for."""
    ratios = sorted(set(settings.l1_ratios), reverse=True)
    families: dict[Family, list[float]] = {
        "lasso": [ratio for ratio in ratios if ratio == 1],
        "elastic_net": [ratio for ratio in ratios if ratio < 1],
    }
    sweeps: list[Sweep] = []
    refits = Refits({}, {})
    for family, own_ratios in families.items():
        solutions = dict(
            sweep_lasso(inputs.folds, degree, ratio, settings.alphas)
            for degree in inputs.preprocessor.degrees
            for ratio in own_ratios
        )
        if solutions:
            sweeps += solutions
            choice, swept, index = choose(
                family, list(solutions), inputs.preprocessor.fold_seeds, select
            )
            finish = partial(_finish, swept, index, solutions[swept])
            refits.add(*refit_model(inputs, choice, finish, refit=select.refit))
    return sweeps, refits


def sweep_lasso(
    folds: Folds, degree: int, l1_ratio: float, grid: Grid
) -> tuple[Sweep, Callable[[int, int], CoefPath]]:
    given = alphas = listed_alphas(grid)
    if alphas is None:
        problem = folds.training.problem(degree)
        is_wide = problem.terms > max(problem.weight, len(problem.y) + 1)
        # A hair above the exact value, so that rounding cannot leave a term in.
        top = zeroing_alpha(problem, l1_ratio) * (1 + 1e-10) or 1.0
        alphas = top * np.geomspace(1, 1e-2 if is_wide else 1e-3, AUTO_COUNT)
    return sweep(folds, degree, l1_ratio, alphas, partial(_solve, l1_ratio), widen=given is None)


def _finish(
    swept: Sweep,
    index: int,
    solution: Callable[[int, int], CoefPath],
    position: int,
    cv_split: CVSplit,
) -> CoefPath:
    """Return the exact solution at the chosen alpha, starting from the one that the sweep found."""
    problem, alphas = cv_split.problem(swept.degree), swept.alphas[index : index + 1]
    return _solve(swept.l1_ratio, problem, alphas, solution(position, index), exact=True)


def _solve(
    l1_ratio: float, problem: Problem, alphas: Vector, near: CoefPath | None, exact: bool = False
) -> CoefPath:
    if alphas[-1] > 0:
        start = problem.penalised_part(near.dense(problem.terms)[-1]) if near else None
        return lasso_path(problem, alphas, l1_ratio, start=start, exact=exact)
    # With no penalty it is least squares, which coordinate descent is poor at.
    paths = [_solve(l1_ratio, problem, alphas[:-1], near)] if len(alphas) > 1 else []
    paths.append(ridge_path(problem, alphas[-1:]))
    coef = np.concatenate([path.dense(problem.terms) for path in paths])
    return CoefPath(np.arange(problem.terms), coef, np.concatenate([path.level for path in paths]))
