"""Which rows can be used, and which of them are test rows. Outliers and the split both ask."""

import hashlib
import math
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Indices, Keys, Mask, Vector
from ridgeway.numerics.keys import cut_points, ordered_keys, part_of, scramble
from ridgeway.runtime.errors import UserError, quoted, quoted_list
from ridgeway.runtime.records import record
from ridgeway.settings.rows import SplitSettings
from ridgeway.table.arrow import labels, numbers, to_mask, to_numpy
from ridgeway.table.names import find, fold
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Column, ColumnRoles, Schema


class RowRole(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    OUTLIER = 3
    MISSING_TARGET = 4
    MISSING_WEIGHT = 5
    ZERO_WEIGHT = 6
    MISSING_TIME = 7


ROLE_NAMES = tuple(role.name.lower() for role in RowRole)


class Purpose(IntEnum):
    """Keeps the hashes made from one seed independent of each other."""

    TEST = 1
    VALIDATION = 2
    FOLDS = 3
    BLOCKS = 4
    SAMPLE = 5
    UNGROUPED = 6


@record
class RowFacts:
    # TRAIN for a usable row, TEST for one that `split.column` marks, or why it cannot be used.
    roles: Indices
    # Rows with equal keys stay together. Times keep their order.
    keys: Keys


def split_column(schema: Schema, split: SplitSettings) -> Column | None:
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
    weights = numbers(batch, [roles.weight])[0] if roles.weight else np.ones(batch.num_rows)
    return numbers(batch, [roles.target])[0], weights


def outcome_columns(roles: ColumnRoles) -> list[str]:
    return [roles.target, roles.weight] if roles.weight else [roles.target]


def row_facts(table: Table, split: SplitSettings) -> RowFacts:
    roles, column = table.schema.roles, split_column(table.schema, split)
    names = outcome_columns(roles) + ([column.name] if column else [])
    work = partial(_facts, roles, split, column)
    row_numbers = np.arange(table.schema.rows, dtype=np.uint64)
    parts = list(table.map(work, names, row_numbers, label="Placing rows"))
    facts = RowFacts(
        np.concatenate([part[0] for part in parts]),
        row_numbers if parts[0][1] is None else np.concatenate([part[1] for part in parts]),
    )
    if column and split.method == "column" and RowRole.TEST not in facts.roles:
        values = pc.unique(labels(table.partitions[0]([column.name]).column(0))).to_pylist()
        raise UserError(
            f"No usable row has {quoted(split.test_value)} in {quoted(column.name)}.\n"
            f"Set split.test_value to one of its values: {quoted_list(values)}."
        )
    return facts


def _facts(
    roles: ColumnRoles,
    split: SplitSettings,
    column: Column | None,
    batch: pa.RecordBatch,
    rows: Keys,
) -> tuple[Indices, Keys | None]:
    target, weights = target_and_weights(batch, roles)
    if (weights < 0).any():
        place = int(np.argmax(weights < 0))
        raise UserError(
            f"Data row {rows[place] + 1}: {quoted(roles.weight)} is {weights[place]:g}, but a "
            "weight cannot be negative.\nCorrect the cell, or set data.weight to another column."
        )
    status, keys = np.zeros(batch.num_rows, dtype=np.int8), None
    if column and split.method == "column":
        status[_is_marked(batch[column.name], column, split.test_value or "")] = RowRole.TEST
    elif column:
        keys, is_blank = _keys(batch, column)
        keys[is_blank] = scramble(rows[is_blank], 0, Purpose.UNGROUPED)
        if split.method == "time":
            status[is_blank] = RowRole.MISSING_TIME
    status[weights == 0] = RowRole.ZERO_WEIGHT
    status[np.isnan(weights)] = RowRole.MISSING_WEIGHT
    status[np.isnan(target)] = RowRole.MISSING_TARGET
    return status, keys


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


def _keys(batch: pa.RecordBatch, column: Column) -> tuple[Keys, Mask]:
    if column.kind != "text":
        values = numbers(batch, [column.name])[0]
        return ordered_keys(values), np.isnan(values)
    encoded = labels(batch[column.name]).dictionary_encode()
    digests = [
        hashlib.blake2b(text.encode(), digest_size=8).digest()
        for text in encoded.dictionary.to_pylist()
    ]
    keys = np.frombuffer(b"".join(digests), dtype="<u8")[to_numpy(encoded.indices)]
    return keys, to_mask(batch[column.name].is_null())


def hold_out(keys: Keys, among: Mask, share: float) -> Mask:
    """Return which rows have the highest keys: about ceil(share × n) of the n rows `among`."""
    count = int(among.sum())
    points = cut_points(keys[among], np.array([count - math.ceil(count * share)]))
    is_held: Mask = part_of(keys, points) == 1
    return is_held


def shuffled_keys(order: Indices, rows: int, seed: int) -> Keys:
    """Return each row's position once the rows in `order` are permuted as the textbook does."""
    keys = np.zeros(rows, dtype=np.uint64)
    keys[order[np.random.default_rng(seed).permutation(len(order))]] = np.arange(len(order))
    return keys


def place_test_rows(facts: RowFacts, split: SplitSettings, dropped: Mask) -> tuple[Mask, Keys]:
    """Return which rows are test rows, and the keys that ranked them.

    `dropped` rows leave before the split. A stable split ranks all rows regardless, so that no
    other setting can move the test rows.
    """
    is_usable = (facts.roles <= RowRole.TEST) & ~dropped
    if split.method == "column":
        return facts.roles == RowRole.TEST, facts.keys
    if split.method == "stable":
        keys = scramble(facts.keys, split.seed, Purpose.TEST)
        is_held = hold_out(keys, np.ones(len(keys), dtype=bool), split.test_size)
    else:
        keys = facts.keys
        if split.method == "shuffle":
            keys = shuffled_keys(np.flatnonzero(is_usable), len(keys), split.seed)
        is_held = hold_out(keys, is_usable, split.test_size)
    return is_held & (facts.roles <= RowRole.TEST), keys
