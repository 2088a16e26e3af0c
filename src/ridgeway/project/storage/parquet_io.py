"""Writing and reading our own Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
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


def write_arrays(path: Path, arrays: Sequence[np.ndarray], about: object = None) -> None:
    """Write arrays as the row groups of one column of floats, with their shapes in the metadata."""
    shapes = {"shapes": to_json([array.shape for array in arrays])}
    schema = pa.schema([pa.field("value", pa.float64(), nullable=False)], shapes)
    with writing(path, schema, compression="none", use_dictionary=False) as writer:
        for array in filter(np.size, arrays):
            values = np.ascontiguousarray(array, dtype=np.float64).ravel()
            writer.write_batch(pa.record_batch([pa.array(values)], schema=schema))
        describe(writer, about)


def read_arrays(path: Path) -> list[np.ndarray]:
    """Return what `write_arrays` wrote, as views of one block of memory."""
    with opened(path) as file:
        shapes = from_json(file.schema_arrow.metadata[b"shapes"], list[list[int]])
        values = np.empty(file.metadata.num_rows)
        start = 0
        for group in range(file.num_row_groups):
            for chunk in file.read_row_group(group, use_threads=False).column(0).chunks:
                values[start : start + len(chunk)] = chunk.to_numpy()
                start += len(chunk)
    parts = np.split(values, np.cumsum([int(np.prod(shape)) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
