"""The pass over the test rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import encode
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.keys import checksum
from ridgeway.numerics.moments import Moments, measure, pool
from ridgeway.numerics.uncertainty.intervals import BLOCKS, block_sums
from ridgeway.numerics.validation.selection import finite_errors
from ridgeway.steps import remove_outliers
from ridgeway.steps.helpers.fitting.refit import block_errors
from ridgeway.steps.helpers.metrics import test_metrics
from ridgeway.steps.helpers.results import Preprocessor, TestErrors
from ridgeway.steps.helpers.row_records import OutlierRule, Split
from ridgeway.steps.helpers.rows.placement import RowRole, outcome_columns, target_and_weights
from ridgeway.steps.helpers.run import Run
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles

COVERAGE_LEVEL = 0.9

Name = TypeVar("Name", bound=str)


def test_eval(run: Run) -> None:
    """Set `run.ridge_tests` and `run.straight_test`."""
    models = {str(family): model for family, model in run.ridge.models.items()}
    if run.straight_fit:
        models["straight"] = replace(models["linear"], degree=1).with_fit(run.straight_fit)
    tests = score_on_test_rows(run.table, run.split, run.preprocessor, models)
    run.ridge_tests = {family: tests[family] for family in run.ridge.models if tests}
    if tests:
        run.straight_test = tests.get("straight", tests["linear"])
    run.metrics["test"] = test_metrics(run.ridge_tests)


def score_on_test_rows(
    table: Table, split: Split, preprocessor: Preprocessor, models: Mapping[Name, Model]
) -> dict[Name, TestErrors]:
    """Return each model's errors on the test rows, from one pass over the table."""
    if not models or not split.row_counts.rows["test"]:
        return {}
    roles, rule = table.schema.roles, split.row_counts.outlier_rule
    work = partial(_score_partition, roles, preprocessor, rule, list(models.values()))
    columns = preprocessor.encoding.columns + outcome_columns(roles)
    per_row = split.roles, split.blocks, range(table.schema.rows)
    parts = list(table.map(work, columns, *per_row, label="Scoring partitions"))
    sums = np.sum([part[0] for part in parts], axis=0)
    target = pool([part[1] for part in parts])
    rows_checksum = sum(part[2] for part in parts)
    ends = np.concatenate([part[3] for part in parts], axis=1)
    target_range, *ranges = [(float(own.min()), float(own.max())) for own in ends]

    weights, first, second, of_mean, rows_inside = sums[:5]
    per_model = sums[5:].reshape(-1, 4, BLOCKS)
    shift = target.mean[0] - preprocessor.target_mean
    # Blocks share out the total, whose digits come from the moments and not from this difference.
    shares = np.maximum(second - 2 * shift * first + shift**2 * weights, 0)
    totals = target.weight * target.deviation**2
    of_own_mean = shares * (totals[0] / shares.sum() if shares.any() else 0)
    return {
        family: TestErrors(
            errors=block_errors(
                rows_checksum,
                float(np.hypot(target.mean[0], target.deviation[0])),
                weights,
                squared,
            ),
            of_training_mean=second[weights > 0],
            of_own_mean=of_own_mean[weights > 0],
            absolute_error=float(finite_errors(absolute.sum())),
            absolute_error_of_mean=float(of_mean.sum()),
            covered=float(covered.sum()),
            rows=split.row_counts.rows["test"],
            target_range=target_range,
            prediction_range=prediction_range,
            inside_limits=None
            if rule.z is None and not rule.limits
            else (
                int(rows_inside.sum()),
                target.weight[1],
                float(finite_errors(inside.sum())),
                totals[1],
            ),
        )
        for family, (squared, absolute, covered, inside), prediction_range in zip(
            models, per_model, ranges, strict=True
        )
    }


def _score_partition(
    roles: ColumnRoles,
    preprocessor: Preprocessor,
    rule: OutlierRule,
    models: list[Model],
    batch: pa.RecordBatch,
    row_roles: Indices,
    blocks: Indices,
    row_numbers: Indices,
) -> tuple[Matrix, Moments, int, Matrix]:
    """Return sums for each block, the target's moments (all, and inside), a checksum, and ends.

    The ends are the least and most of the target and of each model's predictions, if it has rows.
    """
    is_test = row_roles == RowRole.TEST
    batch, blocks = batch.filter(is_test), blocks[is_test].astype(np.intp)
    rows = encode(batch, preprocessor.encoding)
    target, weights = target_and_weights(batch, roles)
    is_inside = remove_outliers.is_inside(rule, batch)
    centred = target - preprocessor.target_mean
    summed: list[Vector] = [
        weights * own for own in (np.ones(len(rows)), centred, centred**2, np.abs(centred))
    ] + [is_inside.astype(np.float64)]
    values = [target]
    for model in models:
        level = min(COVERAGE_LEVEL, model.highest_level)
        predicted, lower, upper = model.predict_intervals(rows, level)
        values.append(predicted)
        errors = np.abs(target - predicted)
        with np.errstate(over="ignore", invalid="ignore"):
            squared = weights * errors**2
            is_covered = (lower <= target) & (target <= upper)
            summed += [squared, weights * errors, weights * is_covered, squared * is_inside]
    return (
        np.array([block_sums(blocks, column) for column in summed]),
        measure(np.array([target, np.where(is_inside, target, np.nan)]), weights),
        checksum(row_numbers[is_test], blocks, target, weights),
        np.array([(own.min(), own.max()) if len(own) else () for own in values]),
    )
