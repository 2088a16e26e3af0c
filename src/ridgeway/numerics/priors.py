"""The penalties that a search learned for the terms of effects, and that the user set."""

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Shape
from ridgeway.runtime.records import record


@record
class Prior:
    """How large each term's coefficient is expected to be, and the errors."""

    # For the leading terms of the design. A term with 0, or past the end, is left out.
    deviations: Vector
    noise: float


@record
class Steering:
    """What the user asked of each term of the design."""

    # Multiplies the term's penalty. 0 leaves it free.
    factors: Vector
    # 1 or -1 if the coefficient may have only that sign, and otherwise 0.
    signs: Vector


@record
class Priors:
    """What the search learned of each shape's terms."""

    # The prior of the chosen model, and then those of the searches.
    by_shape: dict[Shape, tuple[Prior, ...]]
    # For each position of `Folds.map`, which of those it takes.
    positions: tuple[int, ...]
    steering: Steering
