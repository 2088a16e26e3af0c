"""The summary of some rows that a model with effects is fitted from."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, cached_rows, norms, strips
from ridgeway.numerics.summaries.gram import DenseGram, Gram, RowGram, is_wide
from ridgeway.numerics.summaries.level_gram import LevelGram, LevelSums, add_level_sums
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
        """The rows' total weight."""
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

    def squares(self) -> Vector:
        """Return each term's centred sum of squares."""
        dense = np.diag(self.values) if self.is_square else norms(self.values) ** 2
        dense = dense[1 + self.targets :]
        every = np.append(self.levels.sums[:, 0], dense) if self.levels else dense
        return np.asarray(np.maximum(every - self.sums(0)[1] ** 2 / self.weight, 0))

    def gram(self, terms: Indices, scale: Vector) -> Gram:
        """Return the centred cross-products of these terms, in rising order, times their scales."""
        first = 1 + self.targets
        if self.levels:
            count = int(np.searchsorted(terms, len(self.levels.sums)))
            others = np.append(0, terms[count:] - len(self.levels.sums) + first)
            of_others = np.append(1.0, scale[count:])
            side = self.levels.sums[np.ix_(terms[:count], others)] * of_others * scale[:count, None]
            dense = DenseGram(self.values).only(others, of_others).matrix
            return LevelGram(self.levels, terms[:count], scale[:count], side, dense)
        centring = self.sums(0)[1][terms] * scale / self.weight**0.5
        if self.is_square:
            gram = DenseGram(self.values).only(terms + first, scale)
            for own in strips(len(terms), 64):
                gram.matrix[own] -= centring[own, None] * centring
            return gram
        block, ones = self.values[terms + first], self.values[0] / self.weight**0.5
        for own in cached_rows(*block.shape):
            block[own] = block[own] * scale[own, None] - np.outer(centring[own], ones)
        return RowGram(block) if is_wide(*block.shape) else DenseGram(block @ block.T)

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
