"""An indicator for each input that is sometimes missing."""

import numpy as np

from ridgeway.model import expression
from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.runtime.records import record


@record
class Gaps:
    """The indicators of these inputs' gaps."""

    inputs: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.inputs)

    def names(self, encoding: Encoding) -> list[str]:
        return [f"{encoding.inputs[index]}=(missing)" for index in self.inputs]

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        return [(encoding.inputs[index],) for index in self.inputs]

    def values(self, rows: Evaluator) -> Matrix:
        return np.isnan(rows.rows.numbers[list(self.inputs)]).astype(np.float64)

    def part(self, coef: Vector, encoding: Encoding) -> expression.Gaps:
        return expression.Gaps(self.inputs, coef)
