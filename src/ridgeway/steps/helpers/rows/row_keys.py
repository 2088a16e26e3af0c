"""A key for each row, by which rows are ranked and cut into parts."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Indices, Keys, Mask
from ridgeway.numerics.keys import (
    cut_points,
    even_cut_points,
    ordered_keys,
    part_of,
    scramble,
    thinned,
)
from ridgeway.steps.helpers.rows.copies import content_keys
from ridgeway.table.arrow import labels, numbers, to_mask, to_numpy
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Column

# Keys take 8 bytes a row. Past this many rows they are made again for each pass instead of being
# kept, and cuts are placed by a sample of this size.
MOST_HELD = 2**22
_ROWS_AT_ONCE = 2**16
# Sets the keys of rows with a blank cell apart from the hashes of `placement.Purpose`.
_BLANK = 6


@dataclass(frozen=True)
class RowKeys:
    """The rows' keys, a stretch at a time. A cut never separates rows with equal keys."""

    rows: int
    stretches: Callable[[], Iterator[Keys]]

    @classmethod
    def _held_if_few(cls, rows: int, stretches: Callable[[], Iterator[Keys]]) -> Self:
        return cls(rows, list(stretches()).__iter__ if rows <= MOST_HELD else stretches)

    @classmethod
    def of(cls, table: Table, column: Column | None) -> Self:
        """Return keys that follow a column's values, or else the rows' numbers."""
        rows = table.schema.rows
        if column is None:
            return cls(rows, partial(_row_numbers, rows))
        work = partial(_column_keys, column)
        keys = partial(table.map, work, [column.name], range(rows), label="Placing rows")
        return cls._held_if_few(rows, keys)

    @classmethod
    def of_content(cls, table: Table) -> Self:
        """Return keys that are equal for rows with the same features."""
        rows, names = table.schema.rows, table.schema.roles.features
        keys = partial(table.map, partial(content_keys, names), names, label="Placing rows")
        return cls._held_if_few(rows, keys)

    @classmethod
    def shuffled(cls, order: Indices, rows: int, seed: int) -> Self:
        """Return each row's position once the rows in `order` are permuted as the textbook does."""
        keys = np.zeros(rows, dtype=np.uint64)
        keys[order[np.random.default_rng(seed).permutation(len(order))]] = np.arange(len(order))
        return cls(rows, [keys].__iter__)

    def hashed(self, seed: int, purpose: int) -> Self:
        """Return keys that are equal where these are, in a random order."""

        def hashes() -> Iterator[Keys]:
            return (scramble(keys, seed, purpose) for keys in self.stretches())

        return self._held_if_few(self.rows, hashes)

    def each(self, convert: Callable[[Keys], Indices]) -> Indices:
        """Return a small whole number for each row, made from its key."""
        result = np.empty(self.rows, dtype=convert(np.empty(0, dtype=np.uint64)).dtype)
        for rows, keys in self._numbered():
            result[rows] = convert(keys)
        return result

    def highest(self, among: Mask, share: float) -> Mask:
        """Return which rows have the highest keys: about ceil(share × n) of the n rows `among`."""
        keys = self._sample(among)
        points = cut_points(keys, np.array([len(keys) - math.ceil(len(keys) * share)]))
        return self.each(partial(part_of, points=points)).view(np.bool_)

    def even_parts(self, among: Mask, count: int) -> Indices:
        """Return each row's part, of at most `count` that share the rows `among` about evenly."""
        return self.each(partial(part_of, points=even_cut_points(self._sample(among), count)))

    def parts_after(self, among: Mask, share: float, count: int) -> Indices:
        """Return 0 for the lowest `share` of the rows `among`, then up to `count` even parts."""
        keys = self._sample(among)
        positions = np.linspace(share * len(keys), len(keys), count, endpoint=False)
        return self.each(partial(part_of, points=cut_points(keys, positions.astype(np.int64))))

    def _sample(self, among: Mask) -> Keys:
        share = MOST_HELD / max(1, int(np.count_nonzero(among)))
        found = []
        for rows, keys in self._numbered():
            is_taken = among[rows]
            if share < 1:
                is_taken = is_taken & thinned(np.arange(rows.start, rows.stop, dtype="u8"), share)
            found.append(keys.compress(is_taken))
        return np.concatenate(found)

    def _numbered(self) -> Iterator[tuple[slice, Keys]]:
        start = 0
        for keys in self.stretches():
            yield slice(start, start := start + len(keys)), keys


def _row_numbers(rows: int) -> Iterator[Keys]:
    for start in range(0, rows, _ROWS_AT_ONCE):
        yield np.arange(start, min(rows, start + _ROWS_AT_ONCE), dtype=np.uint64)


def _column_keys(column: Column, batch: pa.RecordBatch, rows: Indices) -> Keys:
    """Return the key of each cell. A row whose cell is blank is a group of its own."""
    if column.kind != "text":
        values = numbers(batch, [column.name])[0]
        keys, is_blank = ordered_keys(values), np.isnan(values)
    else:
        encoded = labels(batch[column.name]).dictionary_encode()
        digests = [
            hashlib.blake2b(text, digest_size=8).digest()
            for text in encoded.dictionary.cast(pa.binary()).to_pylist()
        ]
        keys = np.frombuffer(b"".join(digests), dtype="<u8")[to_numpy(encoded.indices)]
        is_blank = to_mask(batch[column.name].is_null())
    keys[is_blank] = scramble(rows[is_blank].astype(np.uint64), 0, _BLANK)
    return keys
