"""Learning means, fill values, clip limits and levels from the training rows."""

from collections import Counter
from collections.abc import Collection
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import encode, levels_of, with_gaps
from ridgeway.model.encoding import CALENDAR, Encoding
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.keys import scramble
from ridgeway.numerics.moments import Moments, measure, pool, quantiles
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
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

_HASHED_AT_ONCE = 2**20


class _Seen(NamedTuple):
    """What some training rows show. The arrays cover the inputs and then the target."""

    moments: Moments
    low: Vector
    high: Vector
    has_gaps: Mask
    # The weight of each level, for each (column, calendar part).
    levels: dict[tuple[str, str], Counter[str]]
    sampled: list[pa.RecordBatch]
    # Of the validation rows too.
    target_range: tuple[float, float]
    rows: int


def fit_scaler(run: Run) -> None:
    """Set `run.preprocessor`, `run.sample` and `run.data_findings`."""
    run.preprocessor, run.sample = learn_preprocessor(run.table, run.split, run.settings.transform)
    run.data_findings = check_data(run.preprocessor, run.sample)


def learn_preprocessor(
    table: Table,
    split: Split,
    settings: TransformSettings,
    earlier: Encoding | None = None,
    one_way: Collection[str] = (),
) -> tuple[Preprocessor, Sample]:
    """Return what the training rows show, and a sample. An `earlier` encoding's parts are kept.

    A date in `one_way` gets no calendar parts, since its effect may only rise or only fall.
    """
    roles, kinds, features = table.schema.roles, table.schema.kinds, split.row_counts.features
    inputs = table.schema.numeric_inputs(features)
    levelled = set(features) - set(inputs)
    dates = [name for name in inputs if kinds[name] == "date"]
    sources = [(name, "") for name in features if name in levelled]
    sources += [(name, part) for name in dates if name not in one_way for part in CALENDAR]
    is_polynomial = settings.degrees != "auto"
    degrees = (1,) if settings.degrees == "auto" else settings.degrees
    codes = split.row_counts.outlier_rule.codes
    missing_codes = {name: codes[name] for name in inputs if name in codes}
    is_in_folds = split.folds[0] != NO_FOLD
    repeats = len(split.folds) if is_polynomial else 1
    sizes = int(np.count_nonzero(is_in_folds)), int(split.folds.max()) + 1, repeats
    check_size(len(inputs), max(degrees), 0, *sizes)

    is_training = split.roles == RowRole.TRAIN
    is_sampled = _lowest_hashes(is_in_folds, sample_size(len(features)))
    if settings.target in ("log", "sqrt"):
        _check_target(table, is_in_folds, settings.target)
    work = partial(_look, roles, inputs, missing_codes, sources)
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
        values = with_gaps(sampled, inputs, missing_codes)[:, training]
        lower, upper = _clip_limits(values, weights[training], low, high, settings.clip)
        # Every future row lies past the time column's range, so clipping it would halt the trend.
        is_time = [name == split.row_counts.time_column for name in inputs]
        lower[is_time], upper[is_time] = -limits.MAGNITUDE, limits.MAGNITUDE
        clip_limits = lower, upper
    spans = {name: (high - low)[inputs.index(name)] for name in dates}
    kept = {(kind.column, kind.part) for kind in earlier.categories} if earlier else set()
    training_rows = int(np.count_nonzero(is_training))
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
            category_of(
                name,
                part,
                counts,
                len(counts) if part else roles.most_levels(is_polynomial),
                not part and kinds[name] != "text",
            )
            for (name, part), counts in seen.levels.items()
            if not part or (name, part) in kept or recurs(part, counts, spans[name], training_rows)
        ),
        missing_codes=missing_codes,
    )
    # With effects, many levels are summed by level and take next to no room.
    check_size(
        len(inputs), max(degrees), len(encoding.indicator_columns), *sizes[: 3 * is_polynomial]
    )
    rows = np.flatnonzero(is_sampled)
    per_row = (
        is_training[rows],
        split.roles[rows] == RowRole.OUTLIER,
        split.folds[:, rows],
        split.blocks[rows],
    )
    sample = Sample(rows, encode(sampled, encoding), target, weights, *per_row)
    time = split.row_counts.time_column
    time_input = inputs.index(time) if time in inputs else None
    may_have_floor = not is_polynomial and seen.target_range[0] >= 0
    preprocessor = Preprocessor(
        target=roles.target,
        target_scale=settings.target,
        target_range=seen.target_range,
        floor=settings.floor if settings.floor != "auto" or may_have_floor else None,
        is_polynomial=is_polynomial,
        target_mean=float(seen.moments.mean[-1]),
        degrees=tuple(sorted(set(degrees))),
        deviation=seen.moments.deviation[:-1],
        encoding=encoding,
        unpenalized=roles.unpenalized,
        empty=tuple(inputs[index] for index in np.flatnonzero(seen.moments.weight == 0)),
        rows=seen.rows,
        folds=sizes[1],
        time_input=time_input,
        last_times=()
        if time_input is None
        else _last_times(sample, time_input, high[time_input], split),
        reading=table.schema.habits,
        training_table=training_table(sample, split.row_counts, roles.weight),
    )
    return preprocessor, sample


