"""Summaries: all that least squares needs to know about a set of rows."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, reciprocal
from ridgeway.numerics.moments import Moments, measure, pool
from ridgeway.numerics.polynomial import expand, fill_products, shift_terms, term_count
from ridgeway.numerics.priors import Steering
from ridgeway.numerics.summaries.factor import compress
from ridgeway.runtime.records import record


@record
class Basis:
    """What a summary is of.

    Its variables are: the numeric inputs, the same inputs unclipped (if carried), the indicators,
    the target. Its terms are: 1, the products of the first inputs, the remaining variables.
    """

    inputs: int
    degree: int
    indicators: int = 0
    carries_unclipped: bool = False
    # As in `Steering`, for the terms of a model of the full degree. Empty if none was asked for.
    factors: tuple[float, ...] = ()
    signs: tuple[float, ...] = ()
    # An input that has only its straight term, since its powers would explode past its range.
    time: int | None = None

    @property
    def products(self) -> int:
        """The number of the polynomial's terms."""
        return term_count(self.inputs, self.degree)

    @property
    def standardised(self) -> int:
        """How many leading variables are scaled. The others are only centred."""
        return self.inputs * (2 if self.carries_unclipped else 1)

    @property
    def size(self) -> int:
        """The number of variables, with the constant and the target."""
        return 1 + self.products + self.standardised - self.inputs + self.indicators + 1

    def input_variables(self, degree: int) -> slice:
        """Return the variables that a model of this degree takes as its numeric inputs."""
        start = self.inputs if degree == 1 and self.carries_unclipped else 0
        return slice(start, start + self.inputs)

    def steering(self, degree: int) -> Steering:
        """Return the penalty factors and sign limits of the terms of a model of this degree."""
        size = self.products + self.indicators
        terms = np.r_[: term_count(self.inputs, degree), self.products : size]
        factors = np.array(self.factors) if self.factors else np.ones(size)
        return Steering(
            factors[terms], (np.array(self.signs) if self.signs else 0 * factors)[terms]
        )

    def model_terms(self, degree: int) -> Indices:
        """Return the rows of a factor that hold the terms of a model of this degree."""
        start = 1 + (self.products if degree == 1 and self.carries_unclipped else 0)
        numeric = np.arange(start, start + term_count(self.inputs, degree))
        return np.concatenate([numeric, np.arange(self.size - 1 - self.indicators, self.size - 1)])


@record
class Summary:
    """Rows, reduced to a factor (terms, at most as many columns) with their cross-products.

    The terms are of the variables standardised by these rows' own moments, so one fold's
    extreme value costs the other folds no digits.
    """

    basis: Basis
    moments: Moments
    factor: Matrix

    @property
    def weight(self) -> float:
        """The rows' total weight."""
        return float(self.moments.weight[-1])


def summarise(variables: Matrix, basis: Basis, weights: Vector | None = None) -> Summary:
    """Return the summary of `variables`, shape (variables, rows)."""
    moments = measure(variables, weights)
    centred = variables - moments.mean[:, None]
    centred *= (reciprocal(_scale(basis, moments)) * (moments.deviation > 0))[:, None]
    block = np.empty((basis.size, variables.shape[1]))
    block[0] = 1.0
    block[1 : 1 + basis.inputs] = centred[: basis.inputs]
    fill_products(block[1:], basis.inputs, basis.degree)
    block[1 + basis.products :] = centred[basis.inputs :]
    if weights is not None:
        block *= np.sqrt(weights)
    return Summary(basis, moments, compress(block))


def merge(parts: Sequence[Summary]) -> Summary:
    """Return the summary of all the parts' rows."""
    if len(parts) == 1:
        return parts[0]
    moments = pool([part.moments for part in parts])
    ends = np.cumsum([part.factor.shape[1] for part in parts])
    stacked = np.empty((parts[0].basis.size, ends[-1]))
    for part, columns in zip(parts, np.split(stacked, ends[:-1], axis=1), strict=True):
        columns[:] = restandardise(part, moments)
    return Summary(parts[0].basis, moments, compress(stacked))


def restandardise(summary: Summary, moments: Moments) -> Matrix:
    """Return the factor that `summary` would have, had its rows been standardised by `moments`."""
    basis, (slope, offset) = summary.basis, change_of_scale(summary, moments)
    inputs, rest = slice(basis.inputs), slice(basis.inputs, None)
    slopes = np.concatenate([[1.0], expand(slope[inputs, None], basis.degree)[:, 0], slope[rest]])
    factor: Matrix = summary.factor * slopes[:, None]
    shift_terms(factor[: 1 + basis.products], offset[inputs], basis.degree)
    factor[1 + basis.products :] += offset[rest, None] * factor[0]
    return factor


def change_of_scale(summary: Summary, moments: Moments) -> tuple[Vector, Vector]:
    """Return the slope and offset that restandardise each of a summary's variables."""
    inverse = reciprocal(_scale(summary.basis, moments))
    slope = _scale(summary.basis, summary.moments) * inverse
    return slope, (summary.moments.mean - moments.mean) * inverse


def _scale(basis: Basis, moments: Moments) -> Vector:
    scale = moments.deviation.copy()
    scale[basis.standardised :] = 1.0
    return scale
