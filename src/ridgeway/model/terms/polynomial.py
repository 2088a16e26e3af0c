"""The numeric inputs and their products up to a degree. Degree 1 gives the straight terms."""

import numpy as np

from ridgeway.model import expression
from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.polynomial import expand, monomials, term_count, term_names
from ridgeway.runtime.records import record


@record
class Polynomial:
    """The monomials of the inputs, once they are clipped to `limits` and standardised."""

    degree: int
    limits: tuple[Vector, Vector] | None
    mean: Vector
    scale: Vector

    @property
    def size(self) -> int:
        return term_count(len(self.mean), self.degree)

    def names(self, encoding: Encoding) -> list[str]:
        return list(term_names(encoding.inputs, self.degree))

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        return [
            tuple(encoding.inputs[index] for index in dict.fromkeys(term))
            for term in monomials(len(self.mean), self.degree)
        ]

    def values(self, rows: Evaluator) -> Matrix:
        return expand(rows.standardised(self._with(np.empty(0))), self.degree)

    def part(self, coef: Vector, encoding: Encoding) -> expression.Polynomial:
        return self._with(coef)

    def _with(self, coef: Vector) -> expression.Polynomial:
        inputs = tuple(range(len(self.mean)))
        return expression.Polynomial(inputs, self.limits, self.mean, self.scale, self.degree, coef)
