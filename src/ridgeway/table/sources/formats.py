"""Choosing the source for a path or a frame. Each format's libraries load only when needed."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ridgeway.runtime.errors import UserError
from ridgeway.settings.data import Reading
from ridgeway.table.sources.source import PARQUET_SUFFIXES, Source

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_source(table: TableLike, reading: Reading, wanted: Collection[str]) -> Source:
    """Open a table. The `wanted` column names show which line is the header, and which sheet."""
    if not isinstance(table, str | os.PathLike):
        from ridgeway.table.sources.frame import FrameSource

        if not hasattr(table, "iloc") or table.ndim != 2:
            raise UserError(f"Got a {type(table).__name__}.\nGive a pandas DataFrame or a path.")
        return FrameSource(table, wanted)
    path = Path(table)
    if not path.exists():
        raise UserError(f"{path} does not exist.\nCorrect the path, or fetch it with `dvc pull`.")
    if path.is_dir() or path.suffix.lower() in PARQUET_SUFFIXES:
        from ridgeway.table.sources.parquet import FolderSource, ParquetSource

        return FolderSource(path, wanted) if path.is_dir() else ParquetSource(path, wanted)
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        from ridgeway.table.sources.workbook import WorkbookSource

        return WorkbookSource(path, reading, wanted)
    from ridgeway.table.sources.delimited import DelimitedSource

    return DelimitedSource(path, reading, wanted)
