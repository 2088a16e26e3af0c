"""The fitted model that users hold."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.encoding import Rows
from ridgeway.model.equation import expression_of
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression
from ridgeway.model.schema import ModelRecord
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.intervals import LEVELS, place_of
from ridgeway.numerics.problem import Fit
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.records import record

if TYPE_CHECKING:
    from ridgeway.table.sources.formats import TableLike


class Predictions(NamedTuple):
    """Each row's prediction and the ends of its interval, in the target's units."""

    prediction: Vector
    lower: Vector
    upper: Vector


@record
class Model(ModelRecord):
    """A fitted model. Its fields are the keys of its file."""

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

    @property
    def candidate(self) -> Candidate:
        """The model's degree and shape."""
        return Candidate(self.degree, self.shape)

    def predict(self, table: "TableLike") -> Vector:
        """Return a prediction for each row of a pandas frame or a file, in the target's units."""
        from ridgeway.model.apply import map_rows

        return np.concatenate(map_rows(self.encoding, self.reading, table, self.predict_rows))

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
        return replace(self, mean=fit.mean, scale=fit.scale, coef=fit.coef, intercept=fit.intercept)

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
                f"{self.highest_level:g}, not {level:g}.\nSet --level within that range."
            )
        return float(self.interval_widths[place_of(level)])

    def __repr__(self) -> str:
        kept = f"{np.count_nonzero(self.coef)} of {len(self.coef)} terms"
        return f"<{self.family} model of {self.target!r}: alpha {self.alpha:.4g}, {kept}>"
