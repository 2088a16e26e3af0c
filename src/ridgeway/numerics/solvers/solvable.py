"""What the solvers and the sweeps need of any kind of problem."""

from typing import Protocol, Self

from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.numerics.summaries.gram import Gram


class Solvable(Protocol):
    """One training set's problem. Its squared errors are total - 2 target'u + u' gram u."""

    weight: float
    terms: int
    # A coefficient times this is its term's influence.
    deviations: Vector
    total: float
    # For each entry of u: the model's term, what multiplies its squared penalty, its sign limit.
    used: Indices
    factors: Vector
    signs: Vector

    @property
    def gram(self) -> Gram:
        """The cross-products of the scaled terms."""

    @property
    def target(self) -> Vector:
        """Their cross-products with the target."""

    @property
    def projected(self) -> int:
        """How many free terms are fitted apart from u."""

    def only(self, is_kept: Mask) -> Self:
        """Return the problem with only these of the model's terms."""
