"""From typed Arrow columns to the arrays that an encoding works on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, UNSEEN, Encoding, Rows
from ridgeway.numerics.arrays import Indices, Matrix
from ridgeway.table.arrow import TIMESTAMP, labels, numbers, to_numpy


def levels_of(batch: pa.RecordBatch, column: str, part: str) -> pa.Array:
    """Return each row's level: the column's own value, or a calendar part of its date."""
    if not part:
        return labels(batch[column])
    dates = batch[column].cast(TIMESTAMP)
    if part == "month":
        positions = pc.subtract(pc.month(dates), 1)
    else:
        positions = pc.day_of_week(dates) if part == "weekday" else pc.hour(dates)
    return pa.array(CALENDAR[part]).take(positions).fill_null(MISSING_LEVEL)


def level_codes(batch: pa.RecordBatch, encoding: Encoding) -> Indices:
    """Return each row's place among each category's levels, shape (categories, rows)."""
    codes = np.empty((len(encoding.categories), batch.num_rows), dtype=np.int32)
    for own, kind in zip(codes, encoding.categories, strict=True):
        given, known = levels_of(batch, kind.column, kind.part), pa.array(kind.levels, pa.string())
        if kind.ignores_case:
            given, known = pc.utf8_lower(given), pc.utf8_lower(known)
        found = pc.index_in(given, known)
        own[:] = to_numpy(found.fill_null(UNSEEN))
    return codes


def encode(batch: pa.RecordBatch, encoding: Encoding) -> Rows:
    """Return a typed batch as the numbers and level codes that a model works on."""
    codes = level_codes(batch, encoding)
    coded_gaps = {
        encoding.inputs.index(name): np.isin(numbers(batch, [name])[0], own)
        for name, own in encoding.missing_codes.items()
        if name in encoding.inputs
    }
    return Rows(with_gaps(batch, encoding.inputs, encoding.missing_codes), codes, coded_gaps)


def with_gaps(
    batch: pa.RecordBatch, names: Sequence[str], missing_codes: Mapping[str, Sequence[float]]
) -> Matrix:
    """Return these columns as floats, shape (columns, rows), with NaN for gaps and their codes."""
    values = numbers(batch, names)
    if not missing_codes.keys().isdisjoint(names):
        values = values.copy()
        for name, column in zip(names, values, strict=True):
            if name in missing_codes:
                column[np.isin(column, missing_codes[name])] = np.nan
    return values
