"""Partial dependence: the mean prediction if every row had a given value."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.evaluate import Evaluator, place_among
from ridgeway.model.expression import Expression, Gaps, Knots, Polynomial, Products, Slots, Table
from ridgeway.model.grid import Grid
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.polynomial import factor_table
from ridgeway.numerics.target_scale import from_scale

_CELLS = 100_000
_LEAST_ROWS = 200
_TERMS_AT_ONCE = 64


class _Piece(NamedTuple):
    """Adds on_grid[point, k] × on_rows[k, row] over all k, or at k = cells[row] if given."""

    on_grid: Matrix
    on_rows: Matrix
    cells: Indices | None = None


class Dependence:
    """The mean predictions of one expression over some weighted rows, on any grid.

    Only the terms that a grid touches are worked out again, each as a product of something on
    the grid and something on the rows. So the mean change of the equation costs O(points + rows).
    Carried to the target's units by each row's slope, that is exact for a plain sum. What a
    bound, the scale or the floor adds to it takes points × rows, and is worked out on as many
    rows as fit in `cells`.
    """

    def __init__(
        self,
        expression: Expression,
        encoding: Encoding,
        rows: Rows,
        weights: Vector,
        cells: int = _CELLS,
    ) -> None:
        self._expression, self._fill, self._cells = expression, encoding.fill, cells
        self.rows, self._weights = Evaluator(encoding, rows), weights / weights.sum()
        self._sums = self.rows.sum_of_parts(expression)
        self._trend = self.rows.part(expression.trend) if expression.trend else np.zeros(len(rows))
        self._predictions = self._finished(self._sums, self._trend)
        step = 1e-6 * (float(np.abs(self._sums).mean()) or 1.0)
        self._slopes = np.ones(len(rows))
        self._is_plain = (
            expression.target_scale == "identity"
            and expression.floor is None
            and not expression.bounds
        )
        if not self._is_plain:
            self._slopes = self._finished(self._sums + step, self._trend) - self._predictions
            self._slopes /= step
        self._pulls = self._weights * self._slopes
        self._mean = float(self._weights @ self._predictions)
        self._variables: dict[int, Matrix] = {}

    def on(self, grid: Grid) -> Vector:
        """Return the mean prediction at each point of the grid, in the target's units."""
        now = np.zeros(len(self._sums))
        few, shares = self._spread(len(grid))
        means, sums = np.zeros(len(grid)), np.zeros((len(grid), len(few)))
        for on_grid, on_rows, cells in self._pieces(grid, now):
            if cells is None:
                means += on_grid @ (on_rows @ self._pulls)
                sums += on_grid @ on_rows[:, few]
            else:
                means += on_grid @ np.bincount(cells, on_rows * self._pulls, on_grid.shape[1])
                sums += on_grid[:, cells[few]] * on_rows[few]
        means += self._mean - self._pulls @ now
        sums -= now[few]
        trend = self._expression.trend
        trends = self._trend[few]
        if trend and trend.inputs[0] in grid.numbers:
            trends = (trend.coef[0] * self._standardised(trend, 0, grid))[:, None]
            if self._is_plain:
                means += trends[:, 0] - self._weights @ self._trend
        predictions = self._finished(self._sums[few] + sums, trends)
        return means + (predictions - self._predictions[few] - self._slopes[few] * sums) @ shares

    def _spread(self, points: int) -> tuple[Indices, Vector]:
        """Return some rows that stand for all, and the share of the weight that each stands for."""
        wanted = 0 if self._is_plain else max(_LEAST_ROWS, self._cells // points)
        if wanted >= len(self._weights):
            return np.arange(len(self._weights)), self._weights
        order, ends, chances = self._ranking
        few = order[np.searchsorted(ends, (np.arange(wanted) + 0.5) / max(1, wanted))]
        return few, self._weights[few] / chances[few] / max(1, wanted)

    @cached_property
    def _ranking(self) -> tuple[Indices, Vector, Vector]:
        """Rows by their prediction, with chances that favour those that count most in a mean."""
        chances = self._weights + self._pulls / (self._pulls.sum() or 1.0)
        chances /= chances.sum()
        order = np.argsort(self._sums, kind="stable")
        return order, np.cumsum(chances[order]), chances

    def _finished(self, sums: Matrix, trend: Matrix) -> Matrix:
        expression = self._expression
        values = (sums.clip(*expression.bounds) if expression.bounds else sums) + trend
        values = from_scale(values, expression.target_scale, expression.smearing)
        if expression.floor is None:
            return values
        fallen = np.minimum(trend, 0) if expression.floor_follows_trend else 0.0
        return np.asarray(np.maximum(values, expression.floor + fallen))

    def _pieces(self, grid: Grid, now: Vector) -> Iterator[_Piece]:
        """Yield the terms that the grid touches, and add their present values to `now`."""
        touched = [self._readers.get((Knots, index), ()) for index in grid.numbers]
        touched += [self._readers.get((Slots, index), ()) for index in grid.codes]
        for position in sorted(set().union(*touched)):
            match part := self._expression.parts[position]:
                case Table():
                    now += self.rows.part(part)
                    yield from self._table(part, grid)
                case Polynomial():
                    yield from self._polynomial(position, part, grid, now)
                case Products():
                    yield from self._products(position, part, grid, now)
                case Gaps():
                    for index in grid.numbers.keys() & part.inputs:
                        coef = part.coef[part.inputs.index(index)]
                        now += coef * np.isnan(self.rows.rows.numbers[index])
                        yield self._constant(coef * np.isnan(grid.numbers[index]))

    @cached_property
    def _readers(self) -> dict[tuple[type, int], list[int]]:
        """For each input and each category, the positions of the parts that read it."""
        readers: dict[tuple[type, int], list[int]] = {}
        for position, part in enumerate(self._expression.parts):
            keys: list[tuple[type, int]]
            if isinstance(part, Polynomial | Gaps):
                keys = [(Knots, index) for index in part.inputs]
            else:
                tables = part.factors if isinstance(part, Products) else (part,)
                keys = [
                    (type(axis), axis.input if isinstance(axis, Knots) else axis.category)
                    for table in tables
                    for axis in table.axes
                ]
            for key in keys:
                readers.setdefault(key, []).append(position)
        return readers

    def _constant(self, on_grid: Vector) -> _Piece:
        return _Piece(on_grid[:, None], np.ones((1, len(self._sums))))

    def _filled(self, grid: Grid, index: int) -> Vector:
        return np.where(np.isnan(grid.numbers[index]), self._fill[index], grid.numbers[index])

    def _standardised(self, part: Polynomial, own: int, grid: Grid) -> Vector:
        values = self._filled(grid, part.inputs[own])
        if part.limits:
            values = np.maximum(np.minimum(values, part.limits[1][own]), part.limits[0][own])
        return np.asarray((values - part.mean[own]) / part.scale[own])

    def _sections(self, table: Table, grid: Grid) -> Matrix:
        """Return the table at each point, over the axes that the grid leaves: (points, cells)."""
        given = [place for place, axis in enumerate(table.axes) if grid.sets(axis)]
        values = np.moveaxis(table.values, given, range(len(given)))
        values = values.reshape(np.prod(values.shape[: len(given)]), -1)
        places = [
            place_among(axis.knots, self._filled(grid, axis.input))
            if isinstance(axis, Knots)
            else (axis.slots[grid.codes[axis.category]], None)
            for axis in (table.axes[place] for place in given)
        ]
        corners = _corners(places, [table.values.shape[place] for place in given], len(grid))
        return np.asarray(sum(values[cells] * share[:, None] for cells, share in corners))

    def _table(self, table: Table, grid: Grid) -> Iterator[_Piece]:
        sections = self._sections(table, grid)
        left = [place for place, axis in enumerate(table.axes) if not grid.sets(axis)]
        places = [self.rows.place(table.axes[place]) for place in left]
        sizes = [table.values.shape[place] for place in left]
        for cells, share in _corners(places, sizes, len(self._sums)):
            yield _Piece(sections, share, cells)

    def _products(self, position: int, part: Products, grid: Grid, now: Vector) -> Iterator[_Piece]:
        if position not in self._variables:
            self._variables[position] = np.array([self.rows.part(own) for own in part.factors])
        factors = self._variables[position]
        is_set = np.array([grid.sets(factor.axes[0]) for factor in part.factors])
        given = np.hstack([self._sections(part.factors[i], grid) for i in np.flatnonzero(is_set)])
        partners = ((part.coef + part.coef.T)[is_set] * ~is_set) @ factors
        among = part.coef[np.ix_(is_set, is_set)]
        now += (factors[is_set] * (partners + among @ factors[is_set])).sum(axis=0)
        yield _Piece(given, partners)
        yield self._constant((given @ among * given).sum(axis=1))

    def _polynomial(
        self, position: int, part: Polynomial, grid: Grid, now: Vector
    ) -> Iterator[_Piece]:
        if position not in self._variables:
            ones = np.ones((1, len(self._sums)))
            self._variables[position] = np.vstack([self.rows.standardised(part), ones])
        variables = self._variables[position]
        # A model's polynomial reads every input in order, which spares a search among thousands.
        own = [
            index if part.inputs[index : index + 1] == (index,) else part.inputs.index(index)
            for index in grid.numbers
        ]
        if part.degree == 1:
            for index in own:
                now += part.coef[index] * variables[index]
                yield self._constant(part.coef[index] * self._standardised(part, index, grid))
            return
        given = np.ones((len(variables), len(grid)))
        given[own] = [self._standardised(part, index, grid) for index in own]
        factors = factor_table(len(part.inputs), part.degree)
        is_set = np.isin(factors, own)
        touched = np.flatnonzero(is_set.any(axis=1) & (part.coef != 0))
        # Terms with the same powers of the grid's inputs share their function on the grid.
        powers, groups = np.unique(
            np.sort(np.where(is_set, factors, -1)[touched]), axis=0, return_inverse=True
        )
        others = np.sort(np.where(is_set, len(part.inputs), factors))[:, :-1]
        for group, power in enumerate(powers):
            partner, terms = np.zeros(len(now)), touched[groups.ravel() == group]
            for start in range(0, len(terms), _TERMS_AT_ONCE):
                some = terms[start : start + _TERMS_AT_ONCE]
                partner += part.coef[some] @ variables[others[some].T].prod(axis=0)
            now += partner * variables[power].prod(axis=0)
            yield _Piece(given[power].prod(axis=0)[:, None], partner[None])


def _corners(
    places: Sequence[tuple[Indices, Vector | None]], sizes: list[int], count: int
) -> list[tuple[Indices, Vector]]:
    """Return the cells of a flattened table that interpolation blends, each with its share."""
    corners: list[tuple[Indices, Vector]] = [(np.zeros(count, dtype=np.intp), np.ones(count))]
    for (below, share), size in zip(places, sizes, strict=True):
        sides = [(below, 1.0)] if share is None else [(below, 1 - share), (below + 1, share)]
        corners = [(cells * size + at, own * side) for cells, own in corners for at, side in sides]
    return corners
