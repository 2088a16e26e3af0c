"""From rows to the cross-products of a design's terms."""

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Knots, Slots
from ridgeway.model.terms.levels import Levels
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.summaries.cross_products import CrossProducts, cross_products
from ridgeway.numerics.summaries.level_gram import LevelSums, sum_by_level

# A category with this many levels is quicker summed by level than multiplied out.
_MANY_LEVELS = 300
# Past this many levels in the other categories, so are they.
_MOST_DENSE_LEVELS = 800


class Summariser:
    """Lays a design's terms out as `CrossProducts` holds them: many levels first, then the rest."""

    def __init__(self, design: Design) -> None:
        self.design = design
        placed = list(zip(design.blocks, design.spans, strict=True))
        self._summed = _summed_by_level([own for own, _ in placed if isinstance(own, Levels)])
        spans = {id(block): span for block, span in placed}
        self._dense = [block for block in design.blocks if block not in self._summed]
        self.level_count = sum(block.size for block in self._summed)
        every = np.arange(design.size)
        # The place in the design of each of a summary's terms.
        self.order: Indices = np.concatenate(
            [every[spans[id(block)]] for block in (*self._summed, *self._dense)]
        )

    def block(
        self, rows: Evaluator, targets: Matrix, root_weights: Vector, spare: int = 0
    ) -> Matrix:
        """Return the weighted variables, shape (variables + spare, rows). Spare ones are unset."""
        start = 1 + len(targets)
        size = start + len(self.order) - self.level_count
        block = np.empty((size + spare, len(root_weights)))
        block[0], block[1:start] = 1.0, targets
        for terms in self._dense:
            block[start : start + terms.size] = terms.values(rows)
            start += terms.size
        if (root_weights != 1).any():
            block[:size] *= root_weights
        return block

    def level_sums(self, rows: Rows, block: Matrix, root_weights: Vector) -> LevelSums | None:
        """Return the sums of a block's variables at each of the many levels, if there are any."""
        if not self._summed:
            return None
        sizes = tuple(terms.size for terms in self._summed)
        levels = np.array([terms.positions(rows) for terms in self._summed])
        return sum_by_level(sizes, levels, block, root_weights)

    def summary(self, rows: Evaluator, targets: Matrix, weights: Vector) -> CrossProducts:
        """Return the summary of these rows. `targets` is (versions, rows)."""
        roots = np.sqrt(weights)
        block = self.block(rows, targets, roots)
        return cross_products(block, len(targets), self.level_sums(rows.rows, block, roots))

    def level_effects(self, rows: Rows, coef: Vector) -> Vector:
        """Return what the many levels add to each row, given coefficients in a summary's order."""
        values, start = np.zeros(len(rows)), 0
        for terms in self._summed:
            values += coef[start + terms.positions(rows)]
            start += terms.size
        return values


def _summed_by_level(categories: list[Levels]) -> list[Levels]:
    by_size = sorted(categories, key=lambda terms: -terms.size)
    if sum(terms.size for terms in by_size[1:]) > _MOST_DENSE_LEVELS:
        return [terms for terms in by_size if terms.size > 2]
    return by_size[:1] if by_size and by_size[0].size >= _MANY_LEVELS else []


class AsFuture(Evaluator):
    """Sees rows as a model trained up to some date would: curves in time hold their last value."""

    def __init__(self, encoding: Encoding, rows: Rows, time: int, last: float) -> None:
        super().__init__(encoding, rows)
        numbers = rows.numbers.copy()
        numbers[time] = np.minimum(numbers[time], last)
        self._held = Evaluator(encoding, Rows(numbers, rows.codes))

    def place(self, axis: Knots | Slots) -> tuple[Indices, Vector | None]:
        return self._held.place(axis)


def seen_from(encoding: Encoding, rows: Rows, time: tuple[int, float] | None) -> Evaluator:
    """Return an evaluator of rows that, with a time input and its last date, lie in the future."""
    return AsFuture(encoding, rows, *time) if time else Evaluator(encoding, rows)
