"""Values to give a column, or a pair of them, in place of each row's own."""

import numpy as np

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, UNSEEN, Encoding
from ridgeway.model.expression import Knots, Slots
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.runtime.records import record

_MILLISECONDS_AN_HOUR = 3_600_000


@record
class Grid:
    """At each of some points, a number for some inputs and a level's code for some categories."""

    numbers: dict[int, Vector]
    codes: dict[int, Indices]

    def __len__(self) -> int:
        return len([*self.numbers.values(), *self.codes.values()][0])

    def sets(self, axis: Knots | Slots) -> bool:
        """Return whether the grid gives this axis its value."""
        if isinstance(axis, Knots):
            return axis.input in self.numbers
        return axis.category in self.codes

    def crossed(self, other: "Grid") -> "Grid":
        """Return every pair of points. Results on it reshape to (len(self), len(other))."""
        mine, theirs = np.indices((len(self), len(other))).reshape(2, -1)
        sides = ((self, mine), (other, theirs))
        return Grid(
            {index: own[at] for grid, at in sides for index, own in grid.numbers.items()},
            {index: own[at] for grid, at in sides for index, own in grid.codes.items()},
        )


def number_grid(encoding: Encoding, index: int, values: Vector) -> Grid:
    """Return these values of an input; NaN is a gap. A date sets its weekday, month and hour."""
    name, codes = encoding.inputs[index], {}
    for position, category in enumerate(encoding.categories if name in encoding.dates else ()):
        if category.column == name:
            known = {level: code for code, level in enumerate(category.levels)}
            levels = (*CALENDAR[category.part], MISSING_LEVEL)
            lookup = np.array([known.get(level, UNSEEN) for level in levels])
            codes[position] = lookup[_calendar_positions(values, category.part)]
    return Grid({index: values}, codes)


def level_grid(encoding: Encoding, index: int) -> Grid:
    """Return each level of a category, in the order of its `levels`."""
    return Grid({}, {index: np.arange(len(encoding.categories[index].levels))})


def _calendar_positions(days: Vector, part: str) -> Indices:
    ticks = np.round(np.nan_to_num(days) * 24 * _MILLISECONDS_AN_HOUR).astype(np.int64)
    hours = ticks // _MILLISECONDS_AN_HOUR
    if part == "month":
        positions = hours.astype("datetime64[h]").astype("datetime64[M]").astype(np.int64) % 12
    else:  # 1970 began on a Thursday.
        positions = hours % 24 if part == "hour" else (hours // 24 + 3) % 7
    return np.where(np.isnan(days), -1, positions)
