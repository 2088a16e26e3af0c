"""Reading and writing the files between the stages."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from ridgeway.project import paths
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.records import from_json, to_json

T = TypeVar("T")


def damaged(path: Path) -> UserError:
    """Return the error for a stage's output that cannot be read."""
    return UserError(f"{path} is missing or damaged.\nRun `dvc repro --force` to make it again.")


def read(path: Path, kind: type[T]) -> T:
    """Return the record in a JSON file, or raise UserError."""
    try:
        return from_json(path.read_bytes(), kind)
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise damaged(path) from error


def write(path: Path, value: object) -> None:
    """Write a record as JSON, whole or not at all."""
    write_bytes(path, to_json(value))


def write_metrics(name: str, metrics: object) -> None:
    """Write a file in metrics/, rounded so that its last digits do not clutter diffs."""
    from ridgeway.steps.helpers.metrics import rounded

    write(paths.metrics(name), rounded(metrics))


class File(NamedTuple):
    """How one record is read from the project, and written to it."""

    read: Callable[[], Any]
    write: Callable[[Any], None]


def json_file(path: Path, kind: Any) -> File:
    """Keep a record of this kind as JSON."""
    return File(partial(read, path, kind), partial(write, path))


def json_key(path: Path, key: str, kind: Any) -> File:
    """Keep a record under one key of a JSON file. Each further file would slow DVC."""

    def read_key() -> Any:
        try:
            return from_json(read(path, dict[str, msgspec.Raw])[key], kind)
        except (KeyError, msgspec.DecodeError) as error:
            raise damaged(path) from error

    def write_key(value: object) -> None:
        others = {}
        with suppress(UserError):
            others = read(path, dict[str, msgspec.Raw])
        write(path, others | {key: value})

    return File(read_key, write_key)


def lazy_file(module: str, name: str) -> File:
    """Use `read_NAME` and `write_NAME` of a module that is loaded only if they are needed."""

    def call(verb: str, *arguments: Any) -> Any:
        return getattr(import_module(f"{__package__}.{module}"), f"{verb}_{name}")(*arguments)

    return File(partial(call, "read"), partial(call, "write"))
