"""The groups of rows that share a column's value, over the whole table and in bounded memory."""

from collections.abc import Iterable
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Indices, Keys, Mask, Vector
from ridgeway.numerics.keys import ordered_keys, scramble
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.row_records import RowRole
from ridgeway.table.arrow import numbers, to_mask, to_numpy
from ridgeway.table.partitions import Table

_MOST_KEPT = 2**16
# Where more rows than this repeat an earlier value, the column groups rows. Below it, the column
# is a key with a few duplicates.
_REPEATS = 0.05


@record
class Groups:
    """The groups with the lowest hashes: all of them, or a fair sample of whole groups.

    `low` and `high` are the ends, within each group, of whatever was measured beside the column.
    """

    hashes: Keys
    rows: Indices
    low: Vector
    high: Vector
    # Rows of the table in which the column is not blank.
    present: int

    @property
    def count(self) -> int:
        """How many groups the table has: exact up to 65,535, and within about 1% above."""
        if len(self.hashes) < _MOST_KEPT:
            return len(self.hashes)
        return round((_MOST_KEPT - 1) * 2**64 / int(self.hashes[-1]))

    @property
    def repeats(self) -> bool:
        """Whether the values group rows, rather than name single rows."""
        return bool(len(self.rows) < (1 - _REPEATS) * self.rows.sum())


def groups_of(table: Table, name: str, beside: str | Indices | None = None) -> Groups:
    """Return a column's groups, with the ends in each of another column or of the roles.

    Rows that are left out have no role for this purpose.
    """
    if isinstance(beside, np.ndarray):
        parts = table.map(partial(_beside_roles, name), [name], beside, label="Counting groups")
    else:
        names = [name, beside] if beside else [name]
        parts = table.map(partial(_beside_column, name, beside), names, label="Counting groups")
    return reduce(_joined, parts)


def groups_of_keys(parts: Iterable[Keys]) -> Groups:
    """Return the groups of rows with equal hashes, given a partition at a time."""

    def of_part(hashes: Keys) -> Groups:
        zeros = np.zeros(len(hashes))
        return _merged(hashes, np.ones(len(hashes), dtype=np.int64), zeros, zeros, len(hashes))

    return reduce(_joined, map(of_part, parts))


def _beside_column(name: str, beside: str | None, batch: pa.RecordBatch) -> Groups:
    values = numbers(batch, [beside])[0] if beside else np.zeros(batch.num_rows)
    return _of_partition(name, batch, values)


def _beside_roles(name: str, batch: pa.RecordBatch, roles: Indices) -> Groups:
    return _of_partition(name, batch, np.where(roles <= RowRole.TEST, roles, np.nan))


def cell_keys(batch: pa.RecordBatch, name: str) -> tuple[Keys, Mask]:
    """Return keys that are equal where a column's cells are, and which cells are not blank."""
    if batch[name].type == pa.string():
        return _text_keys(batch[name]), to_mask(batch[name].is_valid())
    cells = numbers(batch, [name])[0]
    return ordered_keys(cells), ~np.isnan(cells)


def _of_partition(name: str, batch: pa.RecordBatch, beside: Vector) -> Groups:
    keys, is_present = cell_keys(batch, name)
    hashes, values = scramble(keys[is_present], 0, 0), beside[is_present]
    return _merged(hashes, np.ones(len(hashes), dtype=np.int64), values, values, len(hashes))


def _text_keys(column: pa.Array) -> Keys:
    """Return a quick hash of each text: the sum of its bytes, each weighed by its position."""
    encoded = column.fill_null("").dictionary_encode()
    texts = encoded.dictionary
    ends = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    lengths = np.diff(ends)
    letters = np.frombuffer(texts.buffers()[2] or b"", np.uint8, int(ends[-1]))
    weights = scramble(np.arange(lengths.max(initial=0), dtype=np.uint64), 0, 1)
    sums = np.zeros(len(letters) + 1, dtype=np.uint64)
    positions = np.arange(len(letters), dtype=np.int32) - np.repeat(ends[:-1], lengths)
    np.cumsum(weights[positions] * letters, out=sums[1:])
    keys: Keys = np.diff(sums[ends])[to_numpy(encoded.indices)]
    return keys


def _joined(one: Groups, other: Groups) -> Groups:
    return _merged(
        np.concatenate([one.hashes, other.hashes]),
        np.concatenate([one.rows, other.rows]),
        np.concatenate([one.low, other.low]),
        np.concatenate([one.high, other.high]),
        one.present + other.present,
    )


def _merged(hashes: Keys, rows: Indices, low: Vector, high: Vector, present: int) -> Groups:
    if not len(hashes):
        return Groups(hashes, rows, low, high, present)
    order = np.argsort(hashes)
    ranked = hashes[order]
    starts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
    if len(starts) > _MOST_KEPT:
        order, starts = order[: starts[_MOST_KEPT]], starts[:_MOST_KEPT]
    return Groups(
        ranked[starts],
        np.add.reduceat(rows[order], starts),
        np.fmin.reduceat(low[order], starts),
        np.fmax.reduceat(high[order], starts),
        present,
    )
