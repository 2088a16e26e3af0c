"""Moving typed columns between Arrow and NumPy."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Mask, Matrix, cached_rows

TIMESTAMP = pa.timestamp("us")
TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "date": TIMESTAMP, "text": pa.string()}
MICROSECONDS_A_DAY = 86_400_000_000
_MANY_COLUMNS = 1_000


def rows_per_partition(columns: int) -> int:
    """Return how many rows to handle at once: about 16 MB of numbers."""
    return int(np.clip(2**21 // max(columns, 1), 2**11, 2**17))


def to_numpy(array: pa.Array) -> np.ndarray:
    """Return an array, without a copy where possible. Null numbers become NaN."""
    values: np.ndarray = array.to_numpy(zero_copy_only=False)
    return values


def to_mask(array: pa.Array) -> Mask:
    """Return booleans, with False for null."""
    return to_numpy(array.fill_null(False))


def as_floats(column: pa.Array) -> pa.Array:
    """Return numbers as they are, booleans as 0 and 1, and dates as days since 1970."""
    if pa.types.is_timestamp(column.type):
        ticks = to_numpy(column.cast(pa.int64()).cast(pa.float64(), safe=False))
        return pa.array(ticks / MICROSECONDS_A_DAY)
    return column.cast(pa.float64())


def numbers(batch: pa.RecordBatch, names: Sequence[str]) -> Matrix:
    """Return these columns as floats, shape (columns, rows), with NaN where one is missing."""
    if not names or not batch.num_rows:
        return np.empty((len(names), batch.num_rows))
    if len(names) > _MANY_COLUMNS and len(groups := few_at_a_time(batch, names)) > 1:
        # Arrow would keep the memory of one large tensor to itself.
        whole, start = np.empty((len(names), batch.num_rows)), 0
        for some in groups:
            whole[start : (start := start + len(some))] = numbers(batch, some)
        return whole
    chosen = batch.select(names)
    if set(chosen.schema.types) != {pa.float64()}:
        chosen = pa.record_batch([as_floats(column) for column in chosen.columns], names=names)
    matrix: Matrix = chosen.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    return matrix


def few_at_a_time(batch: pa.RecordBatch, names: Sequence[str]) -> list[Sequence[str]]:
    """Return the names in groups whose numbers stay in the processor's cache."""
    return [names[own] for own in cached_rows(len(names), batch.num_rows)]


def labels(column: pa.Array) -> pa.Array:
    """Return a column as levels: text as it is, numbers in their shortest form, '' if missing."""
    if column.type != pa.string():
        values = to_numpy(as_floats(column)) + 0.0
        column = pa.array(values, mask=np.isnan(values)).cast(pa.string())
    return column.fill_null("")
