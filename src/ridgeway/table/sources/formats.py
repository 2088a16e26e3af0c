"""Choosing the source for a path or a frame. Each format's libraries load only when needed."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from ridgeway.runtime.errors import UserError
from ridgeway.settings.data import Reading
from ridgeway.table.sources.frame import FrameSource
from ridgeway.table.sources.source import PARQUET_SUFFIXES, Scratch, Source

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """Anything that hands over Arrow data, as a polars frame or an Arrow table does."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


TableLike: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | ArrowStream | np.ndarray"

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_source(table: TableLike, reading: Reading, wanted: Collection[str]) -> Source:
    """Open a table. The `wanted` column names show which line is the header, and which sheet."""
    if not isinstance(table, str | os.PathLike):
        return FrameSource(table, wanted)
    from ridgeway.table.sources.archives import ARCHIVE_SUFFIXES, unpack

    path = Path(table)
    if not path.exists():
        raise UserError(f"{path} does not exist.\nCorrect the path, or fetch it with `dvc pull`.")
    if path.is_dir():
        from ridgeway.table.sources.folder import FolderSource

        return FolderSource(path, wanted)
    if path.suffix.lower() not in ARCHIVE_SUFFIXES:
        return _open_file(path, str(path), reading, wanted)
    scratch = Scratch()
    source = _open_file(unpack(path, scratch.path), str(path), reading, wanted)
    source.scratch.append(scratch)
    return source


def _open_file(path: Path, label: str, reading: Reading, wanted: Collection[str]) -> Source:
    if path.suffix.lower() in PARQUET_SUFFIXES:
        from ridgeway.table.sources.parquet import ParquetSource

        return ParquetSource(path, label, wanted)
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        from ridgeway.table.sources.workbook import WorkbookSource

        return WorkbookSource(path, label, reading, wanted)
    from ridgeway.table.sources.delimited import DelimitedSource

    return DelimitedSource(path, label, reading, wanted)
