"""Where the model is worst, from rows that were each predicted by a fit that did not see them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.report.axes import ACROSS, UP, Axis, DateAxis
from ridgeway.report.charts import Chart
from ridgeway.report.subject import Subject
from ridgeway.report.variables import Variable

_PLOTTED_ROWS = 1_500
_LEAST_ROWS = 10
_WORST, _WORST_OF_A_COLUMN = 8, 2
# Among many groups, chance reaches this many standard errors.
_CHANCE = 3
_SEARCHED_COLUMNS = 100
_PERIODS = 24
_SHOWN_COLUMNS = 3


class Group(NamedTuple):
    """How far off the model is on some rows, in the target's units."""

    name: str
    rows: int
    # The mean size of a miss and the mean of predicted minus actual, and their standard errors.
    error: float
    bias: float
    error_se: float
    bias_se: float

    @property
    def is_biased(self) -> bool:
        """Whether the bias is too large to be chance."""
        return abs(self.bias) > _CHANCE * self.bias_se

    def stands_out(self, overall: "Group") -> bool:
        """Tell whether it is clearly harder than all the rows, or leans clearly otherwise."""
        is_harder = self.error - overall.error > _CHANCE * self.error_se
        return is_harder or (
            self.is_biased and abs(self.bias - overall.bias) > _CHANCE * self.bias_se
        )


class WorstRow(NamedTuple):
    """A row, counted from 1, with its values in the most important columns."""

    number: int
    actual: float
    predicted: float
    cells: list[tuple[str, str]]


