"""Scoring every ridge alpha on the folds, for each candidate."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import ridge_solutions
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.sweep import AUTO_COUNT, Sweep, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import RidgeSettings
from ridgeway.steps.helpers.fitting.column_limit import limited_folds
from ridgeway.steps.helpers.metrics import sweep_metrics
from ridgeway.steps.helpers.run import Run

# The automatic grid for polynomials, per row: a standardised term is halved by alpha = n.
_AUTO_RANGE = 1e-6, 1e2
# Effects have learned their penalties, and alpha 1 takes them as they are.
_FOR_EFFECTS = 2.0 ** np.arange(-3, 4.1, 0.5)


def ridge_sweep(run: Run) -> None:
    """Set `run.ridge_sweeps`."""
    candidates = run.effects.candidates(run.preprocessor)
    run.ridge_sweeps = sweep_ridge(
        limited_folds(run, run.settings.select), candidates, run.settings.ridge
    )
    run.metrics["ridge_sweep"] = sweep_metrics(run.ridge_sweeps, run.effects.target_scale)


def sweep_ridge(
    folds: AnyFolds, candidates: Sequence[Candidate], settings: RidgeSettings
) -> list[Sweep]:
    """Return a sweep for each candidate, over the user's grid or an automatic one."""
    alphas = given = listed_alphas(settings.alphas)
    if alphas is None:
        alphas = _FOR_EFFECTS
        if candidates[0].shape == "polynomial":
            alphas = np.geomspace(*_AUTO_RANGE, AUTO_COUNT) * folds.training.training.weight
    return [
        sweep(
            folds,
            own,
            0.0,
            alphas,
            lambda problem, grid, _: ridge_solutions(problem, grid),
            widen=given is None,
        )[0]
        for own in candidates
    ]
