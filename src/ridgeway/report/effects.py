"""Each column's effect: the mean prediction if every training row had a given value."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.report.axes import UP, Axis
from ridgeway.report.charts import Chart
from ridgeway.report.subject import Subject
from ridgeway.report.variables import Variable
from ridgeway.report.wording import percent
from ridgeway.runtime.errors import counted, number

_DRAWN_COLUMNS = 24
# A column is drawn if it has this share of the first one's importance.
_LEAST_IMPORTANCE = 0.002
_LISTED_LEVELS = 12
_BINS = 36
# A slight effect is drawn on at least this share of the largest's scale, so that it looks slight.
_LEAST_SCALE = 0.25
# A line that turns back by less than this share of its range is said to rise or to fall.
_WOBBLE = 0.1


class Level(NamedTuple):
    """One line of a list of levels."""

    name: str
    share: float
    prediction: float
    # Its dot, and the ends of the folds' range, as percentages of the list's width.
    places: Vector


@dataclass
class Effect:
    """One variable's effect in words, and as a chart or as a list of levels."""

    name: str
    text: str
    notes: list[str] = field(default_factory=list)
    chart: Chart | None = None
    levels: list[Level] = field(default_factory=list)


def drawn_columns(subject: Subject) -> list[str]:
    """Return the columns that matter enough to be drawn, the most important first."""
    ranked = subject.ranked[:_DRAWN_COLUMNS]
    return [
        own.column for own in ranked if own.importance >= _LEAST_IMPORTANCE * ranked[0].importance
    ]


def column_effects(subject: Subject) -> list[Effect]:
    """Return the effects of the most important columns, in their order."""
    variables = [
        variable
        for column in drawn_columns(subject)
        for variable in subject.variables.of_column(column)
        if variable.is_present.any()
    ]
    points = [own.commonest(_LISTED_LEVELS) if own.is_listed else own.points for own in variables]
    lines = [subject.dependence.on(own.grid(at)) for own, at in zip(variables, points, strict=True)]
    least_span = _LEAST_SCALE * max((float(np.ptp(line)) for line in lines), default=0)
    effects = []
    for variable, at, line in zip(variables, points, lines, strict=True):
        effect = (_listed if variable.is_listed else _drawn)(
            subject, variable, at, line, least_span
        )
        if _acts_with_others(subject, variable, at, line):
            effect.notes.insert(
                0, "This average hides most of its effect, which depends on other columns."
            )
        effects.append(effect)
    return effects


def _acts_with_others(subject: Subject, variable: Variable, points: Vector, line: Vector) -> bool:
    """Tell whether a column is far more important than its line alone would make it."""
    shares = variable.shares_near(points)
    # A date's parts, and gaps and levels that are not shown, have their own share of importance.
    if shares.sum() < 1 - 1e-9 or variable.column in subject.model.encoding.dates:
        return False
    importance = next(own.importance for own in subject.ranked if own.column == variable.column)
    own = float(shares @ np.abs(line - shares @ line))
    return subject.amount.slight < importance and own < importance / 3


def _ends(line: Vector, folds: tuple[Vector, Vector], least_span: float) -> tuple[float, float]:
    """Return the range of a scale. One wild fold runs off it rather than flatten the line."""
    span = max(float(np.ptp(line)), least_span)
    low = max(min(line.min(), folds[0].min()), line.min() - span / 2)
    high = min(max(line.max(), folds[1].max()), line.max() + span / 2)
    spare = max(0.0, span - (high - low)) / 2
    return low - spare, high + spare


def _drawn(
    subject: Subject, variable: Variable, points: Vector, line: Vector, least_span: float
) -> Effect:
    folds = subject.fold_range(variable.grid(points), line, variable.shares_near(points))
    low, high = _ends(line, folds, least_span)
    # Room at the bottom for the bars.
    y = Axis(subject.model.target, low - 0.16 * (high - low), high, UP)
    chart, x = Chart(variable.name, variable.axis(), y), variable.places(points)
    values, shares = variable.distinct
    if variable.is_discrete:
        is_drawn = np.isin(values, points)
        chart.bars(variable.places(values[is_drawn]), shares[is_drawn])
    else:
        is_drawn = (values >= points[0]) & (values <= points[-1])
        amounts, edges = np.histogram(variable.places(values), _BINS, (x[0], x[-1]), weights=shares)
        chart.bars((edges[1:] + edges[:-1]) / 2, amounts)
    chart.band(x, *folds)
    chart.line(x, line, "line c0")
    if variable.is_discrete:
        chart.dots(x, line, "points c0")

    notes = []
    if not variable.category and not is_drawn.all():
        notes.append(
            f"{percent(shares[~is_drawn].sum())} of the rows lie off the chart: the column runs "
            f"from {variable.text(values[0])} to {variable.text(values[-1])}."
        )
    if not variable.category and not variable.is_present.all():
        (gap,) = subject.dependence.on(variable.grid(np.array([np.nan])))
        share = percent(variable.weights[~variable.is_present].sum())
        notes.append(f"If it is missing, as in {share} of the rows: {subject.amount(gap)}.")
    if variable.category:
        return Effect(variable.name, _extremes(subject, variable, points, line), notes, chart)
    return Effect(variable.name, _course(subject, variable), notes, chart)


