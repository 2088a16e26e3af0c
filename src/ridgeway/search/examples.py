"""The rows that a search learns from, and the ways of holding some of them out."""

from typing import NamedTuple

from ridgeway.model.encoding import Rows
from ridgeway.numerics.arrays import Indices, Vector


class Examples(NamedTuple):
    """The rows that the search learns from."""

    rows: Rows
    target: Vector
    weights: Vector

    def take(self, positions: Indices) -> "Examples":
        """Return some of them."""
        return Examples(self.rows.take(positions), self.target[positions], self.weights[positions])


class Holdout(NamedTuple):
    """Positions of examples to train on, and to score."""

    training: Indices
    held: Indices
