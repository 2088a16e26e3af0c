"""Choosing the target's scale, by held-out error in the target's own units."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.effects.evidence import Variances, learn_variances
from ridgeway.numerics.solvers.conjugate_gradients import solve_once
from ridgeway.numerics.summaries.cross_products import CrossProducts, add
from ridgeway.numerics.target_scale import TargetScale, equation_bounds, from_scale, to_scale
from ridgeway.runtime.parallel import thread_map
from ridgeway.search.curves import pick_curves
from ridgeway.search.examples import Examples, Holdout
from ridgeway.search.scope import Scope
from ridgeway.search.search import start_fit
from ridgeway.search.working_fit import WorkingFit

# Another scale must cut the squared error by this factor: the user's own is easier to read.
_MARGIN = 1.01
_TERMS_OF_A_COARSE_CURVE = 8


def choose_scale(
    scope: Scope, examples: Examples, holdouts: Sequence[Holdout], scales: Sequence[TargetScale]
) -> TargetScale:
    """Return the scale on which coarse curves best predict the held-out rows' own targets.

    The scales share their terms and one summary of the rows, and each learns its variances once.
    Each holdout then costs one ridge solve for each scale.
    """
    if len(scales) == 1 or not holdouts:
        return scales[0]
    rows, target, weights = examples
    fit = start_fit(scope, rows, np.array([to_scale(target, scale) for scale in scales]), weights)
    fit.learn(2)
    fit.add(pick_curves(scope, fit, _TERMS_OF_A_COARSE_CURVE))
    parts = _summaries(fit, holdouts)
    whole = add(list(parts.values()))

    def learn(version: int) -> Variances:
        return learn_variances(whole, fit.variances, 2, version).variances

    learned = list(thread_map(learn, range(len(scales)), "Trying scales"))

    def held_errors(number: int) -> Vector:
        held = holdouts[number].held
        summary = add([part for bits, part in parts.items() if bits >> number & 1])
        predicted = [
            _in_units(standardised, scale, examples, holdouts[number])
            for standardised, scale in zip(
                _ridge_values(fit, summary, learned), scales, strict=True
            )
        ]
        return np.asarray((np.array(predicted) - target[held]) ** 2 @ weights[held])

    errors = np.sum(list(thread_map(held_errors, range(len(holdouts)), "Trying scales")), axis=0)
    errors[1:] *= _MARGIN
    return scales[int(np.argmin(errors))]


def _summaries(fit: WorkingFit, holdouts: Sequence[Holdout]) -> dict[int, CrossProducts]:
    """Summarise together the rows that every holdout treats alike.

    Bit n of a key is set if holdout n trains on those rows.
    """
    keys = np.zeros(len(fit.weights), dtype=np.int64)
    for number, holdout in enumerate(holdouts):
        keys[holdout.training] += 1 << number
    return {key: fit.summary_of(np.flatnonzero(keys == key)) for key in np.unique(keys).tolist()}


def _ridge_values(
    fit: WorkingFit, summary: CrossProducts, learned: Sequence[Variances]
) -> list[Vector]:
    """Fit each version of the target to the summary, and return its values on all the rows."""
    means = summary.sums(0)[1] / summary.weight
    gram = summary.gram(np.arange(len(means)), np.ones(len(means)))
    values = []
    for version, variances in enumerate(learned):
        level, _, products = summary.centred(version)
        shift = np.maximum(variances.noise / variances.of_terms, gram.least_shift * gram.diagonal())
        coef = solve_once(gram, shift, products)
        values.append(fit.fitted(coef, float(level - coef @ means)))
    return values


def _in_units(
    standardised: Vector, scale: TargetScale, examples: Examples, holdout: Holdout
) -> Vector:
    """Return the held-out rows' predictions, bounded and smeared by the training rows alone."""
    (_, target, weights), (training, held) = examples, holdout
    scaled = to_scale(target, scale)
    mean = np.average(scaled, weights=weights)
    values: Vector = mean + np.average((scaled - mean) ** 2, weights=weights) ** 0.5 * standardised
    if scale != "identity":
        values = from_scale(values.clip(*equation_bounds(scaled[training])), scale)
        values *= (weights * target)[training].sum() / ((weights * values)[training].sum() or 1)
    return values[held]
