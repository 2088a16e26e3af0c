"""The pass that measures the training rows, counts their levels and samples them."""

from collections import Counter
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import levels_of, with_gaps
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.keys import scramble
from ridgeway.numerics.moments import Moments, measure, pool
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.steps.helpers.row_records import NO_FOLD, Split
from ridgeway.steps.helpers.rows.placement import (
    Purpose,
    RowRole,
    outcome_columns,
    target_and_weights,
)
from ridgeway.table.arrow import few_at_a_time, numbers, to_numpy
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles

_HASHED_AT_ONCE = 2**20


class Seen(NamedTuple):
    """What some training rows show. The arrays cover the inputs and then the target."""

    moments: Moments
    low: Vector
    high: Vector
    has_gaps: Mask
    # The weight of each level, for each (column, calendar part).
    levels: dict[tuple[str, str], Counter[str]]
    # The sample, in parts: its inputs, and its columns that have levels or the outcome.
    sampled: list[tuple[Matrix, pa.RecordBatch]]
    # Of the validation rows too.
    target_range: tuple[float, float]
    rows: int


def measure_rows(
    table: Table,
    split: Split,
    inputs: list[str],
    missing_codes: dict[str, tuple[float, ...]],
    sources: list[tuple[str, str]],
    sampled: Indices,
) -> Seen:
    """Pass over the rows once. `sources` are the categories, as (column, calendar part)."""
    roles = table.schema.roles
    work = partial(_look, roles, inputs, missing_codes, sources, sampled)
    columns = [*split.row_counts.features, *outcome_columns(roles)]
    per_row = split.roles, range(table.schema.rows)
    seen = reduce(_joined, table.map(work, columns, *per_row, label="Measuring"))
    _check_level_counts(seen)
    return seen


def sampled_rows(folds: Indices, count: int) -> Indices:
    """Choose rows that have a fold, by a hash of their number so that batching plays no part."""
    rows = np.empty(0, dtype=np.int64)
    for start in range(0, len(folds), _HASHED_AT_ONCE):
        own = folds[start : start + _HASHED_AT_ONCE]
        rows = np.append(rows, start + np.flatnonzero(own != NO_FOLD))
        if len(rows) > count:
            hashes = scramble(rows.view(np.uint64), 0, Purpose.SAMPLE)
            rows = rows[hashes <= np.partition(hashes, count - 1)[count - 1]]
    return rows


def check_target(table: Table, folds: Indices, scale: TargetScale) -> None:
    """Raise unless every row that has a fold has a target on this scale."""
    target = table.schema.roles.target
    work = partial(_raise_unless_on_scale, target, scale)
    for _ in table.map(work, [target], folds, range(len(folds)), label="Checking"):
        pass


def _raise_unless_on_scale(
    name: str, scale: TargetScale, batch: pa.RecordBatch, folds: Indices, rows: Indices
) -> None:
    target = numbers(batch, [name])[0]
    is_off, word = (target <= 0, "log") if scale == "log" else (target < 0, "square root")
    for place in np.flatnonzero(is_off & (folds != NO_FOLD))[:1]:
        raise UserError(
            f"Data row {rows[place] + 1}: {quoted(name)} is {target[place]:g}, which has no "
            f"{word}.\nSet transform.target to identity, or correct the cell."
        )


def _look(
    roles: ColumnRoles,
    inputs: list[str],
    missing_codes: dict[str, tuple[float, ...]],
    sources: list[tuple[str, str]],
    sampled: Indices,
    batch: pa.RecordBatch,
    row_roles: Indices,
    rows: Indices,
) -> Seen:
    # The final model may be refitted on a validation set, and then needs that set's levels.
    is_training, is_fitted = row_roles == RowRole.TRAIN, row_roles <= RowRole.VALIDATION
    target, weights = target_and_weights(batch, roles)
    training, first = np.flatnonzero(is_training), int(rows[0]) if len(rows) else 0
    taken = sampled[slice(*np.searchsorted(sampled, [first, first + len(rows)]))] - first
    names, training_weights = [*inputs, roles.target], weights.take(training)
    sample, measures, start = np.empty((len(names), len(taken))), [], 0
    for some in few_at_a_time(batch, names):
        values = with_gaps(batch, some, missing_codes)
        sample[start : (start := start + len(some))] = values.take(taken, axis=1)
        values = values.take(training, axis=1)
        ends = (own.reduce(values, axis=1, initial=np.nan) for own in (np.fmin, np.fmax))
        moments = vars(measure(values, training_weights)).values()
        measures.append([*moments, *ends, values.sum(axis=1)])
    weight, mean, deviation, low, high, totals = np.concatenate(measures, axis=1)
    levels = {}
    for name, part in sources:
        encoded = levels_of(batch, name, part).filter(is_fitted).dictionary_encode()
        sums = np.bincount(to_numpy(encoded.indices), weights[is_fitted]).tolist()
        levels[name, part] = Counter(dict(zip(encoded.dictionary.to_pylist(), sums, strict=True)))
    others = list(dict.fromkeys([*(name for name, _ in sources), *outcome_columns(roles)]))
    fitted = target.compress(is_fitted)
    return Seen(
        Moments(weight, mean, deviation),
        low,
        high,
        np.isnan(totals),
        levels,
        [(sample[:-1], batch.select(others).take(taken))],
        (float(fitted.min(initial=np.inf)), float(fitted.max(initial=-np.inf))),
        len(fitted),
    )


def _check_level_counts(seen: Seen) -> None:
    for (name, _), counts in seen.levels.items():
        if len(counts) > limits.DISTINCT_LEVELS:
            raise UserError(
                f"{quoted(name)} has over {limits.DISTINCT_LEVELS:,} distinct values, which is the "
                "limit.\nTake it off data.features; it can still group rows as split.column."
            )


def _joined(seen: Seen, later: Seen) -> Seen:
    _check_level_counts(seen)
    for source, counts in seen.levels.items():
        counts.update(later.levels[source])
    return Seen(
        pool([seen.moments, later.moments]),
        np.fmin(seen.low, later.low),
        np.fmax(seen.high, later.high),
        seen.has_gaps | later.has_gaps,
        seen.levels,
        seen.sampled + later.sampled,
        (
            min(seen.target_range[0], later.target_range[0]),
            max(seen.target_range[1], later.target_range[1]),
        ),
        seen.rows + later.rows,
    )
