"""The records that `dvc plots` draws."""

from collections.abc import Sequence

from ridgeway.model.fitted import Model
from ridgeway.numerics.sweep import Curve
from ridgeway.steps.metrics import Metrics, rounded, sweep_metrics

# DVC pastes labels into its page unescaped, so the brackets of a tag become look-alikes.
_NO_TAGS = str.maketrans("<>", "‹›")


def curve_of(model: Model, curves: Sequence[Curve]) -> Curve:
    return next(c for c in curves if (c.degree, c.l1_ratio) == (model.degree, model.l1_ratio))


def coefficient_paths(models: Sequence[Model], curves: Sequence[Curve]) -> list[Metrics]:
    """Return the most influential coefficients along the grid that each model was chosen from."""
    records = [
        {
            "family": model.family,
            "alpha": alpha,
            "term": model.terms[term].translate(_NO_TAGS),
            "coef": coef,
        }
        for model in models
        for curve in [curve_of(model, curves)]
        for alpha, row in zip(curve.alphas, curve.traces, strict=True)
        for term, coef in zip(curve.traced_terms, row, strict=True)
    ]
    return list(rounded(records))


def lasso_scores(curves: Sequence[Curve]) -> list[Metrics]:
    records = [{"l1_ratio": c.l1_ratio, **row} for c in curves for row in sweep_metrics([c])]
    return list(rounded(records))
