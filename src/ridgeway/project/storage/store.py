"""The JSON files between the stages."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from ridgeway.model.file import read_model, write_model, write_unfitted
from ridgeway.model.schema import Family
from ridgeway.project import paths
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.records import from_json, to_json
from ridgeway.steps.helpers.metrics import rounded
from ridgeway.steps.helpers.results import Refits, Validation

T = TypeVar("T")


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is missing or damaged.\nRun `dvc repro --force` to make it again.")


def read(path: Path, kind: type[T]) -> T:
    try:
        return from_json(path.read_bytes(), kind)
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise damaged(path) from error


def write(path: Path, value: object) -> None:
    write_bytes(path, to_json(value))


def write_metrics(name: str, metrics: object) -> None:
    write(paths.metrics(name), rounded(metrics))


def write_refits(path: Path, expected: Iterable[Family], refits: Refits) -> None:
    for family in expected:
        if family in refits.models:
            write_model(paths.model(family), refits.models[family])
        else:
            write_unfitted(paths.model(family), family)
    write(path, refits.validations)


def read_refits(path: Path) -> Refits:
    validations = read(path, dict[Family, Validation])
    return Refits({family: read_model(paths.model(family)) for family in validations}, validations)
