"""What the report is about: a finished run, its chosen model, and the rows behind that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgeway.model.dependence import Dependence
from ridgeway.model.encoding import Rows
from ridgeway.model.fitted import Model
from ridgeway.model.grid import Grid
from ridgeway.model.profile import ColumnProfile
from ridgeway.model.schema import Family
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.moments import measure
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.report.variables import Variables
from ridgeway.report.wording import Amounts
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.metrics import Metrics, test_metrics
from ridgeway.steps.helpers.results import TestErrors, Validation
from ridgeway.steps.helpers.row_records import RowCounts
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample

# How far the folds' fits differ needs fewer rows than the effect itself.
_ROWS_FOR_FOLDS = 1_000


@dataclass(frozen=True, eq=False)
class Subject:
    """All that a finished run has to show. Nothing is worked out until it is asked for."""

    family: Family
    row_counts: RowCounts
    sample: Sample
    sweeps: Sequence[Sweep]
    models: Mapping[Family, Model]
    validations: Mapping[Family, Validation]
    tests: Mapping[Family, TestErrors]
    straight_test: TestErrors
    findings: Sequence[Finding]

    @classmethod
    def of(cls, run: Run) -> "Subject":
        """Return what the report needs of a run, so that the table and the folds can be let go."""
        return cls(
            run.best,
            run.row_counts,
            run.sample,
            run.ridge_sweeps + run.lasso_sweeps,
            run.ridge.models | run.lasso.models,
            run.ridge.validations | run.lasso.validations,
            run.ridge_tests | run.lasso_tests,
            run.straight_test,
            run.findings,
        )

    @property
    def model(self) -> Model:
        """The chosen model."""
        return self.models[self.family]

    @property
    def validation(self) -> Validation:
        """How the chosen model did on held-out training rows."""
        return self.validations[self.family]

    @cached_property
    def scores(self) -> Metrics:
        """Each family's test scores."""
        return test_metrics(self.tests)

    @cached_property
    def ranked(self) -> list[ColumnProfile]:
        """The columns that move the prediction, the most important first."""
        return [own for own in self.model.profile.ranked if own.importance > 0]

    @cached_property
    def amount(self) -> Amounts:
        """Writes an amount of the target."""
        deviation = measure(self.sample.target[None], self.sample.weights).deviation[0]
        return Amounts(self.scores[self.family]["mae"], float(deviation))

    @cached_property
    def training(self) -> tuple[Rows, Vector]:
        """The sample's rows that could be fitted, and their weights."""
        positions = np.flatnonzero(~self.sample.is_outlier)
        return self.sample.rows.take(positions), self.sample.weights[positions]

    @cached_property
    def variables(self) -> Variables:
        """The inputs and categories, with their values in the training rows."""
        return Variables(self.model.encoding, *self.training)

    @cached_property
    def dependence(self) -> Dependence:
        """Gives the mean prediction if every training row had the values of a grid."""
        return self.model.dependence(*self.training)

    def fold_range(self, grid: Grid, effect: Vector, shares: Vector) -> tuple[Vector, Vector]:
        """Return the least and most that the model and the folds' fits give for `effect`.

        Each is shifted to the same mean over the points, weighted by `shares`: a fold that is
        higher everywhere says nothing about this effect.
        """
        lines = np.array([dependence.on(grid) for dependence in self._by_fold])
        lines -= lines[0] + np.average(lines - lines[0], axis=1, weights=shares)[:, None]
        return effect + lines.min(axis=0), effect + lines.max(axis=0)

    @cached_property
    def _by_fold(self) -> list[Dependence]:
        rows, weights = self.training
        few = np.unique(np.linspace(0, len(rows) - 1, _ROWS_FOR_FOLDS).astype(np.intp))
        fits = self.validation.fold_fits
        models = [self.model, *map(self.model.with_fit, fits if len(fits) > 1 else ())]
        return [model.dependence(rows.take(few), weights[few]) for model in models]
