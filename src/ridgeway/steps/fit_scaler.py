"""Learning means, fill values, clip limits and levels from the training rows."""

from collections import Counter
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import encode, levels_of
from ridgeway.model.encoding import CALENDAR, Encoding
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.keys import scramble
from ridgeway.numerics.moments import Moments, measure, pool, quantiles
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.automatic import suited_degrees
from ridgeway.settings.sections import TransformSettings
from ridgeway.steps.helpers.checks import check_data
from ridgeway.steps.helpers.levels import category_of, recurs
from ridgeway.steps.helpers.placement import Purpose, RowRole, outcome_columns, target_and_weights
from ridgeway.steps.helpers.results import Preprocessor
from ridgeway.steps.helpers.row_records import NO_FOLD, Split
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample, sample_size
from ridgeway.steps.helpers.size import check_size
from ridgeway.steps.helpers.track_records import training_table
from ridgeway.table.arrow import numbers, to_numpy
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles


class _Seen(NamedTuple):
    """What some training rows show. The arrays cover the inputs and then the target."""

    moments: Moments
    low: Vector
    high: Vector
    has_gaps: Mask
    # The weight of each level, for each (column, calendar part).
    levels: dict[tuple[str, str], Counter[str]]
    sampled: list[pa.RecordBatch]


def fit_scaler(run: Run) -> None:
    """Set `run.preprocessor`, `run.sample` and `run.data_findings`."""
    run.preprocessor, run.sample = learn_preprocessor(run.table, run.split, run.settings.transform)
    run.data_findings = check_data(run.preprocessor, run.sample)


def learn_preprocessor(
    table: Table, split: Split, settings: TransformSettings
) -> tuple[Preprocessor, Sample]:
    roles, kinds, features = table.schema.roles, table.schema.kinds, split.row_counts.features
    inputs = table.schema.numeric_inputs(features)
    levelled = set(features) - set(inputs)
    dates = [name for name in inputs if kinds[name] == "date"]
    sources = [(name, "") for name in features if name in levelled]
    sources += [(name, part) for name in dates for part in CALENDAR]
    degrees = settings.degrees
    if degrees == "auto":
        degrees = suited_degrees(len(inputs), table.schema.rows)
    is_in_folds = split.folds[0] != NO_FOLD
    sizes = int(is_in_folds.sum()), int(split.folds.max()) + 1, len(split.folds)
    check_size(len(inputs), max(degrees), 0, *sizes)

    is_training = split.roles == RowRole.TRAIN
    is_sampled = _lowest_hashes(is_in_folds, sample_size(len(features)))
    if settings.target == "log":
        _check_positive(table, is_in_folds)
    work = partial(_look, roles, inputs, sources)
    columns = [*features, *outcome_columns(roles)]
    seen = reduce(_joined, table.map(work, columns, split.roles, is_sampled, label="Measuring"))
    _check_level_counts(seen)
    if seen.moments.deviation[-1] == 0:
        raise UserError(
            f"{quoted(roles.target)} is {seen.moments.mean[-1]:g} in every training row, so there "
            "is nothing to predict.\nSet data.target to a column that varies."
        )

    sampled = pa.concat_batches(seen.sampled)
    target, weights = target_and_weights(sampled, roles)
    low, high = np.nan_to_num(seen.low[:-1]), np.nan_to_num(seen.high[:-1])
    clip_limits: tuple[Vector | None, Vector | None] = None, None
    if settings.clip is not None and max(degrees) > 1:
        training = is_training[is_sampled]
        values = numbers(sampled, inputs)[:, training]
        lower, upper = _clip_limits(values, weights[training], low, high, settings.clip)
        # Every future row lies past the time column's range, so clipping it would halt the trend.
        is_time = [name == split.row_counts.time_column for name in inputs]
        lower[is_time], upper[is_time] = -limits.MAGNITUDE, limits.MAGNITUDE
        clip_limits = lower, upper
    spans = {name: (high - low)[inputs.index(name)] for name in dates}
    encoding = Encoding(
        tuple(inputs),
        tuple(dates),
        tuple(name for name in features if kinds[name] == "boolean"),
        {own.name: own.unit for own in table.schema.columns if own.unit and own.name in inputs},
        seen.moments.mean[:-1],
        low,
        high,
        *clip_limits,
        flagged=tuple(np.flatnonzero(seen.has_gaps[:-1]).tolist()),
        categories=tuple(
            category_of(name, part, counts, roles.max_levels, not part and kinds[name] != "text")
            for (name, part), counts in seen.levels.items()
            if not part or recurs(part, counts, spans[name], int(is_training.sum()))
        ),
    )
    check_size(len(inputs), max(degrees), len(encoding.indicator_columns), *sizes)
    rows = np.flatnonzero(is_sampled)
    per_row = (
        is_training[rows],
        split.roles[rows] == RowRole.OUTLIER,
        split.folds[:, rows],
        split.blocks[rows],
    )
    sample = Sample(rows, encode(sampled, encoding), target, weights, *per_row)
    preprocessor = Preprocessor(
        target=roles.target,
        log_target=settings.target == "log",
        target_mean=float(seen.moments.mean[-1]),
        degrees=tuple(sorted(set(degrees))),
        deviation=seen.moments.deviation[:-1],
        encoding=encoding,
        unpenalized=roles.unpenalized,
        empty=tuple(inputs[index] for index in np.flatnonzero(seen.moments.weight == 0)),
        fold_seeds=split.row_counts.fold_seeds,
        reading=table.schema.habits,
        training_table=training_table(sample, split.row_counts, roles.weight),
    )
    return preprocessor, sample


