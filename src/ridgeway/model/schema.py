"""What a model file holds. docs/outputs.md describes the keys."""

from typing import Literal, TypeAlias

from ridgeway.model.design import EffectTerms
from ridgeway.model.encoding import Encoding
from ridgeway.model.intervals import RowIntervals
from ridgeway.model.track_record import TrackRecord
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Shape
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.runtime.records import record
from ridgeway.table.schema import Habits

FORMAT = 2
Family: TypeAlias = Literal["linear", "ridge", "lasso", "elastic_net"]


@record
class Equation:
    """An intercept, and a coefficient for each named term."""

    terms: tuple[str, ...]
    coef: Vector
    intercept: float


@record
class Limits:
    """What holds a prediction in. `Expression` says how each one acts."""

    bounds: tuple[float, float] | None = None
    floor: float | None = None
    floor_follows_trend: bool = False
    # The input that a time split was ordered by, and its last value in the rows fitted.
    time: tuple[int, float] | None = None


@record
class ModelRecord:
    """Everything that prediction needs, and nothing of the training rows."""

    format: int
    family: Family
    target: str
    # The equation gives the target on this scale. Taken back, it is multiplied by `smearing`.
    target_scale: TargetScale
    log_target: bool
    smearing: float
    degree: int
    shape: Shape
    alpha: float
    l1_ratio: float
    # The n of the objective: the total weight of the rows fitted.
    training_weight: float
    # The standard deviation of what was fitted. glmnet's penalty is in units of it.
    target_deviation: float
    terms: tuple[str, ...]
    coef: Vector
    intercept: float
    # Only for a polynomial or a straight line: a curve has no coefficient in the user's units.
    original_units: Equation | None
    mean: Vector
    scale: Vector
    encoding: Encoding
    effect_terms: EffectTerms
    # With effects, the penalty is on coef / prior_deviation, and the errors are divided by `noise`.
    prior_deviations: Vector
    noise: float
    limits: Limits
    # Conformal half-widths on the equation's scale, for the first of `intervals.LEVELS`.
    interval_widths: Vector
    reading: Habits
    # If set, intervals come from it and not from `interval_widths`.
    row_intervals: RowIntervals | None = None
    track_record: TrackRecord | None = None
    # With `lasso.relax`, the penalised fit's share. The rest is least squares on its terms.
    blend: float | None = None
