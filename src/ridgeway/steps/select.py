"""Sweeping and selecting ridge, with least squares beside it."""

from functools import partial

import numpy as np

from ridgeway.numerics.folds import CVSplit
from ridgeway.numerics.problem import CoefPath
from ridgeway.numerics.ridge import ridge_path
from ridgeway.numerics.sweep import Sweep
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.metrics import select_metrics
from ridgeway.steps.helpers.refit import Choice, Inputs, Refits, choose, refit_model
from ridgeway.steps.helpers.run import Run


def select(run: Run) -> None:
    """Set `run.ridge`."""
    inputs = Inputs(run.folds, run.preprocessor, run.sample)
    run.ridge = select_ridge(inputs, run.ridge_sweeps, run.settings.select)
    run.metrics["select"] = select_metrics(run.ridge.validations)


def select_ridge(inputs: Inputs, sweeps: list[Sweep], settings: SelectSettings) -> Refits:
    ridge, _, _ = choose("ridge", sweeps, inputs.preprocessor.fold_seeds, settings)
    refits = Refits({}, {})
    for choice in (Choice("linear", ridge.degree, 0.0, 0.0), ridge):
        refits.add(*refit_model(inputs, choice, partial(_solve, choice), refit=settings.refit))
    return refits


def _solve(choice: Choice, _: int, cv_split: CVSplit) -> CoefPath:
    return ridge_path(cv_split.problem(choice.degree), np.array([choice.alpha]))
