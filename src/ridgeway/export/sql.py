"""A whole model as one SQL expression over the user's columns.

It has no subquery and no helper table, so it fits wherever an expression does.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import isqrt, log

import numpy as np

from ridgeway.export.dialects import Dialect, Standard
from ridgeway.export.duckdb_tables import interpolated
from ridgeway.export.sql_columns import Columns, case, literal
from ridgeway.model.expression import Gaps, Knots, Part, Polynomial, Products, Slots, Table
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.polynomial import monomials
from ridgeway.numerics.target_scale import CEILING
from ridgeway.runtime.limits import MAGNITUDE

_TERMS_PER_BRACKET = 50
# A curve with more pieces than this is searched in two steps.
_FEW_PIECES = 10
# Past this many characters, a value is worth not writing out again.
_LONG = 1_000
_ZERO = literal(0)


def to_sql(model: Model, dialect: str | None = None) -> str:
    """Return the expression for one of `dialects.DIALECTS`, or else in standard SQL."""
    return _Renderer(model, Dialect(dialect) if dialect else Standard()).prediction() + "\n"


class _Renderer:
    def __init__(self, model: Model, dialect: Standard) -> None:
        self._expression, self._encoding = model.expression, model.encoding
        self._columns, self._has_lambdas = Columns(model, dialect), dialect.name == "duckdb"
        # The names for the greater and the lesser of two. Standard SQL has none, but its dates
        # already tie it to SQLite.
        self._extremes: tuple[str, str] | None = ("GREATEST", "LEAST") if dialect.name else None
        if dialect.name == "sqlite" or (not dialect.name and model.encoding.dates):
            self._extremes = ("MAX", "MIN")

    def prediction(self) -> str:
        expression = self._expression
        scale, smearing, floor = expression.target_scale, expression.smearing, expression.floor
        terms = [term for part in expression.parts for term in self._terms(part)]
        value = _sum([literal(expression.intercept), *terms])
        # Where the equation is held on its way back to the target's units.
        least, most = {"identity": -np.inf, "sqrt": 0.0, "log": -np.inf}[scale], np.inf
        if scale == "log" and self._extremes and (expression.trend or not expression.bounds):
            least, most = -700, log(CEILING / smearing)  # Past these, EXP is an error.
        low, high = expression.bounds or (-np.inf, np.inf)
        trend = _sum(self._terms(expression.trend)) if expression.trend else _ZERO
        if floor is not None and floor <= 0 and scale != "identity":
            floor = None  # A square or an exp is never below it.
        if floor is not None and (trend == _ZERO or not expression.floor_follows_trend):
            least, floor = max(least, _on_scale(floor, scale, smearing)), None
        if trend == _ZERO:
            value = self._held(value, *np.clip([low, high], least, most))
        else:
            value = self._held(f"({self._held(value, low, high)}\n + {trend})", least, most)
        if scale != "identity":
            back = f"EXP({value})" if scale == "log" else f"POWER({value}, 2)"
            value = f"({literal(smearing)} * {back})"
        if floor is not None:
            value = self._at_least(value, f"{literal(floor)} + {self._held(trend, -np.inf, 0)}")
        return value

    def _at_least(self, value: str, least: str) -> str:
        if self._extremes:
            return f"{self._extremes[0]}({value}, {least})"
        return case([(f"{value} < {least}", least)], value)

    def _held(self, value: str, low: float, high: float) -> str:
        """Return the value clipped. Limits past any input's size are none."""
        limits = [
            (side, literal(own)) for side, own in enumerate((low, high)) if abs(own) < MAGNITUDE
        ]
        if not self._extremes and len(value) > _LONG and len(limits) == 2 and low < high:
            # This writes the value twice, where comparing it with each limit would take three.
            beyond = f"SIGN(FLOOR(({value} - {literal(low)}) / {literal(high - low)}))"
            return case([("-1", literal(low)), ("1", literal(high))], value, beyond)
        if not self._extremes:
            return case([(f"{value} {'<>'[side]} {own}", own) for side, own in limits], value)
        for side, own in limits:
            value = f"{self._extremes[side]}({value}, {own})"
        return value

    def _terms(self, part: Part) -> list[str]:
        match part:
            case Table():
                return [self._table(part.axes, part.values)]
            case Polynomial():
                return self._polynomial(part)
            case Gaps():
                pairs = zip(part.inputs, part.coef, strict=True)
                gaps = [(self._columns.input(own).is_gap, literal(by)) for own, by in pairs if by]
                return [case([gap], _ZERO) for gap in gaps]
            case Products():
                return self._products(part)

    def _products(self, part: Products) -> list[str]:
        def factor(index: int, times: float) -> str:
            return self._table(part.factors[index].axes, times * part.factors[index].values)

        return [
            f"{factor(index, 1)} * {_sum([factor(int(i), row[i]) for i in np.flatnonzero(row)])}"
            for index, row in enumerate(part.coef)
            if row.any()
        ]

    def _polynomial(self, part: Polynomial) -> list[str]:
        variables: dict[int, str] = {}

        def variable(own: int) -> str:
            if own not in variables:
                variables[own] = self._standardised(part, own)
            return variables[own]

        pairs = zip(monomials(len(part.inputs), part.degree), part.coef.tolist(), strict=True)
        terms = []
        # Monomials that differ only in their last factor are multiplied by the others once.
        for shared, group in groupby(
            (pair for pair in pairs if pair[1]), lambda pair: pair[0][:-1]
        ):
            lasts = [f"{literal(coef)} * {variable(term[-1])}" for term, coef in group]
            terms += [" * ".join([*map(variable, shared), _sum(lasts)])] if shared else lasts
        return terms

    def _standardised(self, part: Polynomial, own: int) -> str:
        read, mean, scale = self._columns.input(part.inputs[own]), part.mean[own], part.scale[own]
        low, high = (side[own] for side in part.limits) if part.limits else (-np.inf, np.inf)
        value = f"({self._held(read.value, low, high)} - {literal(mean)}) / {literal(scale)}"
        return case(
            [(read.is_gap, literal((min(max(read.fill, low), high) - mean) / scale))], value
        )

    def _table(self, axes: Sequence[Knots | Slots], values: Matrix) -> str:
        """Return a table as a sum of products of lookups, each along one axis.

        Interpolation is linear in the table's values, so a singular value decomposition gives
        the same function. It is shorter than a CASE over every cell, as a table has low rank.
        """
        if np.ptp(values) == 0:
            return literal(values.flat[0])
        if len(axes) == 1:
            return self._lookup(axes[0], values)
        if self._has_lambdas:  # That is half as long, and twice as quick.
            steps = (np.arange(float(size)) for size in values.shape)
            return interpolated(axes, values, list(map(self._lookup, axes, steps)))
        sides = [np.moveaxis(values, place, 0) for place in range(len(axes))]
        factors = [_factorised(side.reshape(len(side), -1)) for side in sides]
        first = min(range(len(axes)), key=lambda place: len(factors[place]))
        rest, shape = [*axes[:first], *axes[first + 1 :]], sides[first].shape[1:]
        return _sum(
            [
                f"{self._lookup(axes[first], own)} * {self._table(rest, others.reshape(shape))}"
                for own, others in factors[first]
            ]
        )

    def _lookup(self, axis: Knots | Slots, values: Vector) -> str:
        if isinstance(axis, Slots):
            return self._columns.by_level(axis.category, list(map(literal, values[axis.slots])))
        read = self._columns.input(axis.input)
        if self._encoding.inputs[axis.input] in self._encoding.booleans:
            false, true, gap = map(literal, np.interp([0, 1, read.fill], axis.knots, values))
            return case([("0", false), ("1", true)], gap, read.value)
        return self._curve(axis.input, axis.knots, values)

    def _curve(self, index: int, knots: Vector, values: Vector) -> str:
        read = self._columns.input(index)
        starts, heights = list(map(literal, knots)), list(map(literal, values))
        lines = [
            _line(read.value, *ends, *own)
            for ends, own in zip(pairwise(knots.tolist()), pairwise(values.tolist()), strict=True)
        ]
        pieces = [
            (f"{read.value} < {end}", line)
            for end, line in zip(starts, [heights[0], *lines], strict=True)
        ]
        if len(pieces) > _FEW_PIECES:
            size = isqrt(len(pieces))
            runs = [pieces[start : start + size] for start in range(0, len(pieces), size)]
            pieces = [(run[-1][0], case(run[:-1], run[-1][1])) for run in runs]
        pieces.insert(0, (read.is_gap, literal(np.interp(read.fill, knots, values))))
        if self._encoding.inputs[index] in self._encoding.dates:
            # A date which SQLite cannot read must give NULL, and not the curve's last value.
            return case([*pieces, (f"{read.value} >= {starts[-1]}", heights[-1])], None)
        return case(pieces, heights[-1])


