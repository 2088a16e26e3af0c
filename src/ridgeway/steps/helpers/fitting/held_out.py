"""What the folds' fits predict for the rows that were held out from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.target_scale import TargetScale, from_scale, to_scale
from ridgeway.numerics.uncertainty.intervals import smearing_terms
from ridgeway.numerics.validation.selection import Score, finite_errors
from ridgeway.steps.helpers.sample import Sample


class FoldFit(NamedTuple):
    """One split's fit, and how it does on the folds that it did not see."""

    fit: Fit
    # (held-out folds, 2): the model's squared errors and the mean's, on the fitted scale.
    errors: Matrix
    repeat: int
    # The sample's rows in those folds, and the equation's values there.
    positions: Indices
    values: Vector
    # The mean of the training rows' target, in its own units.
    mean: float
    # The smearing factor that those rows give, where it must not come from later ones.
    smearing: float | None


class HeldOut(NamedTuple):
    """The sample's rows that were ever held out. The matrices are (repeats, rows)."""

    positions: Indices
    rows: Rows
    actual: Vector
    weights: Vector
    # An outlier is predicted, since new rows will have some, but it is not scored.
    is_usual: Mask
    folds: Indices
    # The equation's values on the fitted scale, and the mean's in the target's units.
    values: Matrix
    means: Matrix


def held_out(sample: Sample, fits: Sequence[FoldFit]) -> HeldOut:
    """Gather the splits' predictions."""
    values, means = np.full((2, fits[-1].repeat + 1, len(sample.target)), np.nan)
    for fit in fits:
        values[fit.repeat, fit.positions], means[fit.repeat, fit.positions] = fit.values, fit.mean
    held = np.flatnonzero(~np.isnan(values[0]))
    return HeldOut(
        held,
        sample.rows.take(held),
        sample.target[held],
        sample.weights[held],
        ~sample.is_outlier[held],
        sample.folds[: len(values), held].astype(np.intp),
        values[:, held],
        means[:, held],
    )


def back_in_units(
    held: HeldOut, fits: Sequence[FoldFit], scale: TargetScale, *, by_duan: bool
) -> tuple[Matrix, float]:
    """Return the held-out predictions in the target's units, and the smearing factor.

    The factor is Duan's, or else what makes the predictions add up to the targets. No fold's
    own rows go into the factor that they are predicted with.
    """
    plain = from_scale(held.values, scale)
    if scale == "identity":
        return plain, 1.0
    weights = held.weights * held.is_usual
    above, below = np.broadcast_to(weights * held.actual, plain.shape), weights * plain
    if by_duan:
        residuals = to_scale(held.actual, scale) - held.values
        above = weights * smearing_terms(residuals, weights)
        below = np.broadcast_to(weights, plain.shape)
    factors = np.ones(plain.shape)
    for repeat, folds in enumerate(held.folds):
        # The sums over all the other folds.
        top, bottom = (
            np.sum(side) - np.bincount(folds, side) for side in (above[repeat], below[repeat])
        )
        by_fold = np.divide(top, bottom, out=np.ones(len(top)), where=(top > 0) & (bottom > 0))
        factors[repeat] = by_fold[folds]
    for fit in fits:
        if fit.smearing is not None:
            factors[fit.repeat, np.searchsorted(held.positions, fit.positions)] = fit.smearing
    return plain * factors, ratio_of_sums(above, below)


def ratio_of_sums(above: Matrix, below: Matrix) -> float:
    """Return the ratio, or 1 if there is none to speak of."""
    top, bottom = float(above.sum()), float(below.sum())
    return top / bottom if top > 0 and bottom > 0 else 1.0


def score_of(held: HeldOut, predicted: Matrix) -> Score:
    """Return the score of predictions in the target's units."""
    weights, count = held.weights * held.is_usual, int(held.folds.max()) + 1
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.where(held.is_usual, weights * (held.actual - predicted) ** 2, 0)
    errors = np.array(
        [np.bincount(*own, count) for own in zip(held.folds, squares, strict=True)], float
    )
    totals = np.array([np.bincount(folds, weights, count) for folds in held.folds], float)
    mean = np.average(held.actual, weights=weights)
    variance = float(np.average((held.actual - mean) ** 2, weights=weights))
    has_rows = (totals > 0).all(axis=0)
    return Score(finite_errors(errors[:, has_rows]), totals[:, has_rows], variance or 1.0)
