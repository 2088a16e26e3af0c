"""A fitted model: everything that prediction needs, and nothing of the training rows."""

from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ridgeway.model.encoding import Encoding, Rows
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.intervals import LEVELS
from ridgeway.numerics.polynomial import expand, term_count, unshift_coefficients
from ridgeway.numerics.problem import Fit
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.records import record
from ridgeway.table.schema import Habits

if TYPE_CHECKING:
    from ridgeway.table.sources.formats import TableLike

FORMAT = 1
Family: TypeAlias = Literal["linear", "ridge", "lasso", "elastic_net"]

# Predictions for wild inputs stop here, so that their squared errors stay finite.
_CEILING = 1e120
_TERMS_AT_ONCE = 2**19


@record
class Equation:
    terms: tuple[str, ...]
    coef: Vector
    intercept: float


@record
class Model:
    format: int
    family: Family
    target: str
    # If so, the equation gives log(target), and predictions are smearing × exp(equation).
    log_target: bool
    smearing: float
    degree: int
    alpha: float
    l1_ratio: float
    # The n of the objective: the total weight of the rows fitted.
    training_weight: float
    # The standard deviation of what was fitted. glmnet's penalty is in units of it.
    target_deviation: float
    terms: tuple[str, ...]
    coef: Vector
    intercept: float
    original_units: Equation
    mean: Vector
    scale: Vector
    encoding: Encoding
    # Conformal half-widths on the equation's scale, for the first of `intervals.LEVELS`.
    interval_widths: Vector
    reading: Habits

    def predict(self, table: "TableLike") -> Vector:
        """Return a prediction for each row of a pandas frame or a file, in the target's units."""
        from ridgeway.model.apply import map_rows

        parts = map_rows(self.encoding, self.reading, table, self.equation_values)
        return self.in_target_units(np.concatenate(parts))

    def equation_values(self, rows: Rows) -> Vector:
        fit = Fit(self.mean, self.scale, self.coef, self.intercept)
        return evaluate(fit, self.degree, self.encoding, rows)

    def in_target_units(self, values: Vector) -> Vector:
        return in_target_units(values, self.log_target, self.smearing)

    def bounds(self, values: Vector, half_width: float) -> tuple[Vector, Vector]:
        """Return the interval around the equation's values, in the target's units."""
        return (
            in_target_units(values - half_width, self.log_target, 1.0),
            in_target_units(values + half_width, self.log_target, 1.0),
        )

    @property
    def zero_terms(self) -> list[str]:
        return [self.terms[index] for index in np.flatnonzero(self.coef == 0)]

    @property
    def highest_level(self) -> float:
        return float(LEVELS[len(self.interval_widths) - 1])

    def half_width(self, level: float) -> float:
        if not 0 < level <= self.highest_level:
            raise UserError(
                f"This model's held-out rows support levels above 0 and up to "
                f"{self.highest_level:g}, not {level:g}.\nSet --level within that range."
            )
        return float(self.interval_widths[np.searchsorted(LEVELS, level - 1e-12)])

    def __repr__(self) -> str:
        kept = f"{np.count_nonzero(self.coef)} of {len(self.coef)} terms"
        return f"<{self.family} model of {self.target!r}: alpha {self.alpha:.4g}, {kept}>"


def evaluate(fit: Fit, degree: int, encoding: Encoding, rows: Rows) -> Vector:
    """Return the fitted equation's value for each row, expanding only a few rows at a time."""
    products, effects, flags = encoding.split_coefficients(fit.coef)
    values = fit.intercept + flags @ encoding.flags(rows)
    for effect, codes in zip(effects, rows.codes, strict=True):
        values += effect[codes]
    step = max(64, _TERMS_AT_ONCE // max(1, len(products)))
    with np.errstate(over="ignore", invalid="ignore"):
        inputs = encoding.prepared(rows, degree)
        inputs -= fit.mean[:, None]
        inputs /= fit.scale[:, None]
        for start in range(0, len(rows), step):
            values[start : start + step] += products @ expand(
                inputs[:, start : start + step], degree
            )
    bounded: Vector = np.fmax(np.fmin(values, _CEILING), -_CEILING)
    return bounded


def in_target_units(values: Vector, log_target: bool, smearing: float) -> Vector:
    if not log_target:
        return values
    return np.asarray(np.exp(np.minimum(values + np.log(smearing), np.log(_CEILING))))


def original_units(fit: Fit, degree: int, terms: tuple[str, ...]) -> Equation:
    """Return the same equation in the inputs as the user gave them, not standardised."""
    products = term_count(len(fit.mean), degree)
    with np.errstate(over="ignore", invalid="ignore"):
        standardised = np.append(fit.intercept, fit.coef[:products])
        coef = unshift_coefficients(standardised, -fit.mean / fit.scale, degree)
        coef[1:] *= expand(1 / fit.scale[:, None], degree)[:, 0]
    coef = np.nan_to_num(coef) + 0.0
    return Equation(terms, np.append(coef[1:], fit.coef[products:]), float(coef[0]))