def _course(subject: Subject, variable: Variable) -> str:
    """Say what the line does over the middle nine tenths of the rows."""
    first, last = variable.rounded(variable.at_shares(0.05, 0.95))
    if first == last or len(variable.points) <= 2 * _LISTED_LEVELS:
        first, last = variable.points[[0, -1]]
    inner = variable.points[(variable.points > first) & (variable.points < last)]
    points = np.concatenate([[first], inner, [last]])
    line = subject.dependence.on(variable.grid(points))
    change, size = line[-1] - line[0], np.ptp(line)
    start, end = subject.amount(line[0]), subject.amount(line[-1])
    turned = np.maximum.accumulate(line * np.sign(change)) - line * np.sign(change)
    if size < subject.amount.slight or start == end or turned.max() > _WOBBLE * size:
        is_whole = len(points) == len(variable.points)
        return _extremes(
            subject, variable, points, line, "The" if is_whole else "For most rows, the"
        )
    text = (
        f"As {_short_name(variable)} goes from {variable.text(first)} to {variable.text(last)}, "
        f"the prediction {'rises' if change > 0 else 'falls'} from {start} to {end}"
    )
    chord = line[0] + change * (points - first) / (last - first)
    if np.abs(line - chord).max() > _WOBBLE * size:
        return f"{text}."
    # A step of 1 means little in a column that spans 0.3, or 300,000.
    width = float(np.ptp(variable.places(points)))
    step = 1.0 if 2 <= width < 200 else 10.0 ** np.floor(np.log10(width / 2))
    each = counted(int(step), "day") if variable.is_date and step >= 1 else number(step)
    return f"{text}, by about {number(abs(change) / width * step, 2)} for each step of {each}."


def _extremes(
    subject: Subject, variable: Variable, points: Vector, line: Vector, start: str = "The"
) -> str:
    low, high = subject.amount(line.min()), subject.amount(line.max())
    if np.ptp(line) < subject.amount.slight:
        return "Averaged over the rows, it hardly moves the prediction."
    at_low, at_high = variable.text(points[line.argmin()]), variable.text(points[line.argmax()])
    return (
        f"{start} prediction is lowest ({low}) when {_short_name(variable)} is {at_low}, "
        f"and highest ({high}) when it is {at_high}."
    )


def _short_name(variable: Variable) -> str:
    return variable.name if len(variable.name) <= 24 else "this"


def _listed(
    subject: Subject, variable: Variable, points: Vector, line: Vector, least_span: float
) -> Effect:
    values, shares = variable.distinct[0], variable.shares_near(points)
    start, notes = "The", []
    if len(values) > len(points):
        start = "Among these, the"
        notes.append(
            f"These are the commonest {len(points)} of {len(values):,} levels, with "
            f"{percent(shares.sum())} of the rows. model.effects() has them all."
        )
    if not variable.category and not variable.is_present.all():
        points = np.append(points, np.nan)
        shares = np.append(shares, variable.weights[~variable.is_present].sum())
        line = subject.dependence.on(variable.grid(points))
    folds = subject.fold_range(variable.grid(points), line, shares)
    scale = Axis("", *_ends(line, folds, least_span), (0, 100))
    places = np.transpose([scale.place(own).clip(0, 100).round(1) for own in (line, *folds)])
    levels = [
        Level(variable.text(points[index]), shares[index], line[index], places[index])
        for index in np.argsort(-line, kind="stable")
    ]
    return Effect(
        variable.name, _extremes(subject, variable, points, line, start), notes, None, levels
    )
