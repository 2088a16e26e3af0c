"""Prediction intervals that fit the row: wide where held-out errors were large."""

from dataclasses import replace

import numpy as np

from ridgeway.model.encoding import Encoding, Rows
from ridgeway.numerics.arrays import Indices, Matrix, Vector, rounded
from ridgeway.numerics.moments import as_counts
from ridgeway.numerics.target_scale import TargetScale, from_scale
from ridgeway.numerics.uncertainty.intervals import (
    conformal_sides,
    conformal_widths,
    interval_scores,
    place_of,
)
from ridgeway.numerics.uncertainty.spread import Spread, evened, fit_spread
from ridgeway.runtime.records import record

# With fewer held-out rows, a spread model is mostly noise.
_LEAST_ROWS = 400
_JUDGED_LEVEL = 0.9
# The gain in interval score must be at least this share, and this many standard errors.
_LEAST_GAIN, _ERRORS = 0.01, 2


@record
class RowIntervals:
    """An interval runs from equation - below × spread to equation + above × spread."""

    spread: Spread
    # For the first of `intervals.LEVELS`, as far as the held-out rows can vouch for them.
    below: Vector
    above: Vector

    def reach(
        self, encoding: Encoding, rows: Rows, values: Vector, level: float
    ) -> tuple[Vector, Vector]:
        """Return how far each row's interval goes below and above its equation's value."""
        spread = self.spread.at(*_variables(encoding, rows, values))
        return spread * self.below[place_of(level)], spread * self.above[place_of(level)]

    def fits(self, encoding: Encoding) -> bool:
        """Tell whether its parts fit each other and this encoding, as a damaged file's may not."""
        groups = len(encoding.categories) + len(encoding.flagged)
        return (
            self.below.shape == self.above.shape == (max(1, self.above.size),)
            and all(
                0 <= own.variable <= len(encoding.inputs)
                and own.knots.shape == own.values.shape == (max(1, own.values.size),)
                for own in (*self.spread.curves, self.spread.factor)
                if own
            )
            and all(
                0 <= own.variable < groups and own.values.shape == (max(1, own.values.size),)
                for own in self.spread.levels
            )
        )


def calibrate(
    encoding: Encoding,
    rows: Rows,
    values: Vector,
    residuals: Vector,
    weights: Vector,
    blocks: Indices,
    scale: TargetScale,
) -> RowIntervals | None:
    """Return intervals that vary by row, or None unless they clearly beat one width for all.

    `values` and `residuals` are held out, on the fitted scale. The blocks keep a group's rows in
    the same half. The two kinds are compared by their interval scores in the target's units.
    """
    counts, is_second_half = as_counts(weights), blocks % 2 == 1
    fewest = min(np.count_nonzero(is_second_half), np.count_nonzero(~is_second_half))
    is_exact = np.abs(residuals).mean() <= 1e-9 * np.abs(values).mean()
    if len(rows) < _LEAST_ROWS or fewest < _LEAST_ROWS / 4 or is_exact:
        return None
    variables = _variables(encoding, rows, values)
    spread, held_out = fit_spread(*variables, residuals, counts, is_second_half)
    factor = evened(variables[0][0], residuals / held_out, counts, _JUDGED_LEVEL)
    spread, held_out = replace(spread, factor=factor), held_out * factor.at([values])
    below, above = conformal_sides(residuals / held_out, counts)

    def scores(down: Vector, up: Vector) -> Vector:
        ends: Matrix = from_scale(values + np.array([-down, up, residuals]), scale)
        return interval_scores(ends[0], ends[1], ends[2], _JUDGED_LEVEL)

    place = place_of(_JUDGED_LEVEL)
    width = np.full(len(rows), conformal_widths(residuals[None], counts)[place])
    constant = scores(width, width)
    gains = (constant - scores(held_out * below[place], held_out * above[place])) / constant.mean()
    gain = np.average(gains, weights=counts)
    error = np.linalg.norm(counts * (gains - gain)) / counts.sum()
    return RowIntervals(spread, below, above) if gain > max(_LEAST_GAIN, _ERRORS * error) else None


def _variables(
    encoding: Encoding, rows: Rows, values: Vector
) -> tuple[list[Vector], list[Indices]]:
    """Return the equation's value and then the inputs; the categories and then the gaps."""
    gaps = np.isnan(rows.numbers[list(encoding.flagged)]).astype(np.intp)
    return [rounded(values), *encoding.prepared(rows, 1)], [*rows.codes, *gaps]
