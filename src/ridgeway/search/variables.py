"""The things that can have a curve or interact: a table's numeric inputs and its categories."""

from dataclasses import replace

import numpy as np

from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.evaluate import Evaluator, place_among
from ridgeway.model.terms.axis import Axis
from ridgeway.numerics.arrays import Indices, Vector

_MOST_FUNCTIONS, _MOST_LEVELS = 48, 32
# An interaction's outer knots lie this share of a knot's spacing inside the range, so that no
# corner of its table rests on a single row.
_EDGE = 0.1


def sums_at_knots(below: Indices, share: Vector, values: Vector, knots: int) -> Vector:
    """Share each row's value between the knots on either side of it, and sum at each knot."""
    above = values * share
    sums = np.bincount(below, values - above, knots) + np.bincount(below + 1, above, knots)
    return np.asarray(sums, dtype=np.float64)


class Variables:
    """Numbers the inputs and then the categories, and makes their axes from some rows.

    Axes learn nothing from the target, so all the searches share them.
    """

    def __init__(
        self, encoding: Encoding, rows: Rows, weights: Vector, signs: dict[str, int] | None = None
    ) -> None:
        """`signs` has 1 for each column whose effect may only rise, and -1 if it may only fall."""
        self.signs = {encoding.inputs.index(name): sign for name, sign in (signs or {}).items()}
        self.encoding, self.inputs = encoding, len(encoding.inputs)
        self.count = self.inputs + len(encoding.categories)
        self._rows, self._shares = Evaluator(encoding, rows), weights / weights.sum()
        self._curve_knots = int(np.clip(0.6 * len(rows) ** 0.5, 8, _MOST_FUNCTIONS))
        self._ranks: dict[int, tuple[Vector, Vector]] = {}
        self._axes: dict[tuple[int, int, float], Axis] = {}

    def is_numeric(self, variable: int) -> bool:
        """Tell whether it is an input, and not a category."""
        return variable < self.inputs

    def name(self, variable: int) -> str:
        """Return its column's name or, for a part of a date, one such as 'sold weekday'."""
        if self.is_numeric(variable):
            return self.encoding.inputs[variable]
        return self.encoding.categories[variable - self.inputs].name

    def of_axis(self, axis: Axis) -> int:
        """Return the variable that an axis reads."""
        return axis.index if axis.is_numeric else self.inputs + axis.index

    def functions(self, variable: int) -> int:
        """Return the most functions that it can give an interaction: 0 if it never varies."""
        if self.is_numeric(variable):
            return int(np.clip(len(self._ranked(variable)[0]) - 1, 0, _MOST_FUNCTIONS))
        levels = len(self.encoding.categories[variable - self.inputs].levels)
        return min(levels if levels > 2 else levels - 1, _MOST_LEVELS)

    def curve_axis(self, variable: int) -> Axis:
        """Return an input's finest axis."""
        return self.axis(variable, self._curve_knots - 1, is_curve=True)

    def axis(self, variable: int, functions: int, *, is_curve: bool = False) -> Axis:
        """Return the variable's axis with this many functions, or as many as its values allow."""
        edge = 0.0 if is_curve else _EDGE
        key = variable, functions, edge
        if key not in self._axes:
            if self.is_numeric(variable):
                knots = self._knots(variable, functions + 1, edge)
                self._axes[key] = self.on_knots(variable, knots)
            else:
                shares = self.encoding.categories[variable - self.inputs].shares
                known = len(self.encoding.categories[variable - self.inputs].levels)
                commonest = np.argsort(-shares[:known].round(12), kind="stable")[:functions]
                self._axes[key] = self.on_levels(variable, tuple(commonest.tolist()))
        return self._axes[key]

    def on_knots(self, variable: int, knots: Vector) -> Axis:
        """Return an input's axis on these knots, centred on the rows."""
        axis = Axis(variable, knots, (), 0, False, np.zeros(len(knots) - 1))
        below, share = place_among(knots, self._rows.filled[variable])
        at_knots = sums_at_knots(below, share, self._shares, len(knots))
        return replace(axis, centre=at_knots @ axis.basis())

    def on_levels(self, variable: int, levels: tuple[int, ...]) -> Axis:
        """Return a category's axis with an indicator for each of these levels."""
        index = variable - self.inputs
        kind = self.encoding.categories[index]
        centre = kind.shares[list(levels)]
        return Axis(index, np.empty(0), levels, len(kind.levels), kind.is_pooled, centre)

    def _knots(self, variable: int, count: int, edge: float) -> Vector:
        values, ranks = self._ranked(variable)
        if len(values) <= count:
            return values
        shares = np.linspace(edge / count, 1 - edge / count, count)
        return np.unique(np.interp(ranks[0] + shares * (ranks[-1] - ranks[0]), ranks, values))

    def _ranked(self, variable: int) -> tuple[Vector, Vector]:
        if variable not in self._ranks:
            column = self._rows.rows.numbers[variable]
            values, ties = np.unique(column[~np.isnan(column)], return_counts=True)
            # Values that differ only in their last bits, as 0.1 + 0.2 and 0.3 do, are one value.
            is_new = np.diff(values, prepend=-np.inf) > 1e-14 * np.abs(values)
            # Ties count by their square root, so that a common value does not take every knot.
            counts = np.bincount(np.cumsum(is_new) - 1, ties) ** 0.5
            self._ranks[variable] = values[is_new], np.cumsum(counts) - counts / 2
        return self._ranks[variable]
