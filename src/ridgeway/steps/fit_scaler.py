"""Learning means, fill values, clip limits and levels from the training rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import level_codes
from ridgeway.model.encoding import CALENDAR, Encoding, Rows
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.moments import quantiles
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.sections import TransformSettings
from ridgeway.steps.helpers.columns.checks import check_data
from ridgeway.steps.helpers.columns.levels import category_of, recurs
from ridgeway.steps.helpers.columns.measuring import Seen, check_target, measure_rows, sampled_rows
from ridgeway.steps.helpers.columns.size import check_size
from ridgeway.steps.helpers.fitting.track_records import training_table
from ridgeway.steps.helpers.results import Preprocessor
from ridgeway.steps.helpers.row_records import RowCounts, Split
from ridgeway.steps.helpers.rows.placement import RowRole, target_and_weights
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample, sample_size
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Schema


def fit_scaler(run: Run) -> None:
    """Set `run.preprocessor`, `run.sample` and `run.data_findings`."""
    run.preprocessor, run.sample = learn_preprocessor(run.table, run.split, run.settings.transform)
    keeps_copies_together = run.split.row_counts.method == "content"
    run.data_findings = check_data(run.preprocessor, run.sample, keeps_copies_together)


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
    roles, counts = table.schema.roles, split.row_counts
    inputs = table.schema.numeric_inputs(counts.features)
    is_polynomial = settings.degrees != "auto"
    degrees = (1,) if settings.degrees == "auto" else settings.degrees
    codes = counts.outlier_rule.codes
    missing_codes = {name: codes[name] for name in inputs if name in codes}
    folds, repeats = int(split.folds.max()) + 1, len(split.folds) if is_polynomial else 1
    sizes = counts.rows["train"] + counts.rows["validation"], folds, repeats
    check_size(len(inputs), max(degrees), 0, *sizes)

    rows = sampled_rows(split.folds[0], sample_size(len(counts.features)))
    if settings.target in ("log", "sqrt"):
        check_target(table, split.folds[0], settings.target)
    sources = _category_sources(table.schema, counts.features, one_way)
    seen = measure_rows(table, split, inputs, missing_codes, sources, rows)
    _check_target_varies(roles.target, seen)

    parts, batches = zip(*seen.sampled, strict=True)
    values = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
    sampled, is_training = pa.concat_batches(batches), split.roles[rows] == RowRole.TRAIN
    target, weights = target_and_weights(sampled, roles)
    encoding = _encoding(table.schema, counts, seen, missing_codes, is_polynomial, earlier)
    time_input = inputs.index(counts.time_column) if counts.time_column in inputs else None
    if settings.clip is not None and max(degrees) > 1:
        trained = values[:, is_training], weights[is_training]
        encoding = _clipped(encoding, *trained, settings.clip, time_input)
    # With effects, many levels are summed by level and take next to no room.
    dense_sizes = sizes if is_polynomial else ()
    check_size(len(inputs), max(degrees), len(encoding.indicator_columns), *dense_sizes)
    is_outlier = split.roles[rows] == RowRole.OUTLIER
    per_row = is_training, is_outlier, split.folds[:, rows], split.blocks[rows]
    sample = Sample(rows, Rows(values, level_codes(sampled, encoding)), target, weights, *per_row)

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
        folds=folds,
        time_input=time_input,
        last_times=_last_times(sample, encoding, time_input, split),
        reading=table.schema.habits,
        training_table=training_table(sample, counts, roles.weight),
    )
    return preprocessor, sample


def _category_sources(
    schema: Schema, features: Sequence[str], one_way: Collection[str]
) -> list[tuple[str, str]]:
    """Return what may get levels, as (column, calendar part). A part of '' is the column itself."""
    inputs = schema.numeric_inputs(features)
    levelled = set(features) - set(inputs)
    dates = [name for name in inputs if schema.kinds[name] == "date" and name not in one_way]
    own_values = [(name, "") for name in features if name in levelled]
    return own_values + [(name, part) for name in dates for part in CALENDAR]


def _check_target_varies(target: str, seen: Seen) -> None:
    if seen.moments.deviation[-1] == 0:
        raise UserError(
            f"{quoted(target)} is {seen.moments.mean[-1]:g} in every training row, so there "
            "is nothing to predict.\nSet data.target to a column that varies."
        )


def _encoding(
    schema: Schema,
    counts: RowCounts,
    seen: Seen,
    missing_codes: dict[str, tuple[float, ...]],
    is_polynomial: bool,
    earlier: Encoding | None,
) -> Encoding:
    """Return the encoding of what the training rows show, without clip limits."""
    kinds, inputs = schema.kinds, schema.numeric_inputs(counts.features)
    dates = [name for name in inputs if kinds[name] == "date"]
    low, high = np.nan_to_num(seen.low[:-1]), np.nan_to_num(seen.high[:-1])
    spans = {name: (high - low)[inputs.index(name)] for name in dates}
    kept = {(kind.column, kind.part) for kind in earlier.categories} if earlier else set()
    categories = []
    for (name, part), levels in seen.levels.items():
        if not part:
            most = schema.roles.most_levels(is_polynomial)
            categories.append(category_of(name, part, levels, most, kinds[name] != "text"))
        elif (name, part) in kept or recurs(part, levels, spans[name], counts.rows["train"]):
            categories.append(category_of(name, part, levels, len(levels), False))
    return Encoding(
        inputs=tuple(inputs),
        dates=tuple(dates),
        booleans=tuple(name for name in counts.features if kinds[name] == "boolean"),
        units={own.name: own.unit for own in schema.columns if own.unit and own.name in inputs},
        fill=seen.moments.mean[:-1],
        low=low,
        high=high,
        clip_low=None,
        clip_high=None,
        flagged=tuple(np.flatnonzero(seen.has_gaps[:-1]).tolist()),
        categories=tuple(categories),
        missing_codes=missing_codes,
    )


def _clipped(
    encoding: Encoding, values: Matrix, weights: Vector, share: float, time_input: int | None
) -> Encoding:
    """Return the encoding with limits that cut this share off each end of the inputs' `values`."""
    lower, upper = encoding.low.copy(), encoding.high.copy()
    for index, column in enumerate(values if share else ()):
        is_present = ~np.isnan(column)
        if is_present.any():
            ends = quantiles(column[is_present], weights[is_present], np.array([share, 1 - share]))
            # A rare flag would otherwise be clipped to a constant.
            if ends[0] < ends[1]:
                lower[index], upper[index] = ends
    if time_input is not None:
        # Every future row lies past the time column's range, so clipping it would halt the trend.
        lower[time_input], upper[time_input] = -limits.MAGNITUDE, limits.MAGNITUDE
    return replace(encoding, clip_low=lower, clip_high=upper)


def _last_times(
    sample: Sample, encoding: Encoding, time_input: int | None, split: Split
) -> tuple[float, ...]:
    """Return the last time that is trained on before each fold, and then the last of all."""
    if time_input is None:
        return ()
    times, folds = np.nan_to_num(sample.rows.numbers[time_input], nan=-np.inf), sample.folds[0]
    last = float(max(encoding.high[time_input], times[~sample.is_outlier].max()))
    count = int(split.folds.max()) + 1
    starts = np.arange(count) if split.row_counts.scheme == "forward" else np.ones(count)
    before = (times[folds < start] for start in starts)
    return (*(float(own.max()) if np.isfinite(own).any() else last for own in before), last)
