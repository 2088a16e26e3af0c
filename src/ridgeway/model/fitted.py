"""The fitted model that users hold."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from ridgeway.model.dependence import Dependence
from ridgeway.model.design import Design
from ridgeway.model.encoding import Rows
from ridgeway.model.equation import expression_of
from ridgeway.model.evaluate import Evaluator, spans_of
from ridgeway.model.expression import Expression
from ridgeway.model.parts import Explanation, equation_parts, explanation
from ridgeway.model.profile import KnownMeans, Profile, TrainingRows, profile_of
from ridgeway.model.schema import ModelRecord
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.uncertainty.intervals import LEVELS, place_of
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.parallel import thread_map
from ridgeway.runtime.records import record

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from ridgeway.table.sources.formats import TableLike

R = TypeVar("R")


class Predictions(NamedTuple):
    """Each row's prediction and the ends of its interval, in the target's units."""

    prediction: Vector
    lower: Vector
    upper: Vector


@record
class Model(ModelRecord):
    """A fitted model: it predicts, and explains its predictions."""

    # The profile as a file holds it, or the rows from which it is made when first wanted.
    profile_source: Profile | TrainingRows | None = None

    @cached_property
    def design(self) -> Design:
        """The terms that `coef` multiplies."""
        return Design(self.encoding, self.degree, self.mean, self.scale, self.effect_terms)

    @cached_property
    def expression(self) -> Expression:
        """The calculation that `predict` and the exports carry out."""
        return expression_of(
            self.design, self.coef, self.intercept, self.limits, self.target_scale, self.smearing
        )

    @cached_property
    def profile(self) -> Profile:
        """Where each column's training values lie, its importance and its effect."""
        if isinstance(self.profile_source, TrainingRows):
            return profile_of(self.expression, self.encoding, self.profile_source)
        if self.profile_source is None:
            raise UserError(
                "This model keeps no summary of its training rows, as model format 1 had none.\n"
                "Refit it with `dvc repro` or `ridgeway.api.fit`."
            )
        return self.profile_source

    @property
    def has_profile(self) -> bool:
        """Whether `profile` can be had. A format 1 file has none."""
        return self.profile_source is not None

    @property
    def candidate(self) -> Candidate:
        """The model's degree and shape."""
        return Candidate(self.degree, self.shape)

    def predict(self, table: "TableLike") -> Vector:
        """Return a prediction for each row of a table or a file, in the target's units."""
        return np.concatenate(self._map(self.predict_rows, table))

    def predict_frame(self, table: "TableLike", level: float = 0.9) -> "pd.DataFrame":
        """Return `prediction`, `lower`, `upper` and `note` for each row, on the table's index."""
        from ridgeway.model.frames import on_index_of

        def work(rows: Rows) -> list[Any]:
            found = self.predict_intervals(rows, level)
            return [*found, self.notes(rows, found).to_numpy(zero_copy_only=False)]

        names = [*Predictions._fields, "note"]
        columns = zip(*self._map(work, table), strict=True)
        return on_index_of(
            table, dict(zip(names, map(np.concatenate, columns), strict=True)), names
        )

    def explain(self, table: "TableLike") -> "pd.DataFrame":
        """Return `(baseline)` and each column's part. Each row sums to its prediction."""
        from ridgeway.model.frames import BASELINE, on_index_of

        def work(rows: Rows) -> Matrix:
            baseline, parts = self.explain_rows(rows)
            return np.vstack([np.full(len(rows), baseline), parts])

        names = [BASELINE, *(own.column for own in self.profile.columns)]
        values = np.hstack(self._map(work, table))
        return on_index_of(table, values.T, names)

    def importance(self) -> "pd.Series[float]":
        """Return each column's mean absolute part of a training prediction, largest first."""
        from ridgeway.model.frames import importance_series

        return importance_series(self.profile)

    def effects(self) -> "pd.DataFrame":
        """Return the mean `prediction` if every training row had that `value` in that `column`."""
        from ridgeway.model.frames import effects_frame

        return effects_frame(self.profile, self.encoding)

    def coefficients(self) -> "pd.DataFrame":
        """Return each `term` and its `coef`: for standardised inputs, on the fitted scale."""
        import pandas as pd

        return pd.DataFrame({"term": list(self.terms), "coef": self.coef})

    def _map(self, work: Callable[[Rows], R], table: "TableLike") -> list[R]:
        """Return `work(rows)` for each run of a table's rows, in order."""
        from ridgeway.model.apply import map_rows

        def in_runs(rows: Rows) -> list[R]:
            return list(
                thread_map(lambda span: work(rows[span]), spans_of(len(rows)), "Predicting")
            )

        return list(chain.from_iterable(map_rows(self.encoding, self.reading, table, in_runs)))

    def explain_rows(self, rows: Rows) -> Explanation:
        """Return the baseline, and the part of each of `encoding.columns` for encoded rows."""
        evaluator = Evaluator(self.encoding, rows)
        parts = equation_parts(self.expression, self.encoding, evaluator)
        return explanation(self.expression, parts, self.profile.mean_parts, evaluator)

    def dependence(self, rows: Rows, weights: Vector) -> Dependence:
        """Return what gives the mean prediction of these rows on any grid of values."""
        return Dependence(self.expression, self.encoding, rows, weights)

    def notes(self, rows: Rows, found: Predictions) -> "pa.Array":
        """Return, for each encoded row, where the model had to guess, stretch or hold back."""
        from ridgeway.model.notes import notes_for

        return notes_for(self, self.expression, rows, found.prediction, found.upper)

    def predict_rows(self, rows: Rows) -> Vector:
        """Return a prediction for each encoded row."""
        return Evaluator(self.encoding, rows).predictions(self.expression)

    def predict_intervals(self, rows: Rows, level: float) -> Predictions:
        """Return predictions for encoded rows, with intervals that cover this share of targets."""
        evaluator, expression = Evaluator(self.encoding, rows), self.expression
        values = evaluator.equation(expression)
        below = above = np.asarray(self.half_width(level))
        if self.row_intervals:
            below, above = self.row_intervals.reach(self.encoding, rows, values, level)
        return Predictions(
            evaluator.in_target_units(expression, values, self.smearing),
            evaluator.in_target_units(expression, values - below, 1.0),
            evaluator.in_target_units(expression, values + above, 1.0),
        )

    def with_fit(self, fit: Fit) -> Self:
        """Return the model with other coefficients for the same terms, such as one fold's."""
        model = replace(self, mean=fit.mean, scale=fit.scale, coef=fit.coef)
        return replace(model, intercept=fit.intercept, profile_source=None)

    def with_profile(self, rows: Rows, weights: Vector, known: KnownMeans | None = None) -> Self:
        """Return the model, able to explain itself by these rows. See `TrainingRows`."""
        return replace(self, profile_source=TrainingRows(rows, weights, known))

    def __getstate__(self) -> dict[str, Any]:
        # Like the file, a pickle holds the profile and none of the rows behind it.
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"profile_source": self.profile if self.has_profile else None}

    @property
    def zero_terms(self) -> list[str]:
        """The names of the terms whose coefficient is 0."""
        return [self.terms[index] for index in np.flatnonzero(self.coef == 0)]

    @property
    def highest_level(self) -> float:
        """The highest coverage that the held-out rows can vouch for."""
        widths = self.row_intervals.above if self.row_intervals else self.interval_widths
        return float(LEVELS[min(len(widths), len(self.interval_widths)) - 1])

    def half_width(self, level: float) -> float:
        """Return the one half-width that gives all the rows this level, on the fitted scale."""
        if not 0 < level <= self.highest_level:
            raise UserError(
                f"This model's held-out rows support levels above 0 and up to "
                f"{self.highest_level:g}, not {level:g}.\nSet --level or `level` in that range."
            )
        return float(self.interval_widths[place_of(level)])

    def __repr__(self) -> str:
        kept = f"{np.count_nonzero(self.coef)} of {len(self.coef)} terms"
        return f"<{self.family} model of {self.target!r}: alpha {self.alpha:.4g}, {kept}>"
