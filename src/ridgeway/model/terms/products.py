"""Weak products: plain products of pairs of columns, each too slight to be found by itself."""

from dataclasses import replace

import numpy as np

from ridgeway.model import expression
from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.terms.axis import Axis
from ridgeway.numerics.arrays import Mask, Matrix, Vector
from ridgeway.runtime.records import record


@record
class Products:
    """Each term is a product of two axes, which have one function each."""

    axes: tuple[Axis, ...]
    pairs: tuple[tuple[int, int], ...]

    @property
    def size(self) -> int:
        return len(self.pairs)

    def names(self, encoding: Encoding) -> list[str]:
        names = [
            axis.column(encoding) if axis.is_numeric else axis.names(encoding)[0]
            for axis in self.axes
        ]
        return [f"{names[one]} × {names[other]}" for one, other in self.pairs]

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        columns = [axis.column(encoding) for axis in self.axes]
        return [tuple(dict.fromkeys(columns[index] for index in pair)) for pair in self.pairs]

    def values(self, rows: Evaluator) -> Matrix:
        factors = np.concatenate([axis.values(rows) for axis in self.axes])
        one, other = np.transpose(self.pairs)
        values: Matrix = factors[one]
        values *= factors[other]
        return values

    def part(self, coef: Vector, encoding: Encoding) -> expression.Products:
        matrix = np.zeros((len(self.axes), len(self.axes)))
        matrix[tuple(np.transpose(self.pairs))] = coef
        used = np.flatnonzero(matrix.any(axis=0) | matrix.any(axis=1))
        axes = [self.axes[index] for index in used]
        factors = tuple(expression.Table((axis.lookup(),), axis.basis()[:, 0]) for axis in axes)
        return expression.Products(factors, matrix[np.ix_(used, used)])

    def only(self, is_kept: Mask) -> "Products":
        """Return the same products, but only some of them."""
        kept = (pair for pair, keep in zip(self.pairs, is_kept, strict=True) if keep)
        return replace(self, pairs=tuple(kept))
