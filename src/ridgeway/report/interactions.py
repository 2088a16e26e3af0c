"""Columns that act together: one's effect, drawn at a few values of the others."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Knots, Polynomial, Products, Slots, Table
from ridgeway.model.grid import Grid
from ridgeway.numerics.arrays import Mask, Matrix, Vector
from ridgeway.numerics.polynomial import monomials
from ridgeway.report.axes import UP, Axis
from ridgeway.report.charts import Chart
from ridgeway.report.subject import Subject
from ridgeway.report.variables import Variable

# A variable: its position in the encoding, and whether it is a category.
_Key: TypeAlias = tuple[int, bool]

_PANELS = 6
_LINES, _GRID_ROWS = 4, 8
# What adds less than this share of the equation's standard deviation is not worth a chart.
_LEAST_SHARE = 0.02
# A value in a smaller share of the rows gets no line of its own.
_RARE = 0.01
# The gap between two lines must change by this share of the chart's height.
_LEAST_DIVERGENCE = 0.05


class Cell(NamedTuple):
    """One cell of a heat map. `heat` runs from 0 for the lowest to 1 for the highest."""

    prediction: float
    heat: float
    has_rows: bool


@dataclass
class HeatMap:
    """The mean prediction at each pair of two variables' levels."""

    corner: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


class Panel(NamedTuple):
    """Two variables together, perhaps at one value of a third."""

    title: str
    chart: Chart | None
    heat_map: HeatMap | None


def interaction_panels(subject: Subject) -> list[Panel]:
    """Return the strongest interactions. One of three variables takes two panels."""
    panels: list[Panel] = []
    for keys in _strongest(subject):
        variables = [subject.variables.get(*key) for key in keys]
        if len(panels) < _PANELS and all(len(own.distinct[0]) > 1 for own in variables):
            # What has the finest axis goes across, and what has the fewest values makes panels.
            variables.sort(key=lambda own: (own.is_listed, -len(own.distinct[0])))
            panels += _panels(subject, *variables)
    return panels


def _strongest(subject: Subject) -> list[tuple[_Key, ...]]:
    """Return the sets of variables that the model multiplies, by the variance that they add."""
    rows = Evaluator(subject.model.encoding, subject.training[0])
    variances: dict[frozenset[_Key], float] = defaultdict(float)
    expression = subject.model.expression
    for part in expression.parts:
        match part:
            case Table() if 1 < len(part.axes) <= 3:
                variances[frozenset(map(_key, part.axes))] += rows.part(part).var()
            case Products():
                factors = [rows.part(factor) for factor in part.factors]
                for one, other in zip(*np.nonzero(part.coef), strict=True):
                    keys = frozenset(_key(part.factors[own].axes[0]) for own in (one, other))
                    variances[keys] += (part.coef[one, other] * factors[one] * factors[other]).var()
            case Polynomial() if part.degree > 1:
                terms = monomials(len(part.inputs), part.degree)
                for term, influence in zip(terms, subject.validation.influence, strict=False):
                    for pair in combinations(set(term), 2):
                        variances[frozenset((index, False) for index in pair)] += influence**2
    least = _LEAST_SHARE**2 * rows.equation(expression).var()
    return [
        tuple(sorted(keys))
        for keys, variance in sorted(variances.items(), key=lambda pair: -pair[1])
        if variance > least and len(keys) > 1
    ]


def _key(axis: Knots | Slots) -> _Key:
    return (axis.input, False) if isinstance(axis, Knots) else (axis.category, True)


def _settings(variable: Variable, most: int) -> list[tuple[float, Mask]]:
    """Return a few values at which to hold a variable, each with the rows that are near it."""
    if variable.category or len(variable.distinct[0]) <= most:
        values = variable.commonest(most)
        is_common = variable.shares_near(values) >= _RARE
        is_common[:2] = True
        return [(value, variable.values == value) for value in np.sort(values[is_common])]
    shares = (0.1, 0.5, 0.9) if most > 2 else (0.2, 0.8)
    values = np.unique(variable.rounded(variable.at_shares(*shares)))
    if len(values) < 2:
        others = variable.distinct[0][variable.distinct[0] != values[0]]
        values = np.sort(np.append(values, others[len(others) // 2]))
    nearest = np.abs(np.nan_to_num(variable.values) - values[:, None]).argmin(axis=0)
    return [(value, variable.is_present & (nearest == place)) for place, value in enumerate(values)]


def _panels(
    subject: Subject, across: Variable, by: Variable, third: Variable | None = None
) -> list[Panel]:
    points = np.sort(across.commonest(_GRID_ROWS)) if across.is_listed else across.points
    settings = _settings(by, _LINES)
    grid = by.grid(np.array([value for value, _ in settings])).crossed(across.grid(points))
    title = f"{across.name} and {by.name}"
    views: list[tuple[str, Grid, Mask]] = [(title, grid, across.is_present)]
    if third:
        views = [
            (
                f"{title}, when {third.name} is {third.text(value)}",
                grid.crossed(third.grid(np.array([value]))),
                across.is_present & is_near,
            )
            for value, is_near in _settings(third, 2)
        ]
    lines = np.array([subject.dependence.on(own).reshape(len(settings), -1) for _, own, _ in views])
    has_rows = np.array(
        [[_covered(across, points, near & own) for _, own in settings] for *_, near in views]
    )
    if not has_rows.any() or not (third or _diverge(lines[0], has_rows[0])):
        return []
    ends = float(lines[has_rows].min()), float(lines[has_rows].max())
    names = [by.text(value) for value, _ in settings]
    panels = []
    for (title, *_), own, is_shown in zip(views, lines, has_rows, strict=True):
        if across.is_listed:
            rows = _heat_rows([across.text(value) for value in points], own.T, is_shown.T, ends)
            panels.append(Panel(title, None, HeatMap(f"{across.name} ↓ {by.name} →", names, rows)))
            continue
        chart = Chart(title, across.axis(), Axis(subject.model.target, *ends, UP))
        for index in np.flatnonzero(is_shown.any(axis=1)):
            x, y = across.places(points)[is_shown[index]], own[index, is_shown[index]]
            chart.line(x, y, f"line c{index} d{index}", f"{by.name} = {names[index]}")
        panels.append(Panel(title, chart, None))
    return panels


def _diverge(lines: Matrix, is_shown: Mask) -> bool:
    """Tell whether the lines are far from parallel. On a log, a product may only undo the log."""
    changes = [
        np.ptp((lines[one] - lines[other])[both])
        for one, other in combinations(range(len(lines)), 2)
        if (both := is_shown[one] & is_shown[other]).any()
    ]
    return bool(max(changes, default=0) > _LEAST_DIVERGENCE * np.ptp(lines[is_shown]))


def _covered(variable: Variable, points: Vector, is_near: Mask) -> Mask:
    """Tell which points lie among these rows' values. Elsewhere the model can only guess."""
    values = variable.values[is_near]
    if variable.is_listed or variable.category or not len(values):
        return np.isin(points, values)
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    return np.asarray((points >= low) & (points <= high))


def _heat_rows(
    names: list[str], predictions: Matrix, has_rows: Mask, ends: tuple[float, float]
) -> list[tuple[str, list[Cell]]]:
    heats = (predictions - ends[0]) / (ends[1] - ends[0] or 1.0)
    return [
        (name, [Cell(*cell) for cell in zip(*row, strict=True)])
        for name, *row in zip(names, predictions, heats, has_rows, strict=True)
    ]
