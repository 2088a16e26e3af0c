"""The NumPy rendering of an expression."""

import numpy as np

from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.expression import (
    Expression,
    Gaps,
    Knots,
    Part,
    Polynomial,
    Products,
    Slots,
    Table,
)
from ridgeway.numerics.arrays import Indices, Matrix, Vector, cached_rows, strips
from ridgeway.numerics.polynomial import expand
from ridgeway.numerics.target_scale import CEILING, from_scale

_TERMS_AT_ONCE = 2**19
_ROWS_AT_ONCE = 2**15
_FEW_KNOTS = 128


def spans_of(rows: int) -> list[slice]:
    """Return runs of rows that are few enough for their arrays to stay in a processor's cache."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows or 1, _ROWS_AT_ONCE)]


def place_among(knots: Vector, values: Vector) -> tuple[Indices, Vector]:
    """Return the knot below each value, and the value's share of the way to the next knot."""
    inner = knots[1:-1]
    if len(inner) < _FEW_KNOTS and len(values) > 50 * len(inner):
        # Comparing with every knot beats a binary search, whose branches cannot be predicted.
        counts = np.zeros(len(values), dtype=np.uint8)
        for knot in inner:
            counts += (values >= knot).view(np.uint8)
        below = counts.astype(np.intp)
    else:
        below = inner.searchsorted(values, side="right")
    share = np.minimum(np.maximum(values, knots[0]), knots[-1])
    share -= knots.take(below)
    share /= (knots[1:] - knots[:-1]).take(below)
    return below, share


class Evaluator:
    """Gives the values of expressions on some rows, and finds each row's knots only once."""

    def __init__(self, encoding: Encoding, rows: Rows) -> None:
        self.rows = rows
        self.filled = encoding.prepared(rows, 1)
        self._places: dict[tuple[int, bytes], tuple[Indices, Vector]] = {}

    def predictions(self, expression: Expression) -> Vector:
        """Return the predictions, in the target's units."""
        return self.in_target_units(expression, self.equation(expression), expression.smearing)

    def sum_of_parts(self, expression: Expression) -> Vector:
        """Return the intercept plus the parts, before any bound or trend."""
        values = np.full(len(self.rows), expression.intercept)
        for part in expression.parts:
            values += self.part(part)
        return values

    def equation(self, expression: Expression) -> Vector:
        """Return the equation's values, on the fitted scale."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.sum_of_parts(expression)
            if expression.bounds:
                values = values.clip(*expression.bounds)
            if expression.trend:
                values += self.part(expression.trend)
        finite: Vector = np.fmax(np.fmin(values, CEILING), -CEILING)
        return finite

    def in_target_units(self, expression: Expression, values: Vector, smearing: float) -> Vector:
        """Return values on the fitted scale, one for each row, in the target's units."""
        values = from_scale(values, expression.target_scale, smearing)
        if expression.floor is None:
            return values
        if expression.floor_follows_trend and expression.trend:
            fallen = np.minimum(self.part(expression.trend), 0)
            return np.asarray(np.maximum(values, expression.floor + fallen))
        return np.maximum(values, expression.floor)

    def part(self, part: Part) -> Vector:
        """Return what one part adds to each row."""
        match part:
            case Table():
                return self._table(part)
            case Polynomial():
                return self.monomial_sums(part, part.coef)
            case Gaps():
                return np.asarray(part.coef @ np.isnan(self.rows.numbers[list(part.inputs)]))
            case Products():
                factors = np.array([self._table(factor) for factor in part.factors])
                return np.asarray(np.einsum("ij,ij->j", factors, part.coef @ factors))

    def place(self, axis: Knots | Slots) -> tuple[Indices, Vector | None]:
        """Return each row's slot, or the knot below it and its share of the way to the next."""
        if isinstance(axis, Slots):
            return axis.slots[self.rows.codes[axis.category]], None
        key = axis.input, axis.knots.tobytes()
        if key not in self._places:
            self._places[key] = place_among(axis.knots, self.filled[axis.input])
        return self._places[key]

    def standardised(self, part: Polynomial) -> Matrix:
        """Return a polynomial's variables, shape (its inputs, rows)."""
        values = self.filled[list(part.inputs)]
        if part.limits:
            np.minimum(values, part.limits[1][:, None], out=values)
            np.maximum(values, part.limits[0][:, None], out=values)
        values -= part.mean[:, None]
        values /= part.scale[:, None]
        return values

    def monomial_sums(self, part: Polynomial, coef: Matrix) -> Matrix:
        """Return `coef` times a polynomial's monomials: one sum for each row of `coef`."""
        variables = self.standardised(part)
        if part.degree == 1:
            return coef @ variables
        values = np.empty((*coef.shape[:-1], len(self.rows)))
        if part.degree == 2 and coef.ndim == 1:
            # As a quadratic form it needs no products of the inputs.
            square = np.zeros((len(variables), len(variables)))
            square[np.triu_indices(len(variables))] = coef[len(variables) :]
            for rows in cached_rows(len(values), len(variables), least=256):
                slopes = square @ variables[:, rows] + coef[: len(variables), None]
                values[rows] = np.einsum("ij,ij->j", slopes, variables[:, rows])
            return values
        step = max(64, _TERMS_AT_ONCE // max(1, len(part.coef)))
        for rows in strips(len(self.rows), step):
            values[..., rows] = coef @ expand(variables[:, rows], part.degree)
        return values

    def _table(self, table: Table) -> Vector:
        flat = table.values.ravel()
        cell, stride, between = np.zeros(len(self.rows), dtype=np.intp), flat.size, []
        for axis, size in zip(table.axes, table.values.shape, strict=True):
            stride //= size
            below, share = self.place(axis)
            cell += below * stride
            if share is not None:
                between.append((stride, share))

        return _blend(flat, cell, between)


def _blend(values: Vector, cell: Indices, axes: list[tuple[int, Vector]]) -> Vector:
    """Interpolate from each row's cell along these axes, each a stride and the rows' shares."""
    if not axes:
        return values.take(cell)
    stride, share = axes[0]
    low, high = _blend(values, cell, axes[1:]), _blend(values[stride:], cell, axes[1:])
    high -= low
    high *= share
    high += low
    return high
