"""Finding the date that a table's rows are in order of."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.steps.helpers.rows.groups import groups_of
from ridgeway.table.arrow import labels, numbers, to_numpy
from ridgeway.table.partitions import Table

_LEAST_DATES = 5
# A time split cannot use a row without a date.
_MOST_BLANK = 0.05
# Rows in no order step back half of the time. Series that follow each other, with five or more
# dates each, do so under a fifth of the time, whichever columns tell them apart.
_MOST_BACKWARD = 0.2
# Fewer steps than this can be nearly in order by chance.
_MANY_STEPS = 12
_HEAD = 50_000


def usable_dates(table: Table, test_size: float) -> dict[str, int]:
    """Return the date columns that a time split could cut, with the most folds that each allows."""
    found = {}
    for column in table.schema.columns:
        if column.kind != "date" or column.fault:
            continue
        dates = groups_of(table, column.name, column.name)
        if dates.count < _LEAST_DATES or dates.present < (1 - _MOST_BLANK) * table.schema.rows:
            continue
        ends = np.cumsum(dates.rows[np.argsort(dates.low)])
        # Forward folds take one more date than there are folds.
        folds = int(np.count_nonzero(ends <= ends[-1] - math.ceil(ends[-1] * test_size))) - 1
        if folds >= 2 and dates.rows.max() <= ends[-1] / 2:
            found[column.name] = folds
    return found


def ordering_date(table: Table, dates: Sequence[str]) -> str | None:
    """Return the date that the rows best follow, up or down, overall or within some levels."""
    backward = {name: _backward_share(_steps_overall(table, name)) for name in dates}
    if dates and min(backward.values()) >= _MOST_BACKWARD:
        backward = _backward_within_levels(table, dates)
    best = min(backward, key=backward.__getitem__, default=None)
    return best if best and backward[best] < _MOST_BACKWARD else None


def _steps(values: Vector, is_counted: np.ndarray | bool = True) -> Indices:
    """Return how many steps between neighbours go up, and how many go down."""
    change = np.diff(values)
    return np.array([((change > 0) & is_counted).sum(), ((change < 0) & is_counted).sum()])


def _backward_share(steps: Indices) -> float:
    total = steps.sum()
    if total < (_MANY_STEPS if steps.min() else _LEAST_DATES - 1):
        return 1.0
    return float(steps.min() / total)


def _steps_overall(table: Table, name: str) -> Indices:
    name = table.schema.ordering_column(name)
    parts = list(table.map(partial(_steps_and_ends, name), [name], label="Reading dates"))
    ends = np.concatenate([ends for _, ends in parts])
    across = _steps(ends, np.arange(len(ends) - 1) % 2 == 1)
    total: Indices = across + np.sum([steps for steps, _ in parts], axis=0)
    return total


def _steps_and_ends(name: str, batch: pa.RecordBatch) -> tuple[Indices, Vector]:
    values = numbers(batch, [name])[0]
    values = values[~np.isnan(values)]
    return _steps(values), np.concatenate([values[:1], values[-1:]])


def _backward_within_levels(table: Table, dates: Sequence[str]) -> dict[str, float]:
    """Look for series whose rows are interleaved, which shows early in the table if at all."""
    schema, roles = table.schema, table.schema.roles
    levelled = set(roles.features) - set(schema.numeric_inputs(roles.features))
    names = sorted((levelled | set(roles.ids)) - set(dates))
    backward = dict.fromkeys(dates, 1.0)
    head = first_rows(table, [*dates, *names])
    values = numbers(head, dates)
    for name in names:
        codes = to_numpy(labels(head[name]).dictionary_encode().indices)
        order = np.argsort(codes, kind="stable")
        is_same_level = np.diff(codes[order]) == 0
        for date, own in zip(dates, values, strict=True):
            steps = _steps(own[order], is_same_level)
            if steps.sum() >= (_LEAST_DATES - 1) * (codes.max() + 1):
                backward[date] = min(backward[date], _backward_share(steps))
    return backward


def first_rows(table: Table, names: Sequence[str]) -> pa.RecordBatch:
    """Return up to 50,000 rows from the top of the table, however it is partitioned."""
    parts, wanted = [], _HEAD
    for partition in table.partitions:
        parts.append(partition(names).slice(0, wanted))
        if (wanted := wanted - partition.rows) <= 0:
            break
    return pa.concat_batches(parts)
