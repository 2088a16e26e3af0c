"""Naming the rows with an extreme value in a numeric feature or the target."""

from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.moments import Moments, measure, pool
from ridgeway.settings.rows import OutlierSettings, SplitSettings
from ridgeway.steps.helpers.placement import (
    RowRole,
    features_of,
    outcome_columns,
    place_test_rows,
    row_facts,
    target_and_weights,
)
from ridgeway.steps.helpers.row_records import OutlierRule, Outliers
from ridgeway.steps.helpers.run import Run
from ridgeway.table.arrow import numbers
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles


def remove_outliers(run: Run) -> None:
    """Set `run.outliers`."""
    run.outliers = find_outliers(run.table, run.settings.outliers, run.settings.split)


def find_outliers(table: Table, settings: OutlierSettings, split: SplitSettings) -> Outliers:
    schema, roles = table.schema, table.schema.roles
    kinds, features = schema.kinds, features_of(schema, split)
    if settings.z is None:
        no_rows, empty = np.empty(0, dtype=np.int64), np.empty(0)
        return Outliers(OutlierRule(None, (), empty, empty), no_rows, no_rows, empty)

    facts = row_facts(table, split)
    is_seen = facts.roles <= RowRole.TEST
    if settings.scope == "train":
        is_seen &= ~place_test_rows(facts, split, np.zeros_like(is_seen))[0]
    names = [
        name
        for name in (*features, roles.target)
        if kinds[name] == "number" and name not in roles.categorical
    ]
    columns = names + outcome_columns(roles)
    parts = list(table.map(partial(_measure, names, roles), columns, is_seen, label="Measuring"))
    moments = pool([moments for moments, *_ in parts])
    is_binary = np.all([is_binary for _, is_binary, _ in parts], axis=0)
    applies = np.flatnonzero(~is_binary & (moments.deviation > 0))
    # ddof 1, with weights as counts of rows unless they average under 1.
    count = np.maximum(moments.weight, np.sum([rows for *_, rows in parts], axis=0))[applies]
    deviation = moments.deviation[applies] * np.sqrt(count / (count - 1))
    rule = OutlierRule(
        settings.z, tuple(names[i] for i in applies), moments.mean[applies], deviation
    )

    row_numbers = np.arange(schema.rows)
    found = table.map(partial(_flag, rule), columns, is_seen, row_numbers, label="Finding outliers")
    return Outliers(rule, *(np.concatenate(part) for part in zip(*found, strict=True)))


def z_scores(rule: OutlierRule, batch: pa.RecordBatch) -> Matrix:
    """Return the z of each of the rule's columns, and 0 where a value is missing."""
    scores = (numbers(batch, rule.columns) - rule.mean[:, None]) / rule.deviation[:, None]
    scores[np.isnan(scores)] = 0.0
    return scores


def _measure(
    names: list[str], roles: ColumnRoles, batch: pa.RecordBatch, is_seen: Mask
) -> tuple[Moments, Mask, Indices]:
    values = numbers(batch, names).compress(is_seen, axis=1)
    is_absent = np.isnan(values)
    is_binary = np.asarray(((values == 0) | (values == 1) | is_absent).all(axis=1))
    moments = measure(values, target_and_weights(batch, roles)[1][is_seen])
    return moments, is_binary, (~is_absent).sum(axis=1)


def _flag(
    rule: OutlierRule, batch: pa.RecordBatch, is_seen: Mask, rows: Indices
) -> tuple[Indices, Indices, Vector]:
    assert rule.z is not None
    scores = z_scores(rule, batch)
    is_outlier = is_seen & (np.abs(scores) > rule.z).any(axis=0)
    if not is_outlier.any():
        return rows[:0], rows[:0], np.empty(0)
    scores = scores[:, is_outlier]
    worst = np.abs(scores).argmax(axis=0)
    return rows[is_outlier], worst, scores[worst, np.arange(len(worst))]
