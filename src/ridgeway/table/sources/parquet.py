"""Parquet files, and folders of them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from ridgeway.runtime.errors import UserError, quoted_list
from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.names import column_names
from ridgeway.table.sources.source import PARQUET_SUFFIXES, Part, Source, held


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(pa.OSFile(str(path)), buffer_size=2**20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path} cannot be read as Parquet: {error}\nCheck the path, or export it again."
        ) from error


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
        with _opened(self.path) as file:
            inside = [name for name in stored if name not in self.constants]
            table = file.read_row_groups(self.groups, inside, use_threads=False)
        columns = [
            pa.repeat(pa.scalar(self.constants[name], pa.string()), self.rows)
            if name in self.constants
            else table.column(name).combine_chunks()
            for name in stored
        ]
        return pa.record_batch(columns, names=names)


def row_groups(
    path: Path, stored_as: dict[str, str], constants: dict[str, str | None]
) -> Iterator[RowGroups]:
    """Yield a file's row groups, joined into partitions of a useful size."""
    with _opened(path) as file:
        metadata = file.metadata
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    first = rows = 0
    for group, size in enumerate(sizes, start=1):
        rows += size
        if rows and (rows >= rows_per_partition(len(stored_as)) or group == len(sizes)):
            yield RowGroups(path, range(first, group), rows, stored_as, constants)
            first, rows = group, 0


class ParquetSource(Source):
    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        super().__init__(str(path))
        self._path = path
        with _opened(path) as file:
            self.name_columns(file.schema_arrow.names, wanted)

    def parts(self) -> Iterator[Part]:
        with _opened(self._path) as file:
            for batch in file.iter_batches(rows_per_partition(len(self.names))):
                yield held(batch.rename_columns(self.names))


class FolderSource(Source):
    """All the Parquet files under a folder, in the order of their paths."""

    is_folder = True

    def __init__(self, folder: Path, wanted: Collection[str]) -> None:
        super().__init__(str(folder))
        self._parts: list[RowGroups] = []
        self.names = ()
        paths = sorted(
            path.relative_to(folder)
            for path in folder.rglob("*")
            if path.is_file()
            if not any(part.startswith(("_", ".")) for part in path.relative_to(folder).parts)
        )
        files = [path for path in paths if path.suffix.lower() in (*PARQUET_SUFFIXES, "")]
        if not files:
            raise UserError(f"{folder} holds no Parquet files.\nSet data.path to a table.")
        self.remarks.append(f"{len(files):,} Parquet files.")
        if others := sorted(set(paths) - set(files)):
            self.remarks.append(f"Not Parquet, so not read: {quoted_list(others)}.")
        for relative in files:
            self._add(folder.absolute() / relative, relative, wanted)

    def _add(self, path: Path, relative: Path, wanted: Collection[str]) -> None:
        with _opened(path) as file:
            stored = file.schema_arrow.names
        pairs = [unquote(part).split("=", 1) for part in relative.parent.parts if "=" in part]
        constants = {
            name: None if value == "__HIVE_DEFAULT_PARTITION__" else value
            for name, value in pairs
            if name not in stored
        }
        stored = [*stored, *constants]
        stored_as = dict(zip(column_names(stored, wanted, self.label), stored, strict=True))
        if not self.names:
            self.name_columns(stored, wanted)
        if differing := sorted(set(self.names) ^ set(stored_as)):
            raise UserError(
                f"{self.label}/{relative} and the first file differ in these columns: "
                f"{quoted_list(differing)}.\nGive all files the same columns."
            )
        self._parts += row_groups(path, {name: stored_as[name] for name in self.names}, constants)

    def parts(self) -> list[RowGroups]:
        return self._parts

    def place(self, row: int) -> str:
        for part in self._parts:
            if row < part.rows:
                before = [
                    p.rows for p in self._parts[: self._parts.index(part)] if p.path == part.path
                ]
                return f"{part.path}, row {sum(before) + row + 1}"
            row -= part.rows
        return self.label
