"""Each column's part of a prediction."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression, Gaps, Knots, Polynomial, Products, Slots, Table
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.polynomial import factor_table
from ridgeway.numerics.target_scale import CEILING, from_scale

# A change smaller than this share of its start is mostly rounding, and gives no slope.
_LEAST_STEP = 1e-8


class Explanation(NamedTuple):
    """A baseline and parts, shape (columns, rows), that sum to each row's prediction."""

    baseline: float
    parts: Matrix


def column_of(axis: Knots | Slots, encoding: Encoding) -> str:
    """Return the table's column that an axis reads."""
    if isinstance(axis, Knots):
        return encoding.inputs[axis.input]
    return encoding.categories[axis.category].column


def equation_parts(expression: Expression, encoding: Encoding, rows: Evaluator) -> Matrix:
    """Return what each of `encoding.columns` adds to the equation, before bounds and trend.

    The shape is (columns, rows). A term of several columns is shared equally among them.
    """
    # The inputs come first among the columns, so an input's position is its column's.
    place = {name: index for index, name in enumerate(encoding.columns)}
    parts = np.zeros((len(place), len(rows.rows)))
    with np.errstate(over="ignore", invalid="ignore"):
        for part in expression.parts:
            match part:
                case Table():
                    owners = list({place[column_of(axis, encoding)] for axis in part.axes})
                    parts[owners] += rows.part(part) / len(owners)
                case Gaps():
                    owners = list(part.inputs)
                    parts[owners] += part.coef[:, None] * np.isnan(rows.rows.numbers[owners])
                case Polynomial():
                    parts[list(part.inputs)] += _shared_monomials(part, rows)
                case Products():
                    factors = np.array([rows.part(factor) for factor in part.factors])
                    halves = factors * ((part.coef + part.coef.T) / 2 @ factors)
                    for factor, half in zip(part.factors, halves, strict=True):
                        parts[place[column_of(factor.axes[0], encoding)]] += half
    return parts


def explanation(
    expression: Expression, parts: Matrix, mean_parts: Vector, rows: Evaluator
) -> Explanation:
    """Return `equation_parts`, which it overwrites, as departures from their means.

    They are in the target's units: a bound, the scale and the floor each stretch or shrink all
    of a row's parts in proportion.
    """
    parts -= mean_parts[:, None]
    is_wild = ~(np.abs(parts) < CEILING)
    parts[is_wild] = 0
    start = expression.intercept + float(mean_parts.sum())
    if bounds := expression.bounds:
        _carry_through(lambda values: values.clip(*bounds), start, parts)
        start = float(np.clip(start, *bounds))
    if expression.trend:
        parts[expression.trend.inputs[0]] += rows.part(expression.trend)
    in_units = partial(rows.in_target_units, expression, smearing=expression.smearing)
    _carry_through(in_units, start, parts)
    baseline = float(from_scale(np.array(start), expression.target_scale, expression.smearing))
    if expression.floor is not None:
        baseline = max(baseline, expression.floor)
        if expression.trend:  # A floor that follows the trend moves even the baseline.
            parts[expression.trend.inputs[0]] += in_units(np.full(len(rows.rows), start)) - baseline
    if (wild := is_wild.any(axis=0)).any():
        # Parts that overflow cannot be compared, so they share what the others leave.
        rest = rows.predictions(expression) - baseline - parts.sum(axis=0)
        parts[:, wild] += is_wild[:, wild] * (rest[wild] / is_wild[:, wild].sum(axis=0))
    parts += 0.0
    return Explanation(baseline, parts)


def _carry_through(function: Callable[[Vector], Vector], start: float, parts: Matrix) -> None:
    """Scale each row's parts, so that they sum to function(start + parts) - function(start)."""
    least = _LEAST_STEP * (abs(start) or 1 / CEILING)
    step = parts.sum(axis=0)
    step = np.where(np.abs(step) < least, np.copysign(least, step), step)
    before, after = function(np.full(len(step), start)), function(start + step)
    parts *= np.where((before == start) & (after == start + step), 1.0, (after - before) / step)


def _shared_monomials(part: Polynomial, rows: Evaluator) -> Matrix:
    if part.degree == 1:
        return part.coef[:, None] * rows.standardised(part)
    inputs = len(part.inputs)
    reads = np.zeros((inputs + 1, len(part.coef)))
    reads[factor_table(inputs, part.degree).T, np.arange(len(part.coef))] = 1
    return rows.monomial_sums(part, reads[:-1] * part.coef / reads[:-1].sum(axis=0))
