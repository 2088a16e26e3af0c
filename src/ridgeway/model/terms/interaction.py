"""Columns that act together: products of their axes' functions, which add up to a small table."""

from dataclasses import replace
from functools import reduce
from typing import Self

import numpy as np

from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Table
from ridgeway.model.terms.axis import Axis
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.runtime.records import record


@record
class Interaction:
    """Each term is a product of one function from each axis."""

    axes: tuple[Axis, ...]
    # Which of the products are terms, as positions in the flattened grid of all of them.
    cells: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.cells)

    @property
    def functions(self) -> tuple[Indices, ...]:
        """For each axis, the function that each term takes from it."""
        cells = np.array(self.cells, dtype=np.intp)
        return np.unravel_index(cells, [axis.size for axis in self.axes])

    def names(self, encoding: Encoding) -> list[str]:
        names = (
            np.array(axis.names(encoding), dtype=object)[own]
            for axis, own in zip(self.axes, self.functions, strict=True)
        )
        return [" × ".join(factors) for factors in zip(*names, strict=True)]

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        return [tuple(dict.fromkeys(axis.column(encoding) for axis in self.axes))] * self.size

    def values(self, rows: Evaluator) -> Matrix:
        factors = (
            axis.values(rows, own.max() + 1).take(own, axis=0)
            for axis, own in zip(self.axes, self.functions, strict=True)
        )
        return reduce(lambda product, factor: np.multiply(product, factor, out=product), factors)

    def part(self, coef: Vector, encoding: Encoding) -> Table:
        values = np.zeros([axis.size for axis in self.axes])
        values.flat[list(self.cells)] = coef
        # Each product turns the last axis into places and moves it to the front.
        for axis in reversed(self.axes):
            turned = axis.basis() @ values.reshape(-1, axis.size).T
            values = turned.reshape(-1, *values.shape[:-1])
        return Table(tuple(axis.lookup() for axis in self.axes), values)

    def only(self, is_kept: Mask) -> Self:
        """Return the same effect with only some of its terms."""
        return replace(self, cells=tuple(np.array(self.cells)[is_kept].tolist()))
