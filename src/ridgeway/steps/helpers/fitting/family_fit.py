"""From one family's sweeps to its model, by the rule in `select`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.validation.selection import Rule
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.fitting.choice import Choice, choose, freedom_at
from ridgeway.steps.helpers.fitting.refit import refit_model
from ridgeway.steps.helpers.results import Inputs, Validation


def fit_family(
    family: Family,
    sweeps: Mapping[Sweep, Callable[..., CoefPath] | None],
    inputs: Inputs,
    settings: SelectSettings,
) -> tuple[Model, Validation]:
    """Return the family's chosen model. With each sweep come its solutions, if it kept them."""

    def fitted(rule: Rule) -> tuple[Choice, Model, Validation]:
        choice, won, index = choose(
            family, [*sweeps], inputs.effects.fold_seeds, rule, inputs.folds
        )
        near = partial(solution, index=index) if (solution := sweeps[won]) else None
        return choice, *refit_model(inputs, choice, near, refit=settings.refit)

    choice, model, validation = fitted(settings.rule)
    if settings.rule == "one_se":
        # A sweep's scores are on the fitted scale. Families are compared in the target's units.
        best, freedom = fitted("best")[2].score, freedom_at(inputs.folds, choice)
        validation = replace(validation, best_score=best, freedom=freedom)
    return model, validation
