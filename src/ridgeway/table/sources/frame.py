"""pandas frames."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.sources.source import Part, Source, held

if TYPE_CHECKING:
    import pandas as pd


class FrameSource(Source):
    def __init__(self, frame: "pd.DataFrame", wanted: Collection[str]) -> None:
        super().__init__("The frame")
        named = [name for name in frame.index.names if name is not None]
        if named and not set(named) & set(frame.columns):
            frame = frame.reset_index(named)
        self._index = frame.index
        self.name_columns([str(name) for name in frame.columns], wanted)
        # Taking float columns one by one from pandas costs more than fitting a wide table.
        is_float = (frame.dtypes == np.float64).to_numpy()
        floats = iter(np.ascontiguousarray(frame.iloc[:, is_float].to_numpy().T))
        columns = [
            pa.array(next(floats)) if is_float[place] else _column(frame.iloc[:, place])
            for place in range(len(self.names))
        ]
        self._batch = pa.record_batch(columns, names=self.names)
        kinds = zip(self.names, self._batch.schema.types, strict=True)
        self.declared_levels = {name for name, kind in kinds if pa.types.is_dictionary(kind)}

    def parts(self) -> Iterator[Part]:
        size = rows_per_partition(len(self.names))
        for start in range(0, self._batch.num_rows, size):
            yield held(self._batch.slice(start, size))

    def place(self, row: int) -> str:
        return f"{self.label}, index {self._index[row]}"


def _column(series: "pd.Series") -> pa.Array:
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types
        column = pa.array(series.astype(str).where(series.notna()), from_pandas=True)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