def _last_times(sample: Sample, index: int, last: float, split: Split) -> tuple[float, ...]:
    times, folds = np.nan_to_num(sample.rows.numbers[index], nan=-np.inf), sample.folds[0]
    count, last = int(split.folds.max()) + 1, float(max(last, times[~sample.is_outlier].max()))
    starts = np.arange(count) if split.row_counts.scheme == "forward" else np.ones(count)
    before = (times[folds < start] for start in starts)
    return (*(float(own.max()) if np.isfinite(own).any() else last for own in before), last)


def _lowest_hashes(among: Mask, count: int) -> Mask:
    """Choose rows by a hash of their number, so that batching plays no part."""
    if np.count_nonzero(among) <= count:
        return among
    rows = np.empty(0, dtype=np.int64)
    for start in range(0, len(among), _HASHED_AT_ONCE):
        rows = np.append(rows, start + np.flatnonzero(among[start : start + _HASHED_AT_ONCE]))
        if len(rows) > count:
            hashes = scramble(rows.view(np.uint64), 0, Purpose.SAMPLE)
            rows = rows[hashes <= np.partition(hashes, count - 1)[count - 1]]
    chosen = np.zeros_like(among)
    chosen[rows] = True
    return chosen


def _check_target(table: Table, among: Mask, scale: TargetScale) -> None:
    target = table.schema.roles.target
    work = partial(_raise_unless_on_scale, target, scale)
    for _ in table.map(work, [target], among, range(len(among)), label="Checking"):
        pass


def _raise_unless_on_scale(
    name: str, scale: TargetScale, batch: pa.RecordBatch, among: Mask, rows: Indices
) -> None:
    target = numbers(batch, [name])[0]
    is_off, word = (target <= 0, "log") if scale == "log" else (target < 0, "square root")
    for place in np.flatnonzero(among & is_off)[:1]:
        raise UserError(
            f"Data row {rows[place] + 1}: {quoted(name)} is {target[place]:g}, which has no "
            f"{word}.\nSet transform.target to identity, or correct the cell."
        )


def _look(
    roles: ColumnRoles,
    inputs: list[str],
    missing_codes: dict[str, tuple[float, ...]],
    sources: list[tuple[str, str]],
    batch: pa.RecordBatch,
    row_roles: Indices,
    is_sampled: Mask,
) -> _Seen:
    # The final model may be refitted on a validation set, and then needs that set's levels.
    is_training, is_fitted = row_roles == RowRole.TRAIN, row_roles <= RowRole.VALIDATION
    values = with_gaps(batch, [*inputs, roles.target], missing_codes).compress(is_training, axis=1)
    target, weights = target_and_weights(batch, roles)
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
        (
            float(target.min(initial=np.inf, where=is_fitted)),
            float(target.max(initial=-np.inf, where=is_fitted)),
        ),
        int(np.count_nonzero(is_fitted)),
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
        (
            min(seen.target_range[0], later.target_range[0]),
            max(seen.target_range[1], later.target_range[1]),
        ),
        seen.rows + later.rows,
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
