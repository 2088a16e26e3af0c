"""A model in other people's terms: their units, their libraries, their columns."""

from typing import NamedTuple

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.polynomial import monomials


class TermLine(NamedTuple):
    name: str
    original: float
    standardised: float


def equation_lines(model: Model, influence: Vector) -> list[TermLine]:
    """Return the terms that are not zero in original units, the most influential first."""
    coef = model.original_units.coef if model.original_units else model.coef
    order = np.argsort(-influence, kind="stable")
    return [
        TermLine(model.terms[i], coef[i], model.coef[i]) for i in order if coef[i] or model.coef[i]
    ]


def unused_columns(model: Model) -> list[str]:
    """Return the input columns that no non-zero term involves."""
    encoding = model.encoding
    sources = [
        [encoding.inputs[i] for i in term] for term in monomials(len(encoding.inputs), model.degree)
    ]
    sources += [[column] for column in encoding.indicator_columns]
    used = {column for index in np.flatnonzero(model.coef) for column in sources[index]}
    return [column for column in encoding.columns if column not in used]


def penalty_forms(model: Model) -> dict[str, str]:
    """Return how to ask for the same penalty, on the same standardised terms, elsewhere."""
    alpha, ratio = model.alpha, model.l1_ratio
    # The objective is RSS/2n + absolute·Σ|w| + squared·Σw²/2.
    absolute = alpha * ratio
    squared = alpha * (1 - ratio) if ratio else alpha / model.training_weight
    # glmnet scales the target first, which changes the meaning of its squared penalty.
    strength = absolute + squared * model.target_deviation
    mixing = absolute / strength if strength else 0.0
    arguments = f"alpha = {mixing:.6g}, lambda = {strength:.6g}, standardize = FALSE"
    estimator = {
        "linear": "LinearRegression()",
        "ridge": f"Ridge(alpha={alpha:.6g})",
        "lasso": f"Lasso(alpha={alpha:.6g})",
        "elastic_net": f"ElasticNet(alpha={alpha:.6g}, l1_ratio={ratio:g})",
    }
    return {
        "scikit-learn": estimator[model.family],
        "glmnet": f"glmnet(x, y, {arguments})",
        "RSS/n + λ₁·Σw² + λ₂·Σ|w|": f"λ₁ = {squared:.6g}, λ₂ = {2 * absolute:.6g}",
    }
