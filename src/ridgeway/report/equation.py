"""The model as an equation, its terms counted, and its penalty as other tools write it."""

from typing import NamedTuple

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.levels import Levels
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Vector
from ridgeway.steps.helpers.results import Validation


class Written(NamedTuple):
    """An intercept, and each term's name and coefficient, the most influential first."""

    intercept: float
    terms: list[tuple[str, float]]


class EffectLine(NamedTuple):
    """A run of terms, such as one column's curve: how many it has, and how many are not zero."""

    name: str
    kind: str
    used: int
    size: int


class KeptLine(NamedTuple):
    """A term, the share of the folds' fits that keep it, and whether the model itself does."""

    name: str
    share: float
    is_kept: bool


def as_fitted(model: Model, influence: Vector) -> Written:
    """Return the equation on the standardised inputs, without its zeros."""
    return _written(model, model.intercept, model.coef, influence)


def in_users_units(model: Model, influence: Vector) -> Written | None:
    """Return the equation on the inputs as given, without its zeros. Curves have no such form."""
    own = model.original_units
    return _written(model, own.intercept, own.coef, influence) if own else None


def _written(model: Model, intercept: float, coef: Vector, influence: Vector) -> Written:
    order = np.argsort(-influence, kind="stable")
    return Written(intercept, [(model.terms[i], float(coef[i])) for i in order if coef[i]])


def effect_lines(model: Model, influence: Vector) -> list[EffectLine]:
    """Return the model's runs of terms, the most influential first. Their counts sum to its own."""
    design, lines = model.design, []
    for block, span in zip(design.blocks, design.spans, strict=True):
        if not block.size:
            continue
        columns = dict.fromkeys(name for own in block.columns(model.encoding) for name in own)
        name = " × ".join(columns) if isinstance(block, Interaction) else ", ".join(columns)
        name = block.category.name if isinstance(block, Levels) else name
        kinds = {Curve: "curve", Interaction: "interaction", Products: "products of pairs"}
        kind = kinds.get(type(block), type(block).__name__.lower())
        kind = "straight lines" if block is design.blocks[0] else kind
        line = EffectLine(name, kind, int(np.count_nonzero(model.coef[span])), block.size)
        lines.append((float(np.hypot.reduce(influence[span])), line))
    return [line for _, line in sorted(lines, key=lambda pair: -pair[0])]


def kept_lines(model: Model, validation: Validation) -> list[KeptLine]:
    """Return the terms that any fit keeps, the most often kept first."""
    order = np.lexsort((-validation.influence, -validation.kept))
    return [
        KeptLine(model.terms[index], validation.kept[index], bool(model.coef[index]))
        for index in order
        if validation.kept[index] or model.coef[index]
    ]


def unused_columns(model: Model) -> list[str]:
    """Return the input columns that no non-zero term involves."""
    sources = model.design.columns()
    used = {column for index in np.flatnonzero(model.coef) for column in sources[index]}
    return [column for column in model.encoding.columns if column not in used]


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
