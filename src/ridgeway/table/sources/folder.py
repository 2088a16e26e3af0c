"""Folders of Parquet files, which are read where they are."""

from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from ridgeway.runtime.errors import UserError, quoted_list
from ridgeway.table.names import column_names
from ridgeway.table.sources.frame import shown_names
from ridgeway.table.sources.parquet import RowGroups, declared_levels, opened, row_groups
from ridgeway.table.sources.source import PARQUET_SUFFIXES, Source

# These formats keep deleted and replaced rows in their Parquet files. A log says which are live.
_LOGS = {"_delta_log": "a Delta", "metadata/*.metadata.json": "an Iceberg", ".hoodie": "a Hudi"}


def files_under(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield a folder's files in order, hidden ones apart. Links are followed, to each file once."""
    seen = {folder.resolve()} if seen is None else seen
    _refuse_logged_table(folder)
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith(("_", ".")))
    # A link such as `latest` gives way to the folder that it points at.
    real = {path.resolve() for path in paths if not path.is_symlink()}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} is a link to nothing.\nRestore its target, or delete it.")
        if not path.is_dir():
            yield from [] if path.is_symlink() and path.resolve() in real else [path]
        elif path.resolve() not in seen and not (path.is_symlink() and path.resolve() in real):
            seen.add(path.resolve())
            yield from files_under(path, seen)


def _refuse_logged_table(folder: Path) -> None:
    for pattern, kind in _LOGS.items():
        if any(folder.glob(pattern)):
            raise UserError(
                f"{folder} is {kind} table, whose Parquet files also hold deleted rows.\n"
                "Export its live rows to Parquet with that format's library, and give those."
            )


class FolderSource(Source):
    """All the Parquet files under a folder, in the order of their paths."""

    is_folder = True

    def __init__(self, folder: Path, wanted: Collection[str]) -> None:
        super().__init__(str(folder))
        self._parts: list[RowGroups] = []
        self.names = ()
        # Iceberg's `data`, or a partition such as `year=2024`, is part of the table above it.
        inner = folder.resolve()
        while inner.name == "data" or "=" in inner.name:
            _refuse_logged_table(inner := inner.parent)
        paths = [path.relative_to(folder) for path in files_under(folder)]
        files = [path for path in paths if path.suffix.lower() in (*PARQUET_SUFFIXES, "")]
        if not files:
            raise UserError(f"{folder} holds no Parquet files.\nSet data.path to a table.")
        self.remarks.append(f"{len(files):,} Parquet files.")
        if others := sorted(set(paths) - set(files)):
            self.remarks.append(f"Not Parquet, so not read: {quoted_list(others)}.")
        for relative in files:
            self._add(folder.absolute() / relative, relative, wanted)

    def _add(self, path: Path, relative: Path, wanted: Collection[str]) -> None:
        with opened(path) as file:
            schema = file.schema_arrow
        stored = shown_names(schema, wanted)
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
            self.declared_levels = declared_levels(schema, self.names)
        if differing := sorted(set(self.names) ^ set(stored_as)):
            raise UserError(
                f"{self.label}/{relative} and the first file differ in these columns: "
                f"{quoted_list(differing)}.\nGive all files the same columns."
            )
        self._parts += row_groups(path, {name: stored_as[name] for name in self.names}, constants)

    def parts(self) -> list[RowGroups]:
        """Return the row groups, which any machine that sees the folder can load."""
        return self._parts

    def place(self, row: int) -> str:
        """Return a row's file, and its number there."""
        for part in self._parts:
            if row < part.rows:
                before = [
                    p.rows for p in self._parts[: self._parts.index(part)] if p.path == part.path
                ]
                return f"{part.path}, row {sum(before) + row + 1}"
            row -= part.rows
        return self.label
