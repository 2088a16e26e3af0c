"""Sweeping and selecting the lasso and the elastic net."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ridgeway.model.schema import Family
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import sparse_solutions
from ridgeway.numerics.solvers.lasso import PathProblem, zeroing_alpha
from ridgeway.numerics.solvers.problem import CoefPath, Problem
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.selection import pick_simplest
from ridgeway.numerics.validation.sweep import AUTO_COUNT, Sweep, relaxed, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import LassoSettings, RidgeSettings, SelectSettings
from ridgeway.settings.values import Grid
from ridgeway.steps.helpers.fitting.family_fit import fit_family
from ridgeway.steps.helpers.fitting.refit import inputs_of
from ridgeway.steps.helpers.metrics import lasso_metrics
from ridgeway.steps.helpers.results import Inputs, Refits
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.ridge_sweep import sweep_ridge
from ridgeway.steps.test_eval import score_on_test_rows

# Effects have learned their penalties, and n × alpha near 1 takes them as they are.
_FOR_EFFECTS = 2.0 ** np.arange(-2, 4)
# A relaxed fit undoes the shrinking, so it can afford a penalty that keeps fewer terms.
_FOR_RELAXED_EFFECTS = 2.0 ** np.arange(-2, 8)
# With fewer terms the whole path is cheap, and shows more in the plots.
_WORTH_STOPPING = 120


def lasso(run: Run) -> None:
    """Set `run.lasso_sweeps`, `run.lasso` and `run.lasso_tests`."""
    settings = run.settings.lasso, run.settings.select
    run.lasso_sweeps, run.lasso = select_lasso(inputs_of(run), *settings)
    run.lasso_tests = score_on_test_rows(run.table, run.split, run.preprocessor, run.lasso.models)
    run.metrics["lasso"] = lasso_metrics(*run.lasso, run.lasso_tests)


def select_lasso(
    inputs: Inputs, settings: LassoSettings, select: SelectSettings
) -> tuple[list[Sweep], Refits]:
    """Return every sweep, and the chosen model of each family that `l1_ratios` asks for."""
    ratios = sorted(set(settings.l1_ratios), reverse=True)
    families: dict[Family, list[float]] = {
        "lasso": [ratio for ratio in ratios if ratio == 1],
        "elastic_net": [ratio for ratio in ratios if ratio < 1],
    }
    candidates = inputs.effects.candidates(inputs.preprocessor)
    if inputs.effects.priors and ratios and len(candidates) > 1:
        candidates = _favoured(inputs.folds, candidates)
    sweeps: list[Sweep] = []
    refits = Refits({}, {})
    for family, own_ratios in families.items():
        solutions = dict(
            sweep_lasso(inputs.folds, candidate, ratio, settings.alphas, relax=settings.relax)
            for candidate in candidates
            for ratio in own_ratios
        )
        if solutions:
            sweeps += solutions
            refits.add(*fit_family(family, solutions, inputs, select))
    return sweeps, refits


def _favoured(folds: AnyFolds, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the one shape to sweep: the best at the learned penalties. Paths are costly."""
    scores = [own.score(0) for own in sweep_ridge(folds, candidates, RidgeSettings((1.0,)))]
    return [candidates[pick_simplest(scores, [own.complexity for own in candidates])]]


def sweep_lasso(
    folds: AnyFolds, candidate: Candidate, l1_ratio: float, grid: Grid, *, relax: bool = False
) -> tuple[Sweep, Callable[..., CoefPath]]:
    """Return the sweep over the user's grid or an automatic one, and its solutions."""
    given = listed_alphas(grid)
    alphas = _automatic_alphas(folds, candidate, l1_ratio, relax) if given is None else given
    # Relaxing needs to know which terms are zero, and a quick sweep does not.
    solve = partial(sparse_solutions, l1_ratio, exact=relax)
    is_long = folds.training.problem(candidate).terms > _WORTH_STOPPING
    may_stop = is_long and given is None and not relax
    penalised, solution = sweep(
        folds, candidate, l1_ratio, alphas, solve, widen=given is None, may_stop=may_stop
    )
    return relaxed(folds, penalised, solution) if relax else penalised, solution


def _automatic_alphas(
    folds: AnyFolds, candidate: Candidate, l1_ratio: float, relax: bool
) -> Vector:
    problem = folds.training.problem(candidate)
    if candidate.shape != "polynomial":
        return (_FOR_RELAXED_EFFECTS if relax else _FOR_EFFECTS) / problem.weight
    assert isinstance(problem, PathProblem)
    is_wide = isinstance(problem, Problem) and problem.terms > max(
        problem.weight, len(problem.y) + 1
    )
    # A hair above the exact value, so that rounding cannot leave a term in.
    top = zeroing_alpha(problem, l1_ratio) * (1 + 1e-10) or 1.0
    return top * np.geomspace(1, 1e-2 if is_wide else 1e-3, AUTO_COUNT)
