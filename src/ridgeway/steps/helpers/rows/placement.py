"""Which rows can be used, and which of them are test rows. Outliers and the split both ask."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.runtime.errors import UserError, quoted, quoted_list
from ridgeway.settings.rows import SplitSettings
from ridgeway.steps.helpers.row_records import ROLE_NAMES as ROLE_NAMES
from ridgeway.steps.helpers.row_records import RowRole as RowRole
from ridgeway.steps.helpers.rows.row_keys import RowKeys
from ridgeway.steps.helpers.rows.split_choice import SplitChoice, choose_split
from ridgeway.table.arrow import labels, numbers, to_mask
from ridgeway.table.names import find, fold
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Column, ColumnRoles, Schema


class Purpose(IntEnum):
    """Keeps the hashes made from one seed independent of each other."""

    TEST = 1
    VALIDATION = 2
    FOLDS = 3
    BLOCKS = 4
    SAMPLE = 5


@dataclass(frozen=True)
class Placement:
    """The test rows, and what is needed to cut the other rows into folds."""

    choice: SplitChoice
    # TRAIN, TEST, or why the row cannot be used. `split` goes on to write in this array.
    roles: Indices
    # Rows with equal keys stay together. Times keep their order.
    keys: RowKeys
    # The keys whose highest values took the test rows.
    ranks: RowKeys


def split_column(schema: Schema, split: SplitSettings) -> Column | None:
    """Return the column that `split.column` names, having checked that it can do the job."""
    if split.column is None:
        return None
    names = [column.name for column in schema.columns]
    column = schema.columns[
        names.index(find(split.column, names, "The table", "Correct split.column."))
    ]
    if column.name == schema.roles.target:
        raise UserError(f"split.column is the target, {quoted(column.name)}.\nName another column.")
    if split.method == "time" and column.fault:
        fault = column.fault
        raise UserError(f"Data row {fault.row + 1}: {fault.finding}.\n{fault.remedy}")
    if split.method == "time" and column.kind not in ("number", "date"):
        raise UserError(
            f"{quoted(column.name)} holds neither dates nor numbers, so it cannot order the rows.\n"
            "Set split.column to a column that does, or write its dates in full, as in 2024-01-31."
        )
    return column


def features_of(schema: Schema, split: SplitSettings) -> tuple[str, ...]:
    """Return the features. A column that marks or groups rows is never one."""
    column = split_column(schema, split)
    barred = column.name if column and split.method != "time" else None
    features = tuple(name for name in schema.roles.features if name != barred)
    if not features:
        raise UserError(
            f"The only feature, {quoted(barred)}, is split.column, which is never a feature.\n"
            "List another under data.features."
        )
    return features


def target_and_weights(batch: pa.RecordBatch, roles: ColumnRoles) -> tuple[Vector, Vector]:
    """Return each row's target, and its weight, which is 1 if no column gives one."""
    weights = numbers(batch, [roles.weight])[0] if roles.weight else np.ones(batch.num_rows)
    return numbers(batch, [roles.target])[0], weights


def outcome_columns(roles: ColumnRoles) -> list[str]:
    """Return the columns that `target_and_weights` reads."""
    return [roles.target, roles.weight] if roles.weight else [roles.target]


def place_rows(table: Table, given: SplitSettings, dropped: Indices | None = None) -> Placement:
    """Settle the method, and hold back the test rows.

    The rows numbered in `dropped` leave before the split. A stable split ranks all rows
    regardless, so that no other setting can move the test rows.
    """
    choice = choose_split(table, given)
    split = choice.settings
    column = split_column(table.schema, split)
    roles = _usable_rows(table, split, column)
    if column and split.method == "time":
        column = replace(column, name=table.schema.ordering_column(column.name))
    if split.method == "content":
        keys = ranks = RowKeys.of_content(table)
    else:
        keys = ranks = RowKeys.of(table, None if split.method == "column" else column)
    if split.method != "column" and split.test_size:
        is_hashed = split.method in ("stable", "content")
        among = (roles == RowRole.TRAIN) | is_hashed
        if is_hashed:
            ranks = keys.hashed(split.seed, Purpose.TEST)
        elif dropped is not None:
            among[dropped] = False
        if split.method == "shuffle":
            ranks = RowKeys.shuffled(np.flatnonzero(among), len(roles), split.seed)
        is_held = ranks.highest(among, split.test_size)
        is_held &= roles == RowRole.TRAIN
        roles[is_held] = RowRole.TEST
    return Placement(choice, roles, keys, ranks)


def _usable_rows(table: Table, split: SplitSettings, column: Column | None) -> Indices:
    """Return TRAIN for a usable row, TEST for one that the column marks, or why it is neither."""
    column = column if split.method in ("column", "time") else None
    names = outcome_columns(table.schema.roles) + ([column.name] if column else [])
    work = partial(_statuses, table.schema.roles, column, split.test_value)
    roles, start = np.empty(table.schema.rows, dtype=np.int8), 0
    for part in table.map(work, names, range(len(roles)), label="Placing rows"):
        roles[start : (start := start + len(part))] = part
    if column and split.method == "column" and RowRole.TEST not in roles:
        values = pc.unique(labels(table.partitions[0]([column.name]).column(0))).to_pylist()
        raise UserError(
            f"No usable row has {quoted(split.test_value)} in {quoted(column.name)}.\n"
            f"Set split.test_value to one of its values: {quoted_list(values)}."
        )
    return roles


def _statuses(
    roles: ColumnRoles,
    column: Column | None,
    marker: str | None,
    batch: pa.RecordBatch,
    rows: Indices,
) -> Indices:
    target, weights = target_and_weights(batch, roles)
    if (weights < 0).any():
        place = int(np.argmax(weights < 0))
        raise UserError(
            f"Data row {rows[place] + 1}: {quoted(roles.weight)} is {weights[place]:g}, but a "
            "weight cannot be negative.\nCorrect the cell, or set data.weight to another column."
        )
    status = np.zeros(batch.num_rows, dtype=np.int8)
    if column and marker is not None:
        status[_is_marked(batch[column.name], column, marker)] = RowRole.TEST
    elif column:
        status[np.isnan(numbers(batch, [column.name])[0])] = RowRole.MISSING_TIME
    status[weights == 0] = RowRole.ZERO_WEIGHT
    status[np.isnan(weights)] = RowRole.MISSING_WEIGHT
    status[np.isnan(target)] = RowRole.MISSING_TARGET
    return status


def _is_marked(values: pa.Array, column: Column, marker: str) -> Mask:
    from ridgeway.table.parsing.cells import cells_of

    if column.kind == "text":
        spellings = [
            text for text in pc.unique(labels(values)).to_pylist() if fold(text) == fold(marker)
        ]
        return to_mask(pc.is_in(labels(values), pa.array(spellings, pa.string())))
    cells = cells_of(pa.array([marker]))
    wanted = [labels(cells.read(style))[0].as_py() for style in (column.style, ".", "boolean")]
    return to_mask(pc.equal(labels(values), next(filter(None, wanted), marker)))
