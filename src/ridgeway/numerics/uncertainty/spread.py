"""How large a row's error tends to be: a small additive model of √|held-out residual|."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector, reciprocal
from ridgeway.numerics.moments import quantiles
from ridgeway.runtime.records import record

# Where a variable is cut into bins. They narrow towards the ends, where errors change fastest.
_CUTS = np.array([0.02, 0.07, 0.17, 0.32, 0.5, 0.68, 0.83, 0.93, 0.98])
_ROWS_FOR_CUTS = 2_000
_MOST_NUMBERS, _MOST_GROUPS = 10, 6
_PASSES = 3
# No row's √|error| is expected below this share of the average.
_LEAST_SHARE = 0.3
_ROWS_A_PART, _MOST_PARTS, _MOST_FACTOR = 400, 5, 2


@record
class SpreadCurve:
    """A function of one numeric variable: straight between the knots, and flat past them."""

    variable: int
    knots: Vector
    values: Vector

    def at(self, numbers: Sequence[Vector]) -> Vector:
        """Return its value on each row."""
        return np.asarray(np.interp(numbers[self.variable], self.knots, self.values))


@record
class SpreadLevels:
    """What each level of one grouping adds. The last value, 0, is for a level never seen."""

    variable: int
    values: Vector


@record
class Spread:
    """A row's spread is max(intercept + its curves + its levels, least)² × its factor."""

    intercept: float
    least: float
    curves: tuple[SpreadCurve, ...]
    levels: tuple[SpreadLevels, ...]
    # By the prediction. See `evened`.
    factor: SpreadCurve | None = None

    def at(self, numbers: Sequence[Vector], groups: Sequence[Indices]) -> Vector:
        """Return each row's spread, given the same variables as `fit_spread`."""
        roots = np.full(len(numbers[0]), self.intercept)
        for curve in self.curves:
            roots += curve.at(numbers)
        for levels in self.levels:
            roots += levels.values[np.minimum(groups[levels.variable], len(levels.values) - 1)]
        spreads: Vector = np.maximum(roots, self.least) ** 2
        return spreads * self.factor.at(numbers) if self.factor else spreads


class _Binned(NamedTuple):
    variable: int
    # Each row's bin, counted on from `size` in the second half, so that one sum serves both.
    bins: Indices
    # The weight in each bin, shape (2, size).
    weights: Matrix
    # The mean of each bin that has rows. None for a grouping.
    knots: Vector | None


def fit_spread(
    numbers: Sequence[Vector],
    groups: Sequence[Indices],
    residuals: Vector,
    weights: Vector,
    is_second_half: Mask,
) -> tuple[Spread, Vector]:
    """Return the spread model, and each row's spread by a model that did not see its half.

    `numbers[0]` is the prediction. `groups` hold codes from 0, or -1 for none; `weights` count
    rows. Each half backfits bin means of √|residual|, shrunk by empirical Bayes so that a variable
    that says nothing drops out. The model is the mean of the two. Cost: O(rows × variables).
    """
    roots, half = np.sqrt(np.abs(residuals)), is_second_half.astype(np.intp)
    means = np.bincount(half, weights * roots, 2) / np.bincount(half, weights, 2)
    left = roots - means[half]
    variables = [
        *(_cut(index, numbers[index], half, weights) for index in _likeliest(numbers, left)),
        *_likeliest_groups(groups, half, weights, left),
    ]
    tables = [np.zeros(own.weights.shape) for own in variables]
    for _ in range(_PASSES):
        noise = float(np.average(left**2, weights=weights))
        for own, table in zip(variables, tables, strict=True):
            sums = _sums(own.bins, weights * left, len(table[0]))
            step = _shrunk_means(sums + table * own.weights, own.weights, noise) - table
            table += step
            left -= step.take(own.bins)

    def model(shares: Vector) -> Spread:
        curves, levels = [], []
        for own, table in zip(variables, tables, strict=True):
            if not (values := shares @ table).any():
                continue
            if own.knots is None:
                levels.append(SpreadLevels(own.variable, values))
            else:
                curves.append(SpreadCurve(own.variable, own.knots, values[own.weights.any(axis=0)]))
        mean = float(shares @ means)
        return Spread(mean, _LEAST_SHARE * float(means.mean()), tuple(curves), tuple(levels))

    first, second = (model(shares).at(numbers, groups) for shares in np.eye(2))
    return model(np.full(2, 0.5)), np.where(is_second_half, first, second)