def _factorised(matrix: Matrix) -> list[tuple[Vector, Vector]]:
    """Return the fewest (column, row) pairs whose products sum to the matrix, to rounding."""
    left, sizes, right = np.linalg.svd(matrix, full_matrices=False)
    kept = np.flatnonzero(sizes > 1e-14 * sizes[0])
    return [(left[:, own], sizes[own] * right[own]) for own in kept]


def _line(value: str, start: float, end: float, low: float, high: float) -> str:
    """Return the straight line from (start, low) to (end, high)."""
    slope = (high - low) / (end - start)
    if abs(start) < 100 * (end - start):  # So near to 0, the shorter form loses next to no digits.
        return f"{literal(low - slope * start)} + {literal(slope)} * {value}"
    return f"{literal(low)} + {literal(slope)} * ({value} - {literal(start)})"


def _on_scale(prediction: float, scale: str, smearing: float) -> float:
    """Return the value of the equation below which predictions are less than this one."""
    if scale == "identity":
        return prediction
    return log(prediction / smearing) if scale == "log" else float((prediction / smearing) ** 0.5)


def _sum(parts: Sequence[str]) -> str:
    """Add in brackets of a few, because databases limit an expression's depth."""
    size = _TERMS_PER_BRACKET
    if len(parts) > size:
        return _sum([_sum(parts[start : start + size]) for start in range(0, len(parts), size)])
    return "(" + "\n + ".join(parts) + ")" if parts else _ZERO
