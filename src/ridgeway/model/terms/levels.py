"""An indicator for each level of a category."""

import numpy as np

from ridgeway.model.encoding import Category, Encoding, Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Slots, Table
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.runtime.records import record


@record
class Levels:
    """The indicators of the category at `index` in the encoding."""

    index: int
    category: Category

    @property
    def size(self) -> int:
        return len(self.category.shares)

    def names(self, encoding: Encoding) -> list[str]:
        return self.category.indicator_names

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        return [(self.category.column,)] * self.size

    def values(self, rows: Evaluator) -> Matrix:
        return self.category.indicators(rows.rows.codes[self.index])

    def positions(self, rows: Rows) -> Indices:
        """Return which indicator is 1 on each row. Every level must be known, or pooled."""
        return np.asarray(rows.codes[self.index] % self.size)

    def part(self, coef: Vector, encoding: Encoding) -> Table:
        known = len(self.category.levels)
        values = self.category.effects(coef)[: known + 1]
        return Table((Slots(self.index, np.arange(known + 1)),), values)
