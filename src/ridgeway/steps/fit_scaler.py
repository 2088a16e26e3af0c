"""Learning means, fill values, clip limits and levels from the training rows."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import encode, with_gaps
from ridgeway.model.encoding import CALENDAR, Encoding
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.moments import quantiles
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.sections import TransformSettings
from ridgeway.steps.helpers.columns.checks import check_data
from ridgeway.steps.helpers.columns.levels import category_of, recurs
from ridgeway.steps.helpers.columns.measuring import check_target, measure_rows, sampled_rows
from ridgeway.steps.helpers.columns.size import check_size
from ridgeway.steps.helpers.fitting.track_records import training_table
from ridgeway.steps.helpers.results import Preprocessor
from ridgeway.steps.helpers.row_records import Split
from ridgeway.steps.helpers.rows.placement import RowRole, target_and_weights
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample, sample_size
from ridgeway.table.partitions import Table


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
    tally = split.row_counts.rows
    training_rows, repeats = tally["train"], len(split.folds) if is_polynomial else 1
    sizes = training_rows + tally["validation"], int(split.folds.max()) + 1, repeats
    check_size(len(inputs), max(degrees), 0, *sizes)

    rows = sampled_rows(split.folds[0], sample_size(len(features)))
    is_training = split.roles[rows] == RowRole.TRAIN
    if settings.target in ("log", "sqrt"):
        check_target(table, split.folds[0], settings.target)
    seen = measure_rows(table, split, inputs, missing_codes, sources, rows)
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
        values = with_gaps(sampled, inputs, missing_codes)[:, is_training]
        lower, upper = _clip_limits(values, weights[is_training], low, high, settings.clip)
        # Every future row lies past the time column's range, so clipping it would halt the trend.
        is_time = [name == split.row_counts.time_column for name in inputs]
        lower[is_time], upper[is_time] = -limits.MAGNITUDE, limits.MAGNITUDE
        clip_limits = lower, upper
    spans = {name: (high - low)[inputs.index(name)] for name in dates}
    kept = {(kind.column, kind.part) for kind in earlier.categories} if earlier else set()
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
    per_row = (
        is_training,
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
