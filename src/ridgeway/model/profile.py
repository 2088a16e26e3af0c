"""What a model remembers of its training rows, to explain itself and to notice drift."""

from typing import NamedTuple

import numpy as np

from ridgeway.model.dependence import Dependence
from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression, Knots, Table
from ridgeway.model.grid import level_grid, number_grid
from ridgeway.model.parts import equation_parts, explanation
from ridgeway.numerics.arrays import Matrix, Vector, reciprocal
from ridgeway.numerics.moments import measure
from ridgeway.runtime.records import record

# A column with no more values than this is described at every one of them.
_FEW_VALUES = 32
_QUANTILES, _EVEN_STEPS = 21, 12
# Past this many columns there are fewer of both, to keep the file small.
_WIDE, _WIDE_QUANTILES = 200, 11
# Shared among the columns. See `Dependence`.
_CELLS = 3_000_000


@record
class ColumnProfile:
    """Where one column's training values lie, and what the column does to the prediction."""

    column: str
    # Its mean part of the equation, on the fitted scale.
    mean_part: float
    # Its mean absolute part of a prediction, in the target's units.
    importance: float
    # Rising values of a number, or of a date in days since 1970. Empty for a column of levels,
    # whose `levels` and `shares` are in its category.
    values: tuple[float, ...]
    # Among the rows that have a value, the share that is at most each of `values`.
    shares_up_to: tuple[float, ...]
    # The mean prediction if every training row had each of `values`, or each level.
    predictions: tuple[float, ...]
    # The share of rows without a number or a date and, if any, the mean prediction for a gap.
    missing_share: float = 0.0
    missing_prediction: float | None = None


@record
class Profile:
    """A profile for each of the encoding's `columns`, in their order. It holds no row."""

    columns: tuple[ColumnProfile, ...]

    @property
    def mean_parts(self) -> Vector:
        """Each column's mean part of the equation."""
        return np.array([own.mean_part for own in self.columns])

    @property
    def ranked(self) -> list[ColumnProfile]:
        """The columns, most important first."""
        return sorted(self.columns, key=lambda own: -own.importance)


class KnownMeans(NamedTuple):
    """Means over all the rows fitted, and the targets of a sample to hold against them."""

    equation: float
    target: float
    sampled_targets: Vector


class TrainingRows(NamedTuple):
    """Rows from which a profile can be made. Those of weight 0 do not count."""

    rows: Rows
    weights: Vector
    # Given if the rows are only a sample of those fitted.
    known: KnownMeans | None = None


def profile_of(expression: Expression, encoding: Encoding, training: TrainingRows) -> Profile:
    """Return the profile. It costs a few predictions of the rows, and a sort of each input."""
    used = np.flatnonzero(training.weights)
    rows, weights = training.rows.take(used), training.weights[used] / training.weights.sum()
    columns = encoding.columns
    ruler, evaluator = _Ruler(weights, is_wide=len(columns) > _WIDE), Evaluator(encoding, rows)
    parts = equation_parts(expression, encoding, evaluator)
    if known := training.known:
        sampled = np.array([expression.intercept + parts.sum(axis=0), known.sampled_targets[used]])
        weights = _calibrated(weights, sampled, np.array([known.equation, known.target]))
    dependence = Dependence(expression, encoding, rows, weights, _CELLS // len(columns))
    means = parts @ weights
    parts = explanation(expression, parts, means, evaluator).parts
    importances = np.abs(parts, out=parts) @ weights
    heads = list(zip(columns, means.tolist(), importances.tolist(), strict=True))

    knots = {
        part.axes[0].input: part.axes[0].knots
        for part in expression.parts
        if isinstance(part, Table) and len(part.axes) == 1 and isinstance(part.axes[0], Knots)
    }
    profiles = []
    for index, numbers in enumerate(rows.numbers):
        values, shares, missing = ruler.measure(numbers, knots.get(index))
        points = np.append(values, np.nan) if missing else values
        found = dependence.on(number_grid(encoding, index, points)).tolist()
        when_missing = found.pop() if missing else None
        described = tuple(values.tolist()), tuple(shares.round(6).tolist()), tuple(found)
        profiles.append(ColumnProfile(*heads[index], *described, missing, when_missing))
    position = {category.column: index for index, category in enumerate(encoding.categories)}
    for head in heads[len(encoding.inputs) :]:
        found = dependence.on(level_grid(encoding, position[head[0]])).tolist()
        profiles.append(ColumnProfile(*head, (), (), tuple(found)))
    return Profile(tuple(profiles))


def _calibrated(weights: Vector, variables: Matrix, means: Vector) -> Vector:
    """Return the weights, which sum to 1, tilted so that the variables have these means.

    Otherwise a sample's luck would shift every effect, by more than a weak one's whole range.
    """
    moments = measure(variables, weights)
    # A spread this small is rounding, as in a model that gives only the mean.
    units = reciprocal(moments.deviation * (moments.deviation > 1e-10 * np.abs(moments.mean)))
    scores = (variables - moments.mean[:, None]) * units[:, None]
    slopes = np.linalg.lstsq(scores * weights @ scores.T, (means - moments.mean) * units, 1e-6)[0]
    tilted: Vector = weights * np.maximum(1 + slopes @ scores, 0.01)
    return tilted / float(tilted.sum())


class _Ruler:
    """Picks the values that describe a numeric column."""

    def __init__(self, weights: Vector, is_wide: bool) -> None:
        self._weights = weights
        self._even_ends = np.cumsum(weights) if np.ptp(weights) == 0 else None
        self._levels = np.linspace(0, 1, _WIDE_QUANTILES if is_wide else _QUANTILES)
        self._steps = np.linspace(0, 1, 0 if is_wide else _EVEN_STEPS)

    def measure(self, numbers: Vector, knots: Vector | None) -> tuple[Vector, Vector, float]:
        """Return the values, the share of rows up to each, and the share that is missing."""
        if (ends := self._even_ends) is None:
            order = np.argsort(numbers)
            ordered, ends = numbers[order], np.cumsum(self._weights[order])
        else:
            ordered = np.sort(numbers)
        present = int(np.searchsorted(ordered, np.nan))
        if not present:
            return np.empty(0), np.empty(0), 1.0
        missing = float(1 - ends[present - 1] / ends[-1])
        ordered, ends = ordered[:present], ends[:present] / ends[present - 1]
        if np.count_nonzero(is_last := ordered[1:] != ordered[:-1]) < _FEW_VALUES:
            values = ordered[np.append(is_last, True)]
        else:
            # Quantiles follow the rows, even steps the long tails, and knots the curve's bends.
            marks = ordered[0] + self._steps * (ordered[-1] - ordered[0])
            places = np.append(np.searchsorted(ends, self._levels), np.searchsorted(ordered, marks))
            values = ordered[np.minimum(places, present - 1)]
            if knots is not None:
                values = np.append(values, knots.clip(ordered[0], ordered[-1]))
            values = np.unique(values)
        return values, ends[np.searchsorted(ordered, values, side="right") - 1], missing
