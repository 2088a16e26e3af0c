"""Sweeping and selecting ridge, with least squares beside it."""

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.folds import Folds
from ridgeway.numerics.problem import CoefPath, Problem
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.sweep import AUTO_COUNT, Sweep, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import RidgeSettings
from ridgeway.steps.helpers.metrics import sweep_metrics
from ridgeway.steps.helpers.run import Run

# The automatic grid, per row: a standardised term is halved by alpha = n.
_AUTO_RANGE = 1e-6, 1e2


def ridge_sweep(run: Run) -> None:
    """Set `run.ridge_sweeps`."""
    run.ridge_sweeps = sweep_ridge(run.folds, run.preprocessor.degrees, run.settings.ridge)
    run.metrics["ridge_sweep"] = sweep_metrics(run.ridge_sweeps)


def sweep_ridge(folds: Folds, degrees: tuple[int, ...], settings: RidgeSettings) -> list[Sweep]:
    def solve(problem: Problem, alphas: Vector, _: CoefPath | None) -> CoefPath:
        return ridge_path(problem, alphas)

    given = listed_alphas(settings.alphas)
    automatic = np.geomspace(*_AUTO_RANGE, AUTO_COUNT) * folds.training.training.weight
    alphas = automatic if given is None else given
    return [sweep(folds, degree, 0.0, alphas, solve, widen=given is None)[0] for degree in degrees]
