"""Parquet files."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ridgeway.runtime.errors import UserError
from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.sources.frame import as_pandas_shows, shown_names
from ridgeway.table.sources.source import Part, Source, held


@contextmanager
def opened(path: Path, label: str = "") -> Iterator[pq.ParquetFile]:
    """Open a Parquet file, and turn any failure to read it into a message."""
    try:
        with pq.ParquetFile(
            pa.OSFile(str(path)),
            buffer_size=2**20,
            pre_buffer=False,
            # In nanoseconds, Spark's dates past 2262 would wrap around.
            coerce_int96_timestamp_unit="us",
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{label or path} cannot be read as Parquet: {error}\n"
            "Check the path, or export it again."
        ) from error


def declared_levels(schema: pa.Schema, names: Sequence[str]) -> set[str]:
    """Return which of the `names`, one for each shown column, pandas stored as categories."""
    about = (schema.pandas_metadata or {}).get("columns", ())
    stored = {own.get("field_name") for own in about if own.get("pandas_type") == "categorical"}
    return {
        name for name, own in zip(names, shown_names(schema, names), strict=False) if own in stored
    }


@dataclass(frozen=True)
class RowGroups:
    """Some consecutive row groups of one file."""

    path: Path
    groups: range
    rows: int
    # For each of the table's columns, its name in the file.
    stored_as: dict[str, str]
    # Columns that the folders above the file give, as in `year=2024/`.
    constants: dict[str, str | None]

    def __call__(self, names: Sequence[str] | None = None) -> pa.RecordBatch:
        names = list(self.stored_as) if names is None else names
        stored = [self.stored_as[name] for name in names]
        with opened(self.path) as file:
            inside = [name for name in stored if name not in self.constants]
            table = file.read_row_groups(self.groups, inside, use_threads=False)
        columns = [
            pa.repeat(pa.scalar(self.constants[name], pa.string()), self.rows)
            if name in self.constants
            else as_pandas_shows(table.column(name), table.field(name))
            for name in stored
        ]
        return pa.record_batch(columns, names=names)


def row_groups(
    path: Path, stored_as: dict[str, str], constants: dict[str, str | None]
) -> Iterator[RowGroups]:
    """Yield a file's row groups, joined into partitions of a useful size."""
    with opened(path) as file:
        metadata = file.metadata
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    first = rows = 0
    for group, size in enumerate(sizes, start=1):
        rows += size
        if rows and (rows >= rows_per_partition(len(stored_as)) or group == len(sizes)):
            yield RowGroups(path, range(first, group), rows, stored_as, constants)
            first, rows = group, 0


class ParquetSource(Source):
    """One Parquet file, streamed."""

    def __init__(self, path: Path, label: str, wanted: Collection[str]) -> None:
        super().__init__(label)
        self._path = path
        with opened(path, label) as file:
            self.name_columns(shown_names(file.schema_arrow, wanted), wanted)
            self.declared_levels = declared_levels(file.schema_arrow, self.names)

    def parts(self) -> Iterator[Part]:
        """Yield the rows as they are read."""
        shown = set(self.header)
        with opened(self._path, self.label) as file:
            for batch in file.iter_batches(rows_per_partition(len(self.names))):
                pairs = zip(batch.columns, batch.schema, strict=True)
                columns = [
                    as_pandas_shows(own, field) for own, field in pairs if field.name in shown
                ]
                yield held(pa.record_batch(columns, names=self.names))