def evened(predictions: Vector, ratios: Vector, weights: Vector, level: float) -> SpreadCurve:
    """Return the factor that gives |ratios| the same quantile in each part of the predictions.

    The spread follows the typical error, and the tails need not keep step with it.
    """
    count = int(np.clip(len(ratios) // _ROWS_A_PART, 1, _MOST_PARTS))
    parts, sizes = np.array_split(np.argsort(predictions, kind="stable"), count), np.abs(ratios)
    ends = np.array([quantiles(sizes[own], weights[own], np.array([level]))[0] for own in parts])
    knots = np.array([predictions[own[len(own) // 2]] for own in parts])
    factors = ends / ends.mean() if ends.any() else np.ones(count)
    return SpreadCurve(0, knots, factors.clip(1 / _MOST_FACTOR, _MOST_FACTOR))


def _likeliest(numbers: Sequence[Vector], left: Vector) -> list[int]:
    """Return the prediction, and the inputs whose value or distance from the mean says most."""
    if len(numbers) <= _MOST_NUMBERS:
        return list(range(len(numbers)))
    step = 1 + len(left) // _ROWS_FOR_CUTS
    values, strength = np.array([own[::step] for own in numbers]), np.zeros(len(numbers))
    for _ in range(2):
        values -= values.mean(axis=1, keepdims=True)
        values *= reciprocal(np.abs(values).max(axis=1))[:, None]
        strength += (values @ left[::step]) ** 2 * reciprocal((values**2).sum(axis=1))
        values = np.abs(values)
    return [0, *(1 + np.argsort(-strength[1:], kind="stable")[: _MOST_NUMBERS - 1]).tolist()]


def _cut(variable: int, values: Vector, half: Indices, weights: Vector) -> _Binned:
    ordered = np.sort(values[:: 1 + len(values) // _ROWS_FOR_CUTS])
    # A value that fills a cut, as zeros may, gets a bin to itself.
    cuts, repeats = np.unique(ordered[(_CUTS * len(ordered)).astype(int)], return_counts=True)
    cuts = np.append(cuts, np.nextafter(cuts[repeats > 1], -np.inf))
    bins = (values > cuts[:, None]).sum(axis=0, dtype=np.uint8).astype(np.intp)
    own = _binned(variable, bins, len(cuts) + 1, half, weights)
    totals = own.weights.sum(axis=0)
    knots = np.bincount(bins, weights * values, len(totals))[totals > 0] / totals[totals > 0]
    return own._replace(knots=np.maximum.accumulate(knots))


def _binned(variable: int, bins: Indices, size: int, half: Indices, weights: Vector) -> _Binned:
    both = bins + size * half
    return _Binned(variable, both, _sums(both, weights, size), None)


def _sums(bins: Indices, values: Vector, size: int) -> Matrix:
    return np.asarray(np.bincount(bins, values, 2 * size), dtype=np.float64).reshape(2, size)


def _likeliest_groups(
    groups: Sequence[Indices], half: Indices, weights: Vector, left: Vector
) -> list[_Binned]:
    """Return the groupings whose levels differ most in their errors."""
    noise, weighted, found = float(np.average(left**2, weights=weights)), weights * left, []
    for variable, codes in enumerate(groups):
        # One bin past the last level stays empty, for the levels that these rows lack.
        size = int(codes.max()) + 2
        own = _binned(variable, codes % size, size, half, weights)
        sums = _sums(own.bins, weighted, size)
        found.append((float((sums * _shrunk_means(sums, own.weights, noise)).sum()), own))
    return [own for _, own in sorted(found, key=lambda pair: -pair[0])[:_MOST_GROUPS]]


def _shrunk_means(sums: Matrix, weights: Matrix, noise: float) -> Matrix:
    """Return each bin's posterior mean, with the variance between bins found by moments."""
    explained = (sums**2 * reciprocal(weights)).sum(axis=1)
    # Half as much again as chance would explain, which leaves most idle variables at exactly 0.
    excess = np.maximum(explained - 1.5 * noise * (weights > 0).sum(axis=1), 0)
    between = (excess / weights.sum(axis=1))[:, None]
    return np.asarray(sums * between * reciprocal(weights * between + noise))
