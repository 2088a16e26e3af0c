"""One variable's functions, from which curves and interactions are made."""

from functools import lru_cache

import numpy as np

from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Knots, Slots
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.runtime.records import record


@record
class Axis:
    """Functions of one input or one category, each with mean 0 on the training rows.

    For an input they are cosines over its knots, smoothest first, joined by straight lines.
    For a category they are the indicators of its commonest levels.
    """

    # A position among the encoding's inputs or, if there are no knots, among its categories.
    index: int
    knots: Vector
    # The levels that have an indicator, by their positions, and how many the category has.
    levels: tuple[int, ...]
    level_count: int
    # Whether a level that was never seen counts with the rare ones. If not, it is the average.
    is_pooled: bool
    # Each function's mean before it was centred.
    centre: Vector

    @property
    def is_numeric(self) -> bool:
        return len(self.knots) > 0

    @property
    def size(self) -> int:
        """The number of functions."""
        return len(self.centre)

    @property
    def roughness(self) -> Vector:
        """1 for the smoothest function and for every level, and then rising."""
        return np.arange(1.0, self.size + 1) if self.is_numeric else np.ones(self.size)

    def column(self, encoding: Encoding) -> str:
        """Return the table's column that it reads."""
        if self.is_numeric:
            return encoding.inputs[self.index]
        return encoding.categories[self.index].column

    def label(self, encoding: Encoding) -> str:
        """Return its column's name or, for a part of a date, one such as 'sold weekday'."""
        return self.column(encoding) if self.is_numeric else encoding.categories[self.index].name

    def names(self, encoding: Encoding) -> list[str]:
        """Return each function's printed name."""
        if self.is_numeric:
            return [f"{encoding.inputs[self.index]}~{order + 1}" for order in range(self.size)]
        names = encoding.categories[self.index].indicator_names
        return [names[level] for level in self.levels]

    def lookup(self) -> Knots | Slots:
        """Return the axis of a table that has a row of `basis` at each place."""
        if self.is_numeric:
            return Knots(self.index, self.knots)
        slots = np.full(self.level_count + 1, self.size)
        slots[list(self.levels)] = np.arange(self.size)
        slots[-1] += not self.is_pooled
        return Slots(self.index, slots)

    def basis(self) -> Matrix:
        """Return the functions at each knot or slot, shape (places, functions)."""
        if self.is_numeric:
            return _cosines(len(self.knots)) - self.centre
        known = np.eye(self.size + 1, self.size) - self.centre
        return known if self.is_pooled else np.vstack([known, np.zeros(self.size)])

    def values(self, rows: Evaluator, functions: int | None = None) -> Matrix:
        """Return the first few functions, or all, on these rows: shape (functions, rows)."""
        basis = np.ascontiguousarray(self.basis()[:, :functions].T)
        below, share = rows.place(self.lookup())
        values: Matrix = basis.take(below, axis=1)
        if share is not None:
            rise = np.diff(basis).take(below, axis=1)
            rise *= share
            values += rise
        return values


@lru_cache(maxsize=128)
def _cosines(knots: int) -> Matrix:
    angles = np.pi * np.outer(np.arange(knots) + 0.5, np.arange(1, knots)) / knots
    return np.asarray(2**0.5 * np.cos(angles))