def _lowest_hashes(among: Mask, count: int) -> Mask:
    """Choose rows by a hash of their number, so that batching plays no part."""
    rows = np.flatnonzero(among)
    if len(rows) <= count:
        return among
    hashes = scramble(rows.view(np.uint64), 0, Purpose.SAMPLE)
    chosen = np.zeros_like(among)
    chosen[rows[hashes <= np.partition(hashes, count - 1)[count - 1]]] = True
    return chosen


def _check_positive(table: Table, among: Mask) -> None:
    target = table.schema.roles.target
    rows = np.arange(len(among))
    for _ in table.map(
        partial(_raise_unless_positive, target), [target], among, rows, label="Checking"
    ):
        pass


def _raise_unless_positive(name: str, batch: pa.RecordBatch, among: Mask, rows: Indices) -> None:
    target = numbers(batch, [name])[0]
    for place in np.flatnonzero(among & (target <= 0))[:1]:
        raise UserError(
            f"Data row {rows[place] + 1}: {quoted(name)} is {target[place]:g}, which has no log.\n"
            "Set transform.target to identity, or correct the cell."
        )


def _look(
    roles: ColumnRoles,
    inputs: list[str],
    sources: list[tuple[str, str]],
    batch: pa.RecordBatch,
    row_roles: Indices,
    is_sampled: Mask,
) -> _Seen:
    # The final model may be refitted on a validation set, and then needs that set's levels.
    is_training, is_fitted = row_roles == RowRole.TRAIN, row_roles <= RowRole.VALIDATION
    values = numbers(batch, [*inputs, roles.target]).compress(is_training, axis=1)
    weights = target_and_weights(batch, roles)[1]
    levels = {}
    for name, part in sources:
        encoded = levels_of(batch, name, part).filter(is_fitted).dictionary_encode()
        totals = np.bincount(to_numpy(encoded.indices), weights[is_fitted]).tolist()
        levels[name, part] = Counter(dict(zip(encoded.dictionary.to_pylist(), totals, strict=True)))
    return _Seen(
        measure(values, weights[is_training]),
        np.fmin.reduce(values, axis=1, initial=np.nan),
        np.fmax.reduce(values, axis=1, initial=np.nan),
        np.isnan(values.sum(axis=1)),
        levels,
        [batch.filter(is_sampled)],
    )


def _check_level_counts(seen: _Seen) -> None:
    for (name, _), counts in seen.levels.items():
        if len(counts) > limits.DISTINCT_LEVELS:
            raise UserError(
                f"{quoted(name)} has over {limits.DISTINCT_LEVELS:,} distinct values, which is the "
                "limit.\nTake it off data.features; it can still group rows as split.column."
            )


def _joined(seen: _Seen, later: _Seen) -> _Seen:
    _check_level_counts(seen)
    for source, counts in seen.levels.items():
        counts.update(later.levels[source])
    return _Seen(
        pool([seen.moments, later.moments]),
        np.fmin(seen.low, later.low),
        np.fmax(seen.high, later.high),
        seen.has_gaps | later.has_gaps,
        seen.levels,
        seen.sampled + later.sampled,
    )


def _clip_limits(
    values: Matrix, weights: Vector, low: Vector, high: Vector, share: float
) -> tuple[Vector, Vector]:
    lower, upper = low.copy(), high.copy()
    for index, column in enumerate(values if share else ()):
        is_present = ~np.isnan(column)
        if is_present.any():
            ends = quantiles(column[is_present], weights[is_present], np.array([share, 1 - share]))
            # A rare flag would otherwise be clipped to a constant.
            if ends[0] < ends[1]:
                lower[index], upper[index] = ends
    return lower, upper
