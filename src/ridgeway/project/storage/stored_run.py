"""A run whose records live in the project's files."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ridgeway.model.file import read_model, write_model
from ridgeway.model.schema import Family
from ridgeway.numerics.problem import Fit
from ridgeway.numerics.sweep import Sweep
from ridgeway.project import paths
from ridgeway.project.storage import store
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.results import Effects, Preprocessor, TestErrors
from ridgeway.steps.helpers.row_records import RowCounts
from ridgeway.steps.helpers.run import Run


class _File(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], None]


def _json(path: Path, kind: Any) -> _File:
    return _File(partial(store.read, path, kind), partial(store.write, path))


def _parquet(module: str, name: str) -> _File:
    """Use `read_NAME` and `write_NAME` of a module that is loaded, with Arrow, only if needed."""

    def call(verb: str, *arguments: Any) -> Any:
        return getattr(import_module(f"{__package__}.{module}"), f"{verb}_{name}")(*arguments)

    return _File(partial(call, "read"), partial(call, "write"))


def _model(name: str) -> _File:
    return _File(partial(read_model, paths.model(name)), partial(write_model, paths.model(name)))


def _refits(path: Path, *families: Family) -> _File:
    return _File(partial(store.read_refits, path), partial(store.write_refits, path, families))


_FILES = {
    "table": _parquet("row_files", "table"),
    "outliers": _parquet("row_files", "outliers"),
    "split": _parquet("row_files", "split"),
    "row_counts": _json(paths.ROW_COUNTS, RowCounts),
    "preprocessor": _json(paths.SCALER, Preprocessor),
    "sample": _parquet("summary_files", "sample"),
    "data_findings": _json(paths.DATA_FINDINGS, tuple[Finding, ...]),
    "effects": _json(paths.EFFECTS, Effects),
    "folds": _parquet("summary_files", "folds"),
    "ridge_sweeps": _json(paths.RIDGE_SWEEPS, list[Sweep]),
    "ridge": _refits(paths.RIDGE_VALIDATION, "linear", "ridge"),
    "ridge_tests": _json(paths.RIDGE_TEST, dict[Family, TestErrors]),
    "straight_fit": _json(paths.STRAIGHT_FIT, Fit | None),
    "straight_test": _json(paths.STRAIGHT_TEST, TestErrors),
    "lasso_sweeps": _json(paths.LASSO_SWEEPS, list[Sweep]),
    "lasso": _refits(paths.LASSO_VALIDATION, "lasso", "elastic_net"),
    "lasso_tests": _json(paths.LASSO_TEST, dict[Family, TestErrors]),
    "best_model": _model("best"),
    "final_inputs": _parquet("summary_files", "final_inputs"),
    "final": _model("final"),
    "findings": _json(paths.FINDINGS, tuple[Finding, ...]),
}


class StoredRun(Run):
    """Reads a record from its file when a step first asks for it, and writes each one it sets."""

    def __getattr__(self, name: str) -> Any:
        if name == "best":
            return self.best_model.family
        if name not in _FILES:
            raise AttributeError(name)
        return vars(self).setdefault(name, _FILES[name].read())

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in _FILES:
            _FILES[name].write(value)
