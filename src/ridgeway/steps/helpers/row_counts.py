"""Counting and naming what became of every row and column."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ridgeway.numerics.arrays import Indices
from ridgeway.numerics.folds import Scheme
from ridgeway.runtime.errors import counted, listed, quoted
from ridgeway.settings.rows import SplitSettings
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.placement import ROLE_NAMES, RowRole, features_of, split_column
from ridgeway.steps.helpers.row_records import Outliers, RowCounts
from ridgeway.table.schema import Schema

_EXAMPLES = 30
_FEW_TEST_ROWS = 30
_MANY_OUTLIERS = 0.05


def count_rows(
    schema: Schema,
    settings: SplitSettings,
    roles: Indices,
    outliers: Outliers,
    scheme: Scheme,
    seeds: tuple[int, ...],
) -> RowCounts:
    names = ["outliers" if name == "outlier" else name for name in ROLE_NAMES]
    counts = [int(np.count_nonzero(roles == role)) for role in RowRole]
    examples = {
        names[role]: tuple(f"row {row + 1}" for row in np.flatnonzero(roles == role)[:_EXAMPLES])
        for role in RowRole
        if role >= RowRole.OUTLIER and counts[role]
    }
    if len(outliers.rows):
        worst = zip(examples["outliers"], outliers.columns, outliers.z, strict=False)
        examples["outliers"] = tuple(
            f"{row} ({outliers.rule.columns[column]}, z {z:.1f})" for row, column, z in worst
        )
    features, column = features_of(schema, settings), split_column(schema, settings)
    unused = sorted(set(schema.roles.features) - set(features))
    return RowCounts(
        rows={"read": schema.rows, **dict(zip(names, counts, strict=True))},
        skipped_lines=schema.skipped,
        examples=examples,
        features=features,
        left_out_columns=schema.roles.left_out | dict.fromkeys(unused, "marks or groups rows"),
        outlier_rule=outliers.rule,
        time_column=column.name if column and settings.method == "time" else None,
        scheme=scheme,
        fold_seeds=seeds,
        findings=(*_unreadable(schema), *_findings(roles, counts, outliers)),
    )


def _unreadable(schema: Schema) -> Iterator[Finding]:
    for column in schema.columns:
        if column.fault and schema.roles.left_out.get(column.name, "").startswith("mixed"):
            fault = column.fault
            yield Finding("mixed_column", f"{fault.finding}, so it is left out. {fault.remedy}")


def _findings(roles: Indices, counts: list[int], outliers: Outliers) -> Iterator[Finding]:
    dropped = counts[RowRole.OUTLIER]
    share = dropped / (counts[RowRole.TRAIN] + counts[RowRole.VALIDATION] + dropped)
    if share > _MANY_OUTLIERS:
        blamed = [
            f"{quoted(outliers.rule.columns[column])} ({count:,})"
            for column, count in Counter(outliers.columns.tolist()).most_common()
        ]
        yield Finding(
            "many_outliers",
            f"The outlier rule takes {share:.0%} of the rows that could train, for "
            f"{listed(blamed, 5)}. New data will have such rows too: consider outliers.z: null.",
        )
    if counts[RowRole.TEST] < _FEW_TEST_ROWS:
        rows = listed((np.flatnonzero(roles == RowRole.TEST) + 1).tolist())
        yield Finding(
            "few_test_rows",
            f"With {counted(counts[RowRole.TEST], 'test row')} ({rows}), the test scores cannot "
            "say much. Go by their intervals, and by the validation error.",
        )
