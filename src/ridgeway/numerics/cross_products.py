"""The summary of some rows that a model with effects is fitted from."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.gram import DenseGram, Gram, RowGram, is_wide
from ridgeway.numerics.level_gram import LevelGram, LevelSums, add_level_sums
from ridgeway.runtime.records import record

# Errors under this share of the target's sum of squares are lost in the cross-products' rounding.
LOST_IN_ROUNDING = 1e-13


@record
class CrossProducts:
    """Weighted, uncentred sums over some rows.

    The variables are a constant, one or more versions of the target, and the dense terms.
    The terms are the indicators in `levels`, if any, and then the dense ones.
    """

    targets: int
    # The variables' cross-products or, if not `is_square`, their rows times the weights' roots.
    values: Matrix
    is_square: bool
    levels: LevelSums | None = None

    @property
    def weight(self) -> float:
        return float(self.values[0, 0] if self.is_square else self.values[0] @ self.values[0])

    def squared(self) -> Matrix:
        """Return the variables' cross-products."""
        return self.values if self.is_square else self.values @ self.values.T

    def sums(self, variable: int) -> tuple[Vector, Vector]:
        """Return one variable's cross-products with the constant and targets, and the terms."""
        own = self.values[variable] if self.is_square else self.values @ self.values[variable]
        head, terms = own[: 1 + self.targets], own[1 + self.targets :]
        return head, np.append(self.levels.sums[:, variable], terms) if self.levels else terms

    def centred(self, target: int) -> tuple[float, float, Vector]:
        """Return a target's mean, and its centred cross-products with itself and the terms."""
        head, terms = self.sums(1 + target)
        mean = float(head[0]) / self.weight
        return (
            mean,
            max(float(head[1 + target] - mean * head[0]), 0),
            terms - mean * self.sums(0)[1],
        )

    def gram(self) -> Gram:
        """Return the terms' centred cross-products."""
        first = 1 + self.targets
        if self.levels:
            kept = np.r_[0, first : len(self.values)]
            count, dense = len(self.levels.sums), self.values[np.ix_(kept, kept)]
            side = self.levels.sums[:, kept]
            return LevelGram(self.levels, np.arange(count), np.ones(count), side, dense)
        means = self.sums(0)[1] / self.weight
        if not self.is_square:
            return RowGram(self.values[first:] - np.outer(means, self.values[0]))
        centred = np.outer(means, -self.values[0, first:])
        centred += self.values[first:, first:]
        return DenseGram(centred)

    def squared_errors(self, coef: Matrix, intercepts: Vector, target: int) -> Vector:
        """Return the sum of squared errors of each row of `coef`, shape (solutions, terms)."""
        count = len(self.levels.sums) if self.levels else 0
        mix = np.zeros((len(coef), len(self.values)))
        mix[:, 0], mix[:, 1 + target], mix[:, 1 + self.targets :] = intercepts, -1, coef[:, count:]
        product = mix @ self.values
        errors: Vector = (product * (mix if self.is_square else product)).sum(axis=1)
        if self.levels:
            errors += 2 * (coef[:, :count] @ self.levels.sums * mix).sum(axis=1)
            errors += ((self.levels.indicators @ coef[:, :count].T) ** 2).sum(axis=0)
        total = self.sums(1 + target)[0][1 + target]
        return np.where(errors < LOST_IN_ROUNDING * total, 0.0, errors)


def cross_products(block: Matrix, targets: int, levels: LevelSums | None = None) -> CrossProducts:
    """Return the summary of a block (variables, rows), already times the weights' roots."""
    if not levels and is_wide(*block.shape):
        return CrossProducts(targets, block, False)
    return CrossProducts(targets, block @ block.T, True, levels)


def add(parts: Sequence[CrossProducts]) -> CrossProducts:
    """Return the summary of all the parts' rows."""
    if len(parts) == 1:
        return parts[0]
    targets = parts[0].targets
    squares = [part.values for part in parts if part.is_square]
    if blocks := [part.values for part in parts if not part.is_square]:
        joined = cross_products(np.concatenate(blocks, axis=1), targets)
        if not squares:
            return joined
        squares.append(joined.squared())
    total = squares[0] + squares[1]
    for square in squares[2:]:
        total += square
    levels = [part.levels for part in parts if part.levels]
    return CrossProducts(targets, total, True, add_level_sums(levels) if levels else None)
