"""Counting and naming what became of every row and column."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ridgeway.numerics.arrays import Indices
from ridgeway.numerics.validation.folds import Scheme
from ridgeway.runtime.errors import counted, listed, quoted
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.row_records import Outliers, RowCounts
from ridgeway.steps.helpers.rows.copies import content_groups
from ridgeway.steps.helpers.rows.groups import groups_of
from ridgeway.steps.helpers.rows.odd_cells import shown
from ridgeway.steps.helpers.rows.placement import (
    ROLE_NAMES,
    Placement,
    RowRole,
    features_of,
    split_column,
)
from ridgeway.steps.helpers.rows.split_choice import question_of
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Schema

_EXAMPLES = 30
_ROWS_AT_ONCE = 2**20
_FEW_TEST_ROWS = 30
_MANY_OUTLIERS = 0.05


def count_rows(
    table: Table, placed: Placement, outliers: Outliers, scheme: Scheme, seeds: tuple[int, ...]
) -> RowCounts:
    """Return the account of a split whose rows all have their last roles."""
    schema, roles, settings = table.schema, placed.roles, placed.choice.settings
    assert settings.method != "auto"
    rows, examples = tally(roles, outliers)
    features, column = features_of(schema, settings), split_column(schema, settings)
    name = column.name if column else None
    unused = sorted(set(schema.roles.features) - set(features))
    groups = None
    if name and settings.method == "stable":
        own = placed.choice.groups or groups_of(table, name)
        groups = own.count if own.repeats else None
    elif settings.method == "content":
        own = content_groups(table)
        groups = own.count if own.repeats else None
    return RowCounts(
        rows=rows,
        skipped_lines=schema.skipped,
        examples=examples,
        features=features,
        left_out_columns=schema.roles.left_out | dict.fromkeys(unused, "marks or groups rows"),
        outlier_rule=outliers.rule,
        time_column=name if settings.method == "time" else None,
        scheme=scheme,
        fold_seeds=seeds,
        findings=(
            *_unreadable(schema),
            *_repeated_ids(table, roles, name, settings.method),
            *outliers.findings,
            *_findings(roles, rows, outliers),
        ),
        method=settings.method,
        column=name,
        question=question_of(replace(settings, column=name), groups is not None),
        groups=groups,
        fold_seeds_are_automatic=settings.fold_seeds == "auto",
        guesses=schema.guesses,
    )


def tally(roles: Indices, outliers: Outliers) -> tuple[dict[str, int], dict[str, tuple[str, ...]]]:
    """Return how many rows have each role, and the first few that are left out for each reason."""
    names = ["outliers" if name == "outlier" else name for name in ROLE_NAMES]
    counts = [int(np.count_nonzero(roles == role)) for role in RowRole]
    examples = {
        names[role]: tuple(f"row {row + 1}" for row in _first_rows(roles, role))
        for role in RowRole
        if role >= RowRole.OUTLIER and counts[role]
    }
    if len(outliers.rows):
        checked = outliers.rule.checked
        cells = zip(
            examples["outliers"], outliers.columns, outliers.values, outliers.z, strict=False
        )
        examples["outliers"] = tuple(
            f"{row} ({checked[column]}, {shown(value) if np.isnan(z) else f'z {z:.1f}'})"
            for row, column, value, z in cells
        )
    return {"read": len(roles), **dict(zip(names, counts, strict=True))}, examples


def _first_rows(roles: Indices, role: RowRole) -> list[int]:
    """Return the first few rows with a role, without listing them all."""
    found: list[int] = []
    for start in range(0, len(roles), _ROWS_AT_ONCE):
        found += (
            start + np.flatnonzero(roles[start : start + _ROWS_AT_ONCE] == role)[:_EXAMPLES]
        ).tolist()
        if len(found) >= _EXAMPLES:
            break
    return found[:_EXAMPLES]


def _repeated_ids(
    table: Table, roles: Indices, column: str | None, method: str
) -> Iterator[Finding]:
    for name in table.schema.roles.ids:
        if name == column:
            continue
        groups = groups_of(table, name, roles)
        is_tested = groups.high == RowRole.TEST
        tested, shared = is_tested.sum(), (is_tested & (groups.low < RowRole.TEST)).sum()
        if shared:
            share = f"{shared / tested:.0%}" if shared > tested / 100 else "Under 1%"
            remedy = (
                "set split.method to stable and split.column to"
                if method != "stable"
                else "set split.column to"
            )
            yield Finding(
                "repeated_id",
                f"{share} of the test rows' {quoted(name)} values are in the training rows too. So "
                "the test score is for known IDs, and may be far better than for new ones. To ask "
                f"about new ones, {remedy} {quoted(name)}.",
            )


def _unreadable(schema: Schema) -> Iterator[Finding]:
    for column in schema.columns:
        if column.fault and schema.roles.left_out.get(column.name, "").startswith("mixed"):
            fault = column.fault
            yield Finding("mixed_column", f"{fault.finding}, so it is left out. {fault.remedy}")


def _findings(roles: Indices, rows: dict[str, int], outliers: Outliers) -> Iterator[Finding]:
    dropped = rows["outliers"]
    share = dropped / (rows["train"] + rows["validation"] + dropped)
    if share > _MANY_OUTLIERS and outliers.rule.z is not None:
        blamed = [
            f"{quoted(outliers.rule.checked[column])} ({count:,})"
            for column, count in Counter(outliers.columns.tolist()).most_common()
        ]
        yield Finding(
            "many_outliers",
            f"The outlier rule takes {share:.0%} of the rows that could train, for "
            f"{listed(blamed, 5)}. New data will have such rows too: consider outliers.z: auto.",
        )
    if rows["test"] < _FEW_TEST_ROWS:
        numbered = listed([row + 1 for row in _first_rows(roles, RowRole.TEST)])
        yield Finding(
            "few_test_rows",
            f"With {counted(rows['test'], 'test row')} ({numbered}), the test scores cannot "
            "say much. Go by their intervals, and by the validation error.",
        )
