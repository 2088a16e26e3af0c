"""Weighted means, deviations and quantiles. A weight of 2 counts as the row twice."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import EPSILON, Matrix, Vector, reciprocal
from ridgeway.runtime.records import record


@record
class Moments:
    """For each variable: the weight of its present values, their mean, and their sd (ddof 0)."""

    weight: Vector
    mean: Vector
    deviation: Vector


def measure(values: Matrix, weights: Vector | None = None) -> Moments:
    """Return the moments of each row of `values`, passing over NaN."""
    variables, rows = values.shape
    if rows == 0:
        return Moments(*np.zeros((3, variables)))
    # Shifting by a member keeps a constant exactly constant, and keeps digits far from zero.
    origin = np.nan_to_num(np.fmax.reduce(values, axis=1))
    shifted = values - origin[:, None]
    weights = np.ones(rows) if weights is None else weights
    weight = np.full(variables, weights.sum())
    total = shifted @ weights
    absent = np.isnan(shifted) if np.isnan(total).any() else None
    if absent is not None:
        shifted[absent] = 0.0
        weight, total = ~absent @ weights, shifted @ weights
    offset = total * reciprocal(weight)
    shifted -= offset[:, None]
    if absent is not None:
        shifted[absent] = 0.0
    variance = np.square(shifted, out=shifted) @ weights * reciprocal(weight)
    return _moments(weight, origin + offset, variance)


def pool(parts: Sequence[Moments]) -> Moments:
    """Return the moments of all the parts' rows together."""
    weights = np.array([part.weight for part in parts])
    means = np.array([part.mean for part in parts])
    deviations = np.array([part.deviation for part in parts])
    weight = weights.sum(axis=0)
    shares = weights * reciprocal(weight)
    origin = np.take_along_axis(means, weights.argmax(axis=0)[None], axis=0)[0]
    mean = origin + (shares * (means - origin)).sum(axis=0)
    return _moments(weight, mean, (shares * (deviations**2 + (means - mean) ** 2)).sum(axis=0))


def _moments(weight: Vector, mean: Vector, variance: Vector) -> Moments:
    deviation = np.sqrt(variance)
    # Values that differ only in their last bit, as 0.1 + 0.2 and 0.3 do, are one value.
    deviation[deviation <= 2 * EPSILON * np.abs(mean)] = 0.0
    return Moments(weight, mean, deviation)


def as_counts(weights: Vector) -> Vector:
    """Return weights as counts of rows: as given, or scaled up if they average under 1."""
    return weights / min(1.0, float(weights.mean()))


def quantiles(values: Vector, weights: Vector, levels: Vector) -> Vector:
    """Return what `numpy.quantile` gives for the values repeated by their weights."""
    order = np.argsort(values)
    ends = np.cumsum(as_counts(weights)[order])
    position = levels * (ends[-1] - 1)
    below = np.floor(position)
    ranks = np.searchsorted(ends, [below, below + 1], side="right").clip(max=len(values) - 1)
    lower, upper = values[order[ranks]]
    between: Vector = lower + (position - below) * (upper - lower)
    return between
