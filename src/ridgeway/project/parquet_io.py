"""Writing and reading our own Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ridgeway.files import replacing
from ridgeway.project.store import damaged
from ridgeway.records import from_json, to_json


@contextmanager
def opened(path: Path, **options: Any) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(pa.OSFile(str(path)), **options) as file:
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        raise damaged(path) from error


@contextmanager
def writing(path: Path, schema: pa.Schema, **options: Any) -> Iterator[pq.ParquetWriter]:
    with replacing(path) as scratch, pa.OSFile(str(scratch), "w") as file:
        with pq.ParquetWriter(file, schema, write_statistics=False, **options) as writer:
            yield writer


def write_arrays(path: Path, arrays: Sequence[np.ndarray], about: object = None) -> None:
    """Write arrays as the row groups of one column of floats, with their shapes in the metadata."""
    metadata = {"shapes": to_json([array.shape for array in arrays]), "about": to_json(about)}
    schema = pa.schema([pa.field("value", pa.float64(), nullable=False)], metadata)
    with writing(path, schema, compression="none", use_dictionary=False) as writer:
        for array in filter(np.size, arrays):
            values = np.ascontiguousarray(array, dtype=np.float64).ravel()
            writer.write_batch(pa.record_batch([pa.array(values)], schema=schema))


def read_arrays(path: Path) -> tuple[list[np.ndarray], bytes]:
    """Return the arrays, and the JSON of what was said about them."""
    with opened(path) as file:
        metadata = file.schema_arrow.metadata
        shapes = from_json(metadata[b"shapes"], list[list[int]])
        values = np.empty(file.metadata.num_rows)
        start = 0
        for group in range(file.num_row_groups):
            for chunk in file.read_row_group(group, use_threads=False).column(0).chunks:
                values[start : start + len(chunk)] = chunk.to_numpy()
                start += len(chunk)
    parts = np.split(values, np.cumsum([int(np.prod(shape)) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)], metadata[
        b"about"
    ]
