"""Selecting ridge's alpha and candidate, with least squares beside it."""

from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import exact_solution
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.fitting.choice import Choice
from ridgeway.steps.helpers.fitting.family_fit import fit_family
from ridgeway.steps.helpers.fitting.refit import inputs_of, refit_model
from ridgeway.steps.helpers.metrics import select_metrics
from ridgeway.steps.helpers.results import Inputs, Refits
from ridgeway.steps.helpers.run import Run


def select(run: Run) -> None:
    """Set `run.ridge` and `run.straight_fit`."""
    run.ridge = select_ridge(inputs_of(run), run.ridge_sweeps, run.settings.select)
    is_straight = run.ridge.models["linear"].degree == 1
    run.straight_fit = None if is_straight else _straight_fit(run.folds, run.settings.select)
    run.metrics["select"] = select_metrics(run.ridge.validations)


def select_ridge(inputs: Inputs, sweeps: list[Sweep], settings: SelectSettings) -> Refits:
    """Return the chosen ridge, and least squares: at its degree, or on the straight terms."""
    ridge = fit_family("ridge", dict.fromkeys(sweeps), inputs, settings)
    plain = ridge[0].candidate
    if plain.shape != "polynomial":
        plain = plain._replace(shape="straight", is_baseline=True)
    refits = Refits({}, {})
    refits.add(*refit_model(inputs, Choice("linear", plain, 0.0, 0.0), refit=settings.refit))
    refits.add(*ridge)
    return refits


def _straight_fit(folds: AnyFolds, settings: SelectSettings) -> Fit:
    """Return least squares at degree 1, with which the report compares a polynomial."""
    rows, straight = folds.everything if settings.refit else folds.training, Candidate(1)
    return rows.fit_at(exact_solution(rows.problem(straight), 0.0, 0.0), straight)
