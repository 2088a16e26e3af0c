"""What every kind of term offers."""

from typing import Protocol

from ridgeway.model.encoding import Encoding
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Part
from ridgeway.numerics.arrays import Matrix, Vector


class Terms(Protocol):
    """A run of terms of one kind, such as one column's curve."""

    @property
    def size(self) -> int:
        """The number of terms."""

    def names(self, encoding: Encoding) -> list[str]:
        """Return each term's printed name. Two terms may share one."""

    def columns(self, encoding: Encoding) -> list[tuple[str, ...]]:
        """Return the table's columns that each term reads."""

    def values(self, rows: Evaluator) -> Matrix:
        """Return the terms on these rows, shape (terms, rows)."""

    def part(self, coef: Vector, encoding: Encoding) -> Part:
        """Return the sum of the terms, with these coefficients, as part of an expression."""
