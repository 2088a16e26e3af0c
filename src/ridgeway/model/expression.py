"""A fitted model as one expression, which NumPy, SQL and the workbook each render.

An input is a numeric column, by its position in the encoding. Wherever one is read, a gap takes
the encoding's fill value first.
"""

from typing import TypeAlias

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.runtime.records import record


@record
class Knots:
    """An axis that interpolates between two or more rising knots, and is flat past the ends."""

    input: int
    knots: Vector


@record
class Slots:
    """An axis that looks up a level of a category."""

    category: int
    # The place on the axis for each of the category's levels and, last, for any other value.
    slots: Indices


@record
class Table:
    """A value for each knot or slot of each axis: a curve, level effects or an interaction."""

    axes: tuple[Knots | Slots, ...]
    values: Matrix


@record
class Polynomial:
    """coef · the monomials of (clip(input) - mean) / scale. Degree 1 is a straight line."""

    inputs: tuple[int, ...]
    limits: tuple[Vector, Vector] | None
    mean: Vector
    scale: Vector
    degree: int
    coef: Vector


@record
class Gaps:
    """Adds coef wherever the input is missing."""

    inputs: tuple[int, ...]
    coef: Vector


@record
class Products:
    """The sum of coef[i, j] × factor i × factor j. Each factor has one axis, and i < j."""

    factors: tuple[Table, ...]
    coef: Matrix


Part: TypeAlias = Table | Polynomial | Gaps | Products


@record
class Expression:
    """The whole calculation of a prediction.

    equation = clip(intercept + the parts, bounds) + trend
    prediction = max(smearing × equation taken back to the target's units, floor)
    """

    intercept: float
    parts: tuple[Part, ...]
    bounds: tuple[float, float] | None = None
    # What a straight trend adds past the last training date. No bound holds it back.
    trend: Polynomial | None = None
    target_scale: TargetScale = "identity"
    smearing: float = 1.0
    floor: float | None = None
    # If so, the floor is lowered by min(trend, 0), so that a falling trend goes on through it.
    floor_follows_trend: bool = False
