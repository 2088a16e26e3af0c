"""Writing files so that a half-written one is never taken for a result."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ridgeway.runtime.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove(scratch)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            _remove(scratch)
    except OSError as error:
        raise UserError(
            f"Could not write {path}: {error.strerror or error}.\n"
            "Free some space or make the folder writable, then run it again."
        ) from error


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def read_if_present(path: Path) -> bytes | None:
    """Return a file's contents, or None if there is no such file."""
    return path.read_bytes() if path.exists() else None


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, making its folder if need be."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def refuse_to_overwrite(output: Path, *inputs: Path) -> None:
    """Raise if `output` is one of `inputs` under any name, or lies in one that is a folder."""
    for source in inputs:
        same = output.exists() and source.exists() and output.samefile(source)
        if same or output.resolve().is_relative_to(source.resolve()):
            raise UserError(
                f"Writing {output} would change the input {source}.\nChoose another output with -o."
            )
