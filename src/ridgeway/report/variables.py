"""What a chart can vary: a numeric input or a category, with its values in the training rows."""

from functools import cached_property

import numpy as np

from ridgeway.model.encoding import CALENDAR, Encoding, Rows
from ridgeway.model.grid import Grid
from ridgeway.numerics.arrays import Mask, Vector
from ridgeway.numerics.moments import quantiles
from ridgeway.report.axes import ACROSS, Axis, DateAxis, NamedAxis
from ridgeway.report.wording import date_text, value_text

_FEW_VALUES = 32
_STEPS = 25
# A chart leaves out this share at each end, if the ends would take most of its width.
_TAIL = 0.01


class Variable:
    """One input or one category. A category's values are the codes of its levels."""

    def __init__(
        self, encoding: Encoding, index: int, has_levels: bool, rows: Rows, weights: Vector
    ) -> None:
        self.index, self.category = index, encoding.categories[index] if has_levels else None
        self.column = self.category.column if self.category else encoding.inputs[index]
        self.name = self.category.name if self.category else self.column
        self.is_date = not has_levels and self.column in encoding.dates
        self._is_boolean = self.column in encoding.booleans
        self._unit = "" if has_levels else encoding.units.get(self.column, "")
        # 5% is read as 0.05, and shown as it was written.
        self._factor = 100 if self._unit == "%" else 1
        self.values, self.weights = self.of(rows), weights / weights.sum()
        self.is_present: Mask = ~np.isnan(self.values)

    def of(self, rows: Rows) -> Vector:
        """Return its value on each of these rows: NaN for a gap, or for a level of no name."""
        if not self.category:
            return np.asarray(rows.numbers[self.index])
        codes = rows.codes[self.index]
        return np.where((codes >= 0) & (codes < len(self.category.levels)), codes, np.nan)

    @cached_property
    def distinct(self) -> tuple[Vector, Vector]:
        """Its values in rising order, and each one's share of the rows."""
        values, places = np.unique(self.values[self.is_present], return_inverse=True)
        return values, np.asarray(np.bincount(places, self.weights[self.is_present]), np.float64)

    @property
    def is_listed(self) -> bool:
        """Whether its values are better listed than drawn along an axis."""
        return len(self.distinct[0]) <= 2 or bool(self.category and not self.category.part)

    @property
    def is_discrete(self) -> bool:
        """Whether it has so few values that each can be shown."""
        return bool(self.category) or len(self.distinct[0]) <= _FEW_VALUES

    def at_shares(self, *shares: float) -> Vector:
        """Return the values that these shares of the rows lie below. Each occurs in a row."""
        values, own = self.distinct
        places = np.searchsorted(np.cumsum(own) / own.sum(), shares)
        return np.asarray(values[places.clip(max=len(values) - 1)])

    def shares_near(self, points: Vector) -> Vector:
        """Return the share of the rows at each point or, for a number, nearest to it."""
        values, shares = self.distinct
        if self.is_discrete:
            return shares[np.searchsorted(values, points)]
        nearest = np.searchsorted((points[1:] + points[:-1]) / 2, values)
        return np.asarray(np.bincount(nearest, shares, len(points)), np.float64)

    def commonest(self, count: int) -> Vector:
        """Return its commonest values, the commonest first."""
        values, shares = self.distinct
        return values[np.argsort(-shares, kind="stable")[:count]]

    @cached_property
    def points(self) -> Vector:
        """The values at which a line is drawn, from left to right."""
        values = self.distinct[0]
        if self.category and self.category.part:
            levels, known = self.category.levels, set(values.tolist())
            codes = (levels.index(name) for name in CALENDAR[self.category.part] if name in levels)
            return np.array([code for code in codes if code in known], dtype=np.float64)
        if self.is_discrete:
            return values
        low, high = values[0], values[-1]
        inner = self.at_shares(_TAIL, 1 - _TAIL)
        if 0 < inner[1] - inner[0] < (high - low) / 2:
            low, high = inner
        present = self.values[self.is_present], self.weights[self.is_present]
        points = np.append(
            np.linspace(low, high, _STEPS), quantiles(*present, np.linspace(0, 1, 2 * _STEPS))
        )
        return np.unique(points.clip(low, high))

    def places(self, points: Vector) -> Vector:
        """Return where values lie along `axis`. A category's must be among `points`."""
        if not self.category:
            return points * self._factor
        return np.asarray((points[:, None] == self.points).argmax(axis=1), dtype=np.float64)

    def axis(self) -> Axis:
        """Return the axis along which `points` are drawn."""
        if self.category:
            return NamedAxis(self.name, [self.text(code) for code in self.points])
        label = f"{self.name} ({self._unit})" if self._unit else self.name
        low, high = self.places(self.points[[0, -1]])
        return (DateAxis if self.is_date else Axis)(label, low, high, ACROSS)

    def grid(self, values: Vector) -> Grid:
        """Return a grid that sets this alone. A date's weekday, month and hour stay as they are."""
        if self.category:
            return Grid({}, {self.index: values.astype(np.intp)})
        return Grid({self.index: values}, {})

    def text(self, value: float, in_full: bool = False) -> str:
        """Return a value as the user knows it. One of many is rounded, unless wanted in full."""
        if np.isnan(value):
            return "(other)" if self.category else "(missing)"
        if self.category:
            return self.category.levels[int(value)] or "(missing)"
        if self._is_boolean:
            return "yes" if value else "no"
        value = value if in_full else self.rounded(np.array(value)).item()
        if self.is_date:
            return date_text(value)
        return value_text(value * self._factor) + "%" * (self._unit == "%")

    def rounded(self, values: Vector) -> Vector:
        """Return values as `text` writes them: to about three digits of the column's span."""
        if self.is_discrete:
            return values
        span = float(np.ptp(self.points))
        if self.is_date:
            return np.floor(values) if span > 30 else values
        return values.round(max(0, 2 - int(np.floor(np.log10(span)))))


class Variables:
    """The variables of an encoding on some rows, each made when it is first wanted."""

    def __init__(self, encoding: Encoding, rows: Rows, weights: Vector) -> None:
        self._encoding, self._rows, self._weights = encoding, rows, weights
        self._made: dict[tuple[int, bool], Variable] = {}

    def get(self, index: int, has_levels: bool) -> Variable:
        """Return the input, or the category, at this position of the encoding."""
        if (key := (index, has_levels)) not in self._made:
            self._made[key] = Variable(self._encoding, *key, self._rows, self._weights)
        return self._made[key]

    def of_column(self, column: str) -> list[Variable]:
        """Return a column's variable or, for a date, its place in time and its calendar parts."""
        inputs, categories = self._encoding.inputs, self._encoding.categories
        own = [self.get(inputs.index(column), False)] if column in inputs else []
        return own + [
            self.get(index, True) for index, kind in enumerate(categories) if kind.column == column
        ]
