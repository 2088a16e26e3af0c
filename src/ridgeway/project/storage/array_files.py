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
        np.savez(file, np.frombuffer(to_json(about), np.uint8), *map(np.ascontiguousarray, arrays))


def read_arrays(path: Path, kind: type[T]) -> tuple[list[np.ndarray], T]:
    """Return what `write_arrays` wrote, or raise UserError."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            about, *arrays = stored.values()
        return arrays, from_json(about.tobytes(), kind)
    except (OSError, EOFError, ValueError, BadZipFile) as error:
        raise damaged(path) from error
