"""The JSON files between the stages."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from ridgeway.errors import UserError
from ridgeway.files import write_bytes
from ridgeway.model.file import read_model, write_model, write_unfitted
from ridgeway.model.fitted import Family, Model
from ridgeway.project import paths
from ridgeway.records import from_json, to_json
from ridgeway.steps.metrics import rounded
from ridgeway.steps.results import TestErrors, Validation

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


def write_models(models: Mapping[Family, Model], *expected: Family) -> None:
    for family in expected:
        if family in models:
            write_model(paths.model(family), models[family])
        else:
            write_unfitted(paths.model(family), family)


def read_models(families: Iterable[Family]) -> dict[Family, Model]:
    return {family: read_model(paths.model(family)) for family in families}


def read_validations() -> dict[Family, Validation]:
    kind = dict[Family, Validation]
    return read(paths.RIDGE_VALIDATION, kind) | read(paths.LASSO_VALIDATION, kind)


def read_tests() -> dict[Family, TestErrors]:
    kind = dict[Family, TestErrors]
    return read(paths.RIDGE_TEST, kind) | read(paths.LASSO_TEST, kind)
