"""The records that the steps hand on. Light to import, for the stages that only read them."""

from dataclasses import field
from typing import Literal, NamedTuple

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.encoding import Encoding
from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.model.track_record import TrainingTable
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Candidate, Shape
from ridgeway.numerics.priors import Priors
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.selection import Score
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.sample import Sample
from ridgeway.table.schema import Habits


@record
class Preprocessor:
    """What was learned from the training rows before any model."""

    target: str
    target_scale: TargetScale | Literal["auto"]
    target_mean: float
    # The least and the most in the rows that can be fitted.
    target_range: tuple[float, float]
    # 'auto' only if the target allows a floor at 0.
    floor: float | Literal["auto"] | None
    # Whether the user listed the degrees. If not, there is only degree 1.
    is_polynomial: bool
    degrees: tuple[int, ...]
    # Of the inputs' present values, unclipped. The mean is `encoding.fill`.
    deviation: Vector
    encoding: Encoding
    unpenalized: tuple[str, ...]
    # Inputs with no value in any training row.
    empty: tuple[str, ...]
    # How many rows can be fitted, and how many folds they are in.
    rows: int
    folds: int
    # The input that a time split was ordered by. For each fold, and then for all of them, its
    # last value in the rows that come before.
    time_input: int | None
    last_times: tuple[float, ...]
    reading: Habits
    training_table: TrainingTable

    def design(self, effects: EffectTerms) -> Design:
        """Return the design of the straight terms and these effects."""
        scale = np.where(self.deviation > 0, self.deviation, 1.0)
        return Design(self.encoding, 1, self.encoding.fill, scale, effects)

    def time_before(self, fold: int) -> tuple[int, float] | None:
        """Return the time input and its last value before a fold, if the split is by time."""
        return None if self.time_input is None else (self.time_input, self.last_times[fold])


@record
class Effects:
    """What `find_effects` settled. For polynomials it has no terms and no priors."""

    target_scale: TargetScale
    # The scale of least squares, which stays the user's own unless they chose another.
    baseline_scale: TargetScale
    fold_seeds: tuple[int, ...]
    # By column. 0 leaves its straight term or its levels free.
    penalty_factors: dict[str, float]
    terms: EffectTerms = field(default_factory=EffectTerms)
    priors: Priors | None = None
    # 1 for each input whose effect may only rise, and -1 if it may only fall.
    signs: dict[str, int] = field(default_factory=dict)

    def candidates(self, preprocessor: Preprocessor) -> list[Candidate]:
        """Return the sets of terms to choose among, the simplest first."""
        if self.priors is None:
            return [Candidate(degree) for degree in preprocessor.degrees]
        return [Candidate(1, shape) for shape in self.priors.by_shape]

    def terms_of(self, candidate: Candidate) -> EffectTerms:
        """Return the effects' terms that a candidate has."""
        if candidate.shape == "interactions":
            return self.terms
        return EffectTerms(self.terms.curves if candidate.shape == "curves" else ())

    def scale_of(self, candidate: Candidate) -> TargetScale:
        """Return the scale that a candidate is fitted on."""
        return self.baseline_scale if candidate.is_baseline else self.target_scale

    def bends_in(self, index: int | None) -> bool:
        """Tell whether an input has a curve or is in an interaction."""
        return any(
            axis.is_numeric and axis.index == index for own in self.terms for axis in own.axes
        )


class Inputs(NamedTuple):
    """All that fitting needs. None of it grows with the number of rows."""

    folds: AnyFolds
    preprocessor: Preprocessor
    effects: Effects
    sample: Sample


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
    shape: Shape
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
    # The sample's rows that were held out, and what the first repeat's fits predict for them.
    positions: tuple[int, ...]
    predicted: Vector
    target_range: tuple[float, float]
    # With `lasso.relax`, the penalised fit's share of the blend.
    blend: float | None = None
    # With `select.rule: one_se`: the effective degrees of freedom, and the best alpha's score.
    freedom: float = 0.0
    best_score: Score | None = None

    @property
    def candidate(self) -> Candidate:
        """The model's degree and shape."""
        return Candidate(self.degree, self.shape)


class Refits(NamedTuple):
    """Some families' chosen models, and how they did in validation."""

    models: dict[Family, Model]
    validations: dict[Family, Validation]

    def add(self, model: Model, validation: Validation) -> None:
        """Add one family."""
        self.models[model.family], self.validations[model.family] = model, validation


@record
class TestErrors:
    """One model's errors on the test rows. The arrays have an entry for each block."""

    errors: BlockErrors
    # Squared errors of the training mean, and of the test rows' own mean.
    of_training_mean: Vector
    of_own_mean: Vector
    absolute_error: float
    absolute_error_of_mean: float
    covered: float
    rows: int
    # The least and the most, among the test rows.
    target_range: tuple[float, float]
    prediction_range: tuple[float, float]
    # Rows, weight, squared errors and total squares within the outlier rule's limits, if it is on.
    inside_limits: tuple[int, float, float, float] | None
