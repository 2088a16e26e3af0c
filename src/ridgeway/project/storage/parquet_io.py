"""Writing and reading our own Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from ridgeway.project.storage.store import damaged
from ridgeway.runtime.files import replacing
from ridgeway.runtime.records import from_json, to_json

T = TypeVar("T")


@contextmanager
def opened(path: Path, **options: Any) -> Iterator[pq.ParquetFile]:
    """Open a file to read. One that cannot be read raises UserError."""
    try:
        with pq.ParquetFile(pa.OSFile(str(path)), **options) as file:
            yield file
    except (pa.ArrowInvalid, OSError, KeyError) as error:
        raise damaged(path) from error


@contextmanager
def writing(path: Path, schema: pa.Schema, **options: Any) -> Iterator[pq.ParquetWriter]:
    """Open a file to write. It appears at `path` only if the block succeeds."""
    with (
        replacing(path) as scratch,
        pa.OSFile(str(scratch), "w") as file,
        pq.ParquetWriter(file, schema, write_statistics=False, **options) as writer,
    ):
        yield writer


def describe(writer: pq.ParquetWriter, about: object) -> None:
    """Store a record in the file's metadata. Every extra file slows DVC's writes of dvc.lock."""
    writer.add_key_value_metadata({"ridgeway": to_json(about)})


def description(path: Path, kind: type[T]) -> T:
    """Return the record that `describe` stored."""
    with opened(path) as file:
        return from_json(file.metadata.metadata[b"ridgeway"], kind)
