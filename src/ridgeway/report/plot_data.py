"""The records that `dvc plots` draws."""

from collections.abc import Sequence

from ridgeway.model.fitted import Model
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.report.subject import Subject
from ridgeway.steps.helpers.metrics import Metrics, rounded, sweep_metrics

# DVC pastes labels into its page unescaped, so the brackets of a tag become look-alikes.
_NO_TAGS = str.maketrans("<>", "‹›")
# The most columns to draw, and the most levels of each.
_EFFECTS = 12


def sweep_of(model: Model, sweeps: Sequence[Sweep]) -> Sweep:
    """Return the sweep that a model was chosen from."""
    return next(c for c in sweeps if (c.candidate, c.l1_ratio) == (model.candidate, model.l1_ratio))


def coefficient_paths(models: Sequence[Model], sweeps: Sequence[Sweep]) -> list[Metrics]:
    """Return the most influential coefficients along the grid that each model was chosen from."""
    records = [
        {
            "family": model.family,
            "alpha": alpha,
            "term": model.terms[term].translate(_NO_TAGS),
            "coef": coef,
        }
        for model in models
        for swept in [sweep_of(model, sweeps)]
        for alpha, row in zip(swept.alphas, swept.traces, strict=True)
        for term, coef in zip(swept.traced_terms, row, strict=True)
    ]
    return list(rounded(records))


def effect_records(subject: Subject) -> list[Metrics]:
    """Return the effects of the most important columns. A record has a `value` or a `level`."""
    columns = [own.column for own in subject.ranked[:_EFFECTS]]
    variables = [own for column in columns for own in subject.variables.of_column(column)]
    records = []
    for rank, own in enumerate(own for own in variables if own.is_present.any()):
        points = own.commonest(_EFFECTS) if own.is_listed else own.points
        has_levels = own.is_listed or own.category
        values = 1970 + points / 365.2425 if own.is_date else points
        records += [
            {
                "column": own.name.translate(_NO_TAGS),
                "rank": rank,
                "value": 0.0 if has_levels else value,
                "level": own.text(point).translate(_NO_TAGS) if has_levels else "",
                "prediction": prediction,
            }
            for point, value, prediction in zip(
                points, values, subject.dependence.on(own.grid(points)), strict=True
            )
        ]
    return list(rounded(records))


def lasso_scores(sweeps: Sequence[Sweep]) -> list[Metrics]:
    """Return the scores along the alphas, for each l1_ratio."""
    records = [{"l1_ratio": c.l1_ratio, **row} for c in sweeps for row in sweep_metrics([c])]
    return list(rounded(records))
