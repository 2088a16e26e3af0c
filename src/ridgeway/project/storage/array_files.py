"""Files of arrays. They are NumPy's own, so a stage that reads no rows need not load Arrow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from ridgeway.project.storage.store import damaged
from ridgeway.runtime.files import replacing
from ridgeway.runtime.records import from_json, to_json

T = TypeVar("T")


def write_arrays(path: Path, arrays: Sequence[np.ndarray], about: object = None) -> None:
    """Write arrays, with a record about them."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        record = np.frombuffer(to_json((len(arrays), about)), np.uint8)
        np.savez(file, record, *map(np.ascontiguousarray, arrays))


def read_arrays(path: Path, kind: type[T]) -> tuple[list[np.ndarray], T]:
    """Return what `write_arrays` wrote, or raise UserError."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            record, *arrays = stored.values()
        count, about = from_json(bytes(record), tuple[int, kind])  # type: ignore[valid-type]
    except (OSError, EOFError, ValueError, RuntimeError, BadZipFile) as error:
        raise damaged(path) from error
    if len(arrays) != count:
        raise damaged(path)
    return arrays, about
