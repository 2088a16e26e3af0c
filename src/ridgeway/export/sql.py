"""A whole model as one SQL expression over the user's columns.

It has no subquery and no helper table, so it fits wherever an expression does.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import isqrt, log

import numpy as np

from ridgeway.export.dialects import Dialect, Standard
from ridgeway.export.sql_columns import Columns, case, literal
from ridgeway.model.evaluate import place_among
from ridgeway.model.expression import Gaps, Knots, Part, Polynomial, Products, Slots, Table
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.polynomial import monomials
from ridgeway.numerics.target_scale import CEILING
from ridgeway.runtime.limits import MAGNITUDE

_TERMS_PER_BRACKET = 50
# A curve with more pieces than this is searched in two steps.
_FEW_PIECES = 10
_ZERO = literal(0)


def to_sql(model: Model, dialect: str | None = None) -> str:
    """Return the expression for one of `dialects.DIALECTS`, or else in standard SQL."""
    return _Renderer(model, Dialect(dialect) if dialect else Standard()).prediction() + "\n"


class _Renderer:
    def __init__(self, model: Model, dialect: Standard) -> None:
        self._expression, self._encoding = model.expression, model.encoding
        self._columns = Columns(model, dialect)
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
        """Return a lookup in a table, whose text grows only in proportion to its cells."""
        if np.ptp(values) == 0:
            return literal(values.flat[0])
        # The axis that is longest to read goes first, since the last is written for every cell.
        first = max(range(len(axes)), key=lambda place: self._rank(axes[place]))
        axis, rest = axes[first], [*axes[:first], *axes[first + 1 :]]
        sections = np.moveaxis(values, first, 0)
        if isinstance(axis, Slots):
            slots = axis.slots.tolist()
            return self._columns.by_level(
                axis.category, slots, lambda slot: self._table(rest, sections[slot])
            )
        if self._encoding.inputs[axis.input] in self._encoding.booleans:
            return self._by_truth(axis, sections, lambda section: self._table(rest, section))
        if not rest:
            return self._curve(axis.input, axis.knots, sections)
        return _sum(
            [
                self._near_knot(axis, knot, self._table(rest, section))
                for knot, section in enumerate(sections)
                if section.any()
            ]
        )

    def _rank(self, axis: Knots | Slots) -> tuple[int, int]:
        if isinstance(axis, Slots):
            return 3, len(axis.slots)
        name = self._encoding.inputs[axis.input]
        kind = 2 if name in self._encoding.booleans else name in self._encoding.dates
        return kind, -len(axis.knots)

    def _by_truth(self, axis: Knots, sections: Matrix, result: Callable[[Matrix], str]) -> str:
        read = self._columns.input(axis.input)
        false, true, gap = (
            result(sections[below] + share * (sections[below + 1] - sections[below]))
            for below, share in zip(
                *place_among(axis.knots, np.array([0, 1, read.fill])), strict=True
            )
        )
        return case([("0", false), ("1", true)], gap, read.value)

    def _near_knot(self, axis: Knots, knot: int, section: str) -> str:
        """Return a knot's section, weighted by the row's nearness. Far rows skip the work."""
        read, knots = self._columns.input(axis.input), axis.knots
        around = slice(max(0, knot - 1), knot + 2)
        nearness = np.eye(len(knots))[knot, around]
        sides = [f"{read.value} > {literal(knots[knot - 1])}"] if knot else []
        sides += [f"{read.value} < {literal(own)}" for own in knots[knot + 1 : knot + 2]]
        at_fill = "1" if np.interp(read.fill, knots[around], nearness) else "0"
        is_near = case([(read.is_gap, at_fill), (" AND ".join(sides), "1")], "0") + " = 1"
        weight = self._curve(axis.input, knots[around], nearness)
        return case([(is_near, f"{weight} * {section}")], _ZERO)

    def _curve(self, index: int, knots: Vector, values: Vector) -> str:
        read = self._columns.input(index)
        starts, heights = list(map(literal, knots)), list(map(literal, values))
        slopes = np.diff(values) / np.diff(knots)
        lines = [
            f"{height} + {literal(slope)} * ({read.value} - {start})" if slope else height
            for height, slope, start in zip(heights, slopes, starts, strict=False)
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


def _on_scale(prediction: float, scale: str, smearing: float) -> float:
    """Return the value of the equation below which predictions are less than this one."""
    if scale == "identity":
        return prediction
    if prediction <= 0:
        return -np.inf
    return log(prediction / smearing) if scale == "log" else float((prediction / smearing) ** 0.5)


def _sum(parts: Sequence[str]) -> str:
    """Add in brackets of a few, because databases limit an expression's depth."""
    size = _TERMS_PER_BRACKET
    if len(parts) > size:
        return _sum([_sum(parts[start : start + size]) for start in range(0, len(parts), size)])
    return "(" + "\n + ".join(parts) + ")" if parts else _ZERO