class Misses:
    """The held-out errors of the chosen model, cut up in the ways that the page shows."""

    def __init__(self, subject: Subject) -> None:
        sample, self._subject = subject.sample, subject
        self._positions = np.array(subject.validation.positions, dtype=np.intp)
        self._rows = sample.rows.take(self._positions)
        self._actual, self._weights = (
            sample.target[self._positions],
            sample.weights[self._positions],
        )
        self._predicted = subject.validation.predicted
        self._errors = self._predicted - self._actual

    @cached_property
    def overall(self) -> Group:
        """All the held-out rows."""
        return self._group("All rows", np.arange(len(self._errors)))

    def by_prediction(self) -> list[Group]:
        """Return up to five groups of equal size, from the lowest predictions to the highest."""
        amount, groups = self._subject.amount, []
        for own in _equal_groups(self._predicted, 5):
            low, high = amount(self._predicted[own].min()), amount(self._predicted[own].max())
            groups.append(self._group(low if low == high else f"{low} to {high}", own))
        return groups

    def by_level(self) -> list[Group]:
        """Return the levels, and gaps, that are clearly harder than the rest, or biased."""
        groups = [
            group
            for profile in self._subject.model.profile.ranked[:_SEARCHED_COLUMNS]
            for variable in self._subject.variables.of_column(profile.column)
            for group in _hardest(self._levels(variable), _WORST_OF_A_COLUMN)
        ]
        return _hardest(groups, _WORST)

    def over_time(self) -> Chart | None:
        """Return error and bias by period, if the rows have a date or were split by time."""
        if time := self._time():
            label, times = time.name, time.of(self._rows)
        elif label := self._subject.row_counts.time_column or "":
            label = f"stretches of {label}, earliest first"
            times = self._subject.sample.blocks[self._positions].astype(np.float64) + 1
        else:
            return None
        known = np.flatnonzero(~np.isnan(times))
        periods = [known[own] for own in _equal_groups(times[known], _PERIODS, 3 * _LEAST_ROWS)]
        if len(periods) < 2:
            return None
        x = np.array([times[own].mean() for own in periods])
        groups = [self._group("", own) for own in periods]
        errors, biases = np.transpose([(own.error, own.bias) for own in groups])
        chart = Chart(
            "Over time",
            (DateAxis if time and time.is_date else Axis)(label, x[0], x[-1], ACROSS),
            Axis(self._subject.model.target, min(0, biases.min()), errors.max(), UP),
        )
        chart.line(x[[0, -1]], np.zeros(2), "mark")
        chart.line(x, errors, "line c0", "average miss")
        chart.line(x, biases, "line c1 d1", "bias: above 0 is too high")
        return chart

    def worst_rows(self) -> list[WorstRow]:
        """Return the rows with the largest misses."""
        subject = self._subject
        variables = [
            subject.variables.of_column(own.column)[0] for own in subject.ranked[:_SHOWN_COLUMNS]
        ]
        return [
            WorstRow(
                int(subject.sample.row_numbers[self._positions[row]]) + 1,
                self._actual[row],
                self._predicted[row],
                [(own.name, own.text(own.of(self._rows)[row], in_full=True)) for own in variables],
            )
            for row in np.argsort(-np.abs(self._errors), kind="stable")[:_WORST]
        ]

    def scatter_charts(self) -> list[Chart]:
        """Return actual values and residuals against the predictions, for some of the rows."""
        step = 1 + len(self._actual) // _PLOTTED_ROWS
        actual, predicted = self._actual[::step], self._predicted[::step]
        ends = np.array([min(actual.min(), predicted.min()), max(actual.max(), predicted.max())])
        across = Axis("predicted", predicted.min(), predicted.max(), ACROSS)
        fit = Chart("Actual against predicted", across, Axis("actual", ends[0], ends[1], UP))
        fit.dots(predicted, actual, "dots c0")
        fit.line(ends, ends, "mark", "a perfect prediction")
        errors = predicted - actual
        rest = Chart("Misses", across, Axis("predicted minus actual", *_ends(errors), UP))
        rest.dots(predicted, errors, "dots c0")
        rest.line(ends, np.zeros(2), "mark", "above it, the prediction is too high")
        return [fit, rest]

    def _time(self) -> Variable | None:
        encoding, column = self._subject.model.encoding, self._subject.row_counts.time_column
        names = [
            name for name in ([column] if column else encoding.dates) if name in encoding.inputs
        ]
        return self._subject.variables.of_column(names[0])[0] if names else None

    def _levels(self, variable: Variable) -> list[Group]:
        values, groups = variable.of(self._rows), []
        kinds, counts = np.unique(
            values if variable.is_discrete else values[np.isnan(values)], return_counts=True
        )
        for value in kinds[counts >= max(_LEAST_ROWS, len(values) // 200)]:
            rows = np.isnan(values) if np.isnan(value) else values == value
            groups.append(self._group(f"{variable.name} = {variable.text(value)}", rows))
        return [
            own
            for own in groups
            if own.error > self._subject.amount.slight and own.stands_out(self.overall)
        ]

    def _group(self, name: str, rows: Indices | Mask) -> Group:
        shares = self._weights[rows] / self._weights[rows].sum()
        values = np.array([np.abs(self._errors[rows]), self._errors[rows]])
        means = values @ shares
        standard_errors = np.hypot.reduce(shares * (values - means[:, None]), axis=1)
        return Group(name, len(shares), *means.tolist(), *standard_errors.tolist())


def _hardest(groups: list[Group], most: int) -> list[Group]:
    return sorted(groups, key=lambda own: -own.error)[:most]


def _ends(errors: Vector) -> tuple[float, float]:
    return min(0.0, float(errors.min())), max(0.0, float(errors.max()))


def _equal_groups(values: Vector, most: int, least_rows: int = _LEAST_ROWS) -> list[Indices]:
    """Return the positions in each of some groups of about equal size. Ties stay together."""
    if not len(values):
        return []
    count = int(np.clip(len(values) // least_rows, 1, most))
    cuts = np.sort(values)[np.arange(1, count) * len(values) // count]
    bins = np.searchsorted(cuts, values, side="right")
    return [np.flatnonzero(bins == own) for own in np.unique(bins)]
