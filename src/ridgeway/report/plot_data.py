"""The records that `dvc plots` draws."""

from collections.abc import Sequence

from ridgeway.model.fitted import Model
from ridgeway.numerics.sweep import Sweep
from ridgeway.steps.helpers.metrics import Metrics, rounded, sweep_metrics

# DVC pastes labels into its page unescaped, so the brackets of a tag become look-alikes.
_NO_TAGS = str.maketrans("<>", "‹›")


def sweep_of(model: Model, sweeps: Sequence[Sweep]) -> Sweep:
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


def lasso_scores(sweeps: Sequence[Sweep]) -> list[Metrics]:
    records = [{"l1_ratio": c.l1_ratio, **row} for c in sweeps for row in sweep_metrics([c])]
    return list(rounded(records))
