"""The records that the steps hand on. Light to import, for the stages that only read them."""

from ridgeway.model.encoding import Encoding
from ridgeway.model.schema import Family
from ridgeway.model.track_record import TrainingTable
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.problem import Fit
from ridgeway.numerics.selection import Score
from ridgeway.runtime.records import record
from ridgeway.table.schema import Habits


@record
class Preprocessor:
    """What was learned from the training rows before any model."""

    target: str
    log_target: bool
    target_mean: float
    degrees: tuple[int, ...]
    # Of the inputs' present values, unclipped. The mean is `encoding.fill`.
    deviation: Vector
    encoding: Encoding
    unpenalized: tuple[str, ...]
    # Inputs with no value in any training row.
    empty: tuple[str, ...]
    fold_seeds: tuple[int, ...]
    reading: Habits
    training_table: TrainingTable


@record
class BlockErrors:
    """Squared errors in the target's units, summed over blocks of rows, for paired comparisons."""

    # Equal for two runs only if they have the same rows, blocks, targets and weights.
    rows: str
    # The root mean square of the target. Errors far below it are rounding.
    target_size: float
    weights: Vector
    squared_errors: Vector


@record
class Validation:
    """How one family's chosen model did on held-out training rows."""

    family: Family
    degree: int
    alpha: float
    l1_ratio: float
    score: Score
    score_of_mean: Score
    # -1 or 1 if the best alpha is the smallest or largest tried, and more could lie beyond.
    open_end: int
    alpha_by_seed: dict[int, float]
    # For each term, the share of the folds' fits that keep it.
    kept: Vector
    # For each term, the standard deviation of its contribution to the final model.
    influence: Vector
    held_out: BlockErrors
    # The fits of up to ten folds, for `Model.with_fit`.
    fold_fits: tuple[Fit, ...]
    # Some held-out rows, for plots.
    actual: Vector
    predicted: Vector


@record
class TestErrors:
    """One model's errors on the test rows. The arrays have an entry for each block."""

    errors: BlockErrors
    # Squared errors of the training mean, and of the test rows' own mean.
    of_training_mean: Vector
    of_own_mean: Vector
    absolute_error: float
    covered: float
    rows: int
    # The least and the most, among the test rows.
    target_range: tuple[float, float]
    prediction_range: tuple[float, float]
    # Rows, weight, squared errors and total squares within the outlier rule's limits, if it is on.
    inside_limits: tuple[int, float, float, float] | None
