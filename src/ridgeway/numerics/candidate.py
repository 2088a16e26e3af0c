"""The sets of terms that validation chooses among."""

from typing import Literal, NamedTuple, TypeAlias

Shape: TypeAlias = Literal["polynomial", "straight", "curves", "interactions"]
EFFECT_SHAPES: tuple[Shape, ...] = ("straight", "curves", "interactions")


class Candidate(NamedTuple):
    """A polynomial of some degree, or effects of some shape. The degree of effects is 1."""

    degree: int
    shape: Shape = "polynomial"
    # Least squares on the target as the user gave it: what effects are compared with.
    is_baseline: bool = False

    @property
    def complexity(self) -> int:
        """A rank, in which the simpler candidate is lower."""
        return self.degree if self.shape == "polynomial" else 1 + EFFECT_SHAPES.index(self.shape)

    @property
    def label(self) -> str:
        """Its name in words, such as 'degree 2' or 'curves'."""
        return f"degree {self.degree}" if self.shape == "polynomial" else self.shape
