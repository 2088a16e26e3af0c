"""Sweeping and selecting ridge, with least squares beside it."""

from functools import partial

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.folds import Folds, Trial
from ridgeway.numerics.problem import Path, Problem
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.sweep import AUTO_COUNT, Curve, sweep
from ridgeway.settings.automatic import listed_alphas
from ridgeway.settings.sections import RidgeSettings, SelectSettings
from ridgeway.steps.deliver import Choice, Delivered, Inputs, choose, deliver

# The automatic grid, per row: a standardised term is halved by alpha = n.
_AUTO_RANGE = 1e-6, 1e2


def sweep_ridge(folds: Folds, degrees: tuple[int, ...], settings: RidgeSettings) -> list[Curve]:
    def solve(problem: Problem, alphas: Vector, _: Path | None) -> Path:
        return ridge_path(problem, alphas)

    given = listed_alphas(settings.alphas)
    automatic = np.geomspace(*_AUTO_RANGE, AUTO_COUNT) * folds.training.training.weight
    alphas = automatic if given is None else given
    return [sweep(folds, degree, 0.0, alphas, solve, widen=given is None)[0] for degree in degrees]


def select_ridge(inputs: Inputs, curves: list[Curve], settings: SelectSettings) -> Delivered:
    ridge, _, _ = choose("ridge", curves, inputs.scaler.fold_seeds, settings)
    delivered = Delivered({}, {})
    for choice in (Choice("linear", ridge.degree, 0.0, 0.0), ridge):
        delivered.add(*deliver(inputs, choice, partial(_solve, choice), refit=settings.refit))
    return delivered


def _solve(choice: Choice, _: int, trial: Trial) -> Path:
    return ridge_path(trial.problem(choice.degree), np.array([choice.alpha]))
