"""Naming the rows with an extreme value, and the values that are codes for a gap."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import with_gaps
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.moments import Moments, measure, pool
from ridgeway.runtime.errors import quoted
from ridgeway.settings.rows import OutlierSettings
from ridgeway.steps.helpers.row_records import OutlierRule, Outliers
from ridgeway.steps.helpers.rows import odd_cells
from ridgeway.steps.helpers.rows.extremes import is_outside
from ridgeway.steps.helpers.rows.placement import (
    RowRole,
    features_of,
    outcome_columns,
    place_rows,
    split_column,
    target_and_weights,
)
from ridgeway.steps.helpers.run import Run
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles


def remove_outliers(run: Run) -> None:
    """Set `run.outliers`."""
    table = run.table
    run.placement = placed = place_rows(table, run.settings.split)
    split = placed.choice.settings
    column = split_column(table.schema, split)
    features = features_of(table.schema, split)
    time = column.name if column and split.method == "time" else None
    run.outliers = find_outliers(table, placed.roles, features, time, run.settings.outliers)


def find_outliers(
    table: Table,
    row_roles: Indices,
    features: Sequence[str],
    time: str | None,
    settings: OutlierSettings,
    slack: int = 1,
) -> Outliers:
    """Learn the rule from the TRAIN rows, or with `scope: all` the TEST rows too, and apply it.

    `slack` multiplies the number of cells in a column that can be wild.
    """
    roles, kinds = table.schema.roles, table.schema.kinds
    last_role = RowRole.TEST if settings.scope == "all" else RowRole.TRAIN
    levelled, plain = set(roles.categorical), {*roles.numeric, time}
    names = [
        name
        for name in (*features, roles.target)
        if kinds[name] == "number" and name not in levelled
    ]
    guessed = [name for name in names if name not in plain]
    odd = odd_cells.find_odd_cells(table, guessed, row_roles, last_role, slack)
    odd_cells.refuse_codes_in(roles.target, odd.codes.get(roles.target, {}))
    codes = {name: tuple(own) for name, own in odd.codes.items()}
    rule = OutlierRule(None, (), np.empty(0), np.empty(0), codes)
    if settings.z == "auto":
        rule = replace(rule, limits=odd.limits)
    elif settings.z is not None:
        rule = _with_z(rule, settings.z, table, names, row_roles <= last_role)

    rows, columns, values, z = _extreme_cells(table, rule, row_roles)
    is_scored = row_roles[rows] > last_role
    findings = [*odd_cells.code_findings(odd.codes)]
    if rule.limits is not None:
        checked = rule.checked
        cells = [
            f"row {row + 1} ({quoted(checked[column])} is {odd_cells.shown(value)})"
            for row, column, value in zip(rows, columns, values, strict=True)
        ]
        findings += odd_cells.wild_findings(cells, is_scored.tolist())
    kept = ~is_scored
    return Outliers(rule, rows[kept], columns[kept], values[kept], z[kept], tuple(findings))


def is_inside(rule: OutlierRule, batch: pa.RecordBatch) -> Mask:
    """Return which rows have no cell that the rule finds extreme."""
    is_extreme = _excess(rule, with_gaps(batch, rule.checked, rule.codes)) > 0
    return np.asarray(~is_extreme.any(axis=0))


def _excess(rule: OutlierRule, values: Matrix) -> Matrix:
    """Return a size for each cell that is above 0 if it is extreme, and highest for the worst."""
    if rule.limits:
        low, high = np.array(list(rule.limits.values())).T[..., None]
        return is_outside(values, low, high).astype(np.float64)
    z = (values - rule.mean[:, None]) / rule.deviation[:, None]
    excess: Matrix = np.fmax(np.abs(z) - (rule.z or 0), 0)
    return excess


def _with_z(
    rule: OutlierRule, z: float, table: Table, names: list[str], is_seen: Mask
) -> OutlierRule:
    roles = table.schema.roles
    work = partial(_measure, rule, names, roles)
    parts = list(table.map(work, names + outcome_columns(roles), is_seen, label="Measuring"))
    moments = pool([moments for moments, *_ in parts])
    is_binary = np.all([is_binary for _, is_binary, _ in parts], axis=0)
    applies = np.flatnonzero(~is_binary & (moments.deviation > 0))
    # ddof 1, with weights as counts of rows unless they average under 1.
    count = np.maximum(moments.weight, np.sum([rows for *_, rows in parts], axis=0))[applies]
    deviation = moments.deviation[applies] * np.sqrt(count / (count - 1))
    columns = tuple(names[place] for place in applies)
    return replace(rule, z=z, columns=columns, mean=moments.mean[applies], deviation=deviation)


def _measure(
    rule: OutlierRule, names: list[str], roles: ColumnRoles, batch: pa.RecordBatch, is_seen: Mask
) -> tuple[Moments, Mask, Indices]:
    values = with_gaps(batch, names, rule.codes).compress(is_seen, axis=1)
    is_absent = np.isnan(values)
    is_binary = np.asarray(((values == 0) | (values == 1) | is_absent).all(axis=1))
    moments = measure(values, target_and_weights(batch, roles)[1][is_seen])
    return moments, is_binary, (~is_absent).sum(axis=1)


def _extreme_cells(
    table: Table, rule: OutlierRule, roles: Indices
) -> tuple[Indices, Indices, Vector, Vector]:
    """Return each usable row that has an extreme cell, and its worst's column, value and z."""
    if not rule.checked:
        return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64), np.empty(0), np.empty(0)
    numbered = range(len(roles))
    found = table.map(partial(_flag, rule), rule.checked, roles, numbered, label="Finding outliers")
    rows, columns, values = (np.concatenate(part) for part in zip(*found, strict=True))
    if rule.z is None:
        return rows, columns, values, np.full(len(rows), np.nan)
    return rows, columns, values, (values - rule.mean[columns]) / rule.deviation[columns]


def _flag(
    rule: OutlierRule, batch: pa.RecordBatch, roles: Indices, rows: Indices
) -> tuple[Indices, Indices, Vector]:
    values = with_gaps(batch, rule.checked, rule.codes)
    excess = _excess(rule, values)
    places = np.flatnonzero((roles <= RowRole.TEST) & excess.any(axis=0))
    worst = excess[:, places].argmax(axis=0)
    return rows[places], worst, values[worst, places]
