"""One variable's functions, from which curves and interactions are made."""

from dataclasses import replace

import numpy as np

from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Knots, Slots
from ridgeway.model.terms.forms import Form, functions_of
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.runtime.records import record


@record
class Axis:
    """Functions of one input or one category, as a rule with mean 0 on the training rows.

    For an input they are cosines over its knots, smoothest first, joined by straight lines.
    For a category they are the indicators of its commonest levels.
    The other forms serve an effect that may only rise or fall.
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
    # A category's hats are its indicators, not centred, and one more for all its other levels.
    form: Form = "cosines"

    @property
    def is_numeric(self) -> bool:
        """Whether it reads an input, and not a category."""
        return len(self.knots) > 0

    @property
    def size(self) -> int:
        """The number of functions."""
        return len(self.centre)

    @property
    def roughness(self) -> Vector:
        """1 for the smoothest function and for every level, and then rising."""
        if self.is_numeric:
            return functions_of(self.form, len(self.knots)).roughness
        return np.ones(self.size)

    @property
    def directions(self) -> Vector:
        """1 for each function that never falls, -1 if it never rises, and otherwise 0."""
        if self.is_numeric:
            return functions_of(self.form, len(self.knots)).directions
        return np.zeros(self.size)

    def in_form(self, form: Form) -> "Axis":
        """Return this axis of cosines with other functions on the same knots or levels."""
        if form == self.form:
            return self
        if not self.is_numeric:
            rest = max(round(1 - float(self.centre.sum()), 12), 0.0)
            return replace(self, form=form, centre=np.append(self.centre, rest))
        # The cosines are orthogonal, so their means give back each knot's share of the rows.
        count = len(self.knots)
        shares = (1 + functions_of("cosines", count).values @ self.centre) / count
        return replace(self, form=form, centre=shares @ functions_of(form, count).values)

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
        kind = encoding.categories[self.index]
        names = kind.indicator_names
        return [*(names[level] for level in self.levels), f"{kind.name}=(other)"][: self.size]

    def lookup(self) -> Knots | Slots:
        """Return the axis of a table that has a row of `basis` at each place."""
        if self.is_numeric:
            return Knots(self.index, self.knots)
        slots = np.full(self.level_count + 1, len(self.levels))
        slots[list(self.levels)] = np.arange(len(self.levels))
        slots[-1] += not self.is_pooled
        return Slots(self.index, slots)

    def basis(self) -> Matrix:
        """Return the functions at each knot or slot, shape (places, functions)."""
        if self.is_numeric:
            values = functions_of(self.form, len(self.knots)).values
        else:
            values = np.eye(len(self.levels) + 1, self.size)
            values = values if self.is_pooled else np.vstack([values, self.centre])
        return values - self.centre * (self.form in ("cosines", "ramps"))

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
