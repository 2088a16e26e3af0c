"""Tables in memory: pandas and polars frames, Arrow tables and NumPy arrays."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import strips
from ridgeway.runtime.errors import UserError
from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.sources.source import Part, Source, held

if TYPE_CHECKING:
    import pandas as pd

_PANDAS_INDEX = "__index_level_"
_WIDE = 200


class FrameSource(Source):
    """Without `names`, a plain array's columns are '0', '1', ..., as pandas would have them."""

    def __init__(self, table: Any, wanted: Collection[str], names: Sequence[str] = ()) -> None:
        super().__init__("The array" if isinstance(table, np.ndarray) else "The frame")
        self._index = getattr(table, "index", None) if is_pandas(table) else None
        header, columns = _columns_of(table)
        if not columns:
            raise UserError(f"{self.label} has no columns.\nGive a table that has.")
        self.name_columns(names or header, wanted or names)
        self._batch = pa.RecordBatch.from_arrays(columns, names=self.names)
        pairs = zip(self.names, columns, strict=True)
        self.declared_levels = {name for name, own in pairs if isinstance(own, pa.DictionaryArray)}

    def parts(self) -> Iterator[Part]:
        """Yield slices of the table, which copy nothing."""
        size = rows_per_partition(len(self.names))
        for start in range(0, self._batch.num_rows, size):
            yield held(self._batch.slice(start, size))

    def place(self, row: int) -> str:
        """Return a row's label in the index, or its position."""
        return f"{self.label}, index {row if self._index is None else self._index[row]}"


def is_pandas(table: object) -> bool:
    """Tell whether this is a pandas frame, without importing pandas."""
    return hasattr(type(table), "iloc") and getattr(table, "ndim", 0) == 2


def shown_names(schema: pa.Schema, wanted: Collection[str] = ()) -> list[str]:
    """Return the columns that pandas would show: not the unnamed index that it stores with them."""
    return [name for name in schema.names if name in wanted or not name.startswith(_PANDAS_INDEX)]


def as_pandas_shows(column: pa.Array | pa.ChunkedArray, field: pa.Field) -> pa.Array:
    """Return a column in one piece, with pandas' periods as dates and its intervals as text."""
    kind = getattr(field.type, "extension_name", None)
    kind = kind or (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not kind.startswith("pandas."):
        return getattr(column, "storage", column)
    import pandas as pd

    # Converting a period makes pandas register its types with Arrow, which can then restore them.
    pa.array(pd.PeriodIndex([], freq="D").array)
    field = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0)
    restored = field.type.wrap_array(getattr(column, "storage", column))
    return _from_pandas(pd.Series(field.type.to_pandas_dtype().__from_arrow__(restored)))


def _columns_of(table: Any) -> tuple[Sequence[str], list[pa.Array]]:
    if is_pandas(table):
        return _pandas_columns(table)
    if isinstance(table, np.ndarray) and table.ndim == 1 and table.dtype.names:
        return table.dtype.names, [_from_numpy(table[name]) for name in table.dtype.names]
    if isinstance(table, np.ndarray) and table.ndim == 2:
        array = table if np.ma.isMaskedArray(table) else np.asarray(table)
        return [str(n) for n in range(table.shape[1])], list(map(_from_numpy, array.T))
    if hasattr(table, "__arrow_c_stream__") and len(getattr(table, "shape", "..")) == 2:
        arrow = pa.table(table)
        shown = set(shown_names(arrow.schema))
        pairs = [
            pair for pair in zip(arrow.columns, arrow.schema, strict=True) if pair[1].name in shown
        ]
        return [field.name for _, field in pairs], [as_pandas_shows(*pair) for pair in pairs]
    shape = f" of shape {table.shape}" if isinstance(table, np.ndarray) else ""
    raise UserError(
        f"Got a {type(table).__name__}{shape}, which is not a table.\nGive a path, a pandas or "
        "polars DataFrame, an Arrow table, or a NumPy array of shape (rows, columns)."
    )


def _pandas_columns(frame: "pd.DataFrame") -> tuple[Sequence[str], list[pa.Array]]:
    named = [name for name in frame.index.names if name is not None]
    if named and not set(named) & set(frame.columns):
        frame = frame.reset_index(named)
    header = list(map(str, frame.columns))
    if len(header) < _WIDE:
        return header, [_from_pandas(series) for _, series in frame.items()]
    # Taking float columns one by one from pandas costs more than fitting a wide table.
    is_float, columns = (frame.dtypes == np.float64).to_numpy(), []
    for span in strips(len(header), _WIDE):
        # A few at a time mostly lie together already, and then nothing is copied.
        some, own = frame.iloc[:, span], is_float[span]
        floats = some if own.all() else some.iloc[:, own]
        rows = iter(np.ascontiguousarray(floats.to_numpy().T))
        others = (_from_pandas(some.iloc[:, place]) for place in np.flatnonzero(~own).tolist())
        columns += [pa.array(next(rows)) if is_row else next(others) for is_row in own]
    return header, columns


def _from_pandas(series: "pd.Series") -> pa.Array:
    kind = series.dtype
    if isinstance(kind, np.dtype):
        return _from_numpy(series.to_numpy())
    if kind.name.startswith("period"):
        return _from_pandas(series.dt.to_timestamp())
    inner = getattr(kind, "categories", series).dtype.name
    if inner.startswith(("interval", "period", "Sparse")):
        return _from_numpy(series.to_numpy(object))
    try:
        column = pa.array(series.array, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # categories of several types
        return _from_numpy(series.to_numpy(object))
    return as_pandas_shows(column, pa.field("", column.type))


def _from_numpy(values: np.ndarray) -> pa.Array:
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder())
    if values.dtype == np.longdouble:
        values = values.astype(np.float64)
    try:
        # NaN already means a gap among floats, so those need no mask and no copy.
        column = pa.array(values, from_pandas=values.dtype.kind != "f")
        # Arrow would move all the times to the first one's zone.
        if not getattr(column.type, "tz", None):
            return as_pandas_shows(column, pa.field("", column.type))
    except (pa.ArrowException, OverflowError, TypeError):  # objects of several types
        pass
    import pandas as pd

    series = pd.Series(values, dtype=object)
    return pa.array(
        series.map(str).where(series.notna()).to_numpy(object), pa.string(), from_pandas=True
    )
