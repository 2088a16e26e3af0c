"""Where the records of the fit are kept: all that comes after the split."""

from functools import partial
from pathlib import Path

from ridgeway.model.file import read_model, write_model, write_unfitted
from ridgeway.model.schema import Family
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.project import paths
from ridgeway.project.storage import store
from ridgeway.project.storage.store import File, json_file, parquet_file
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.results import Effects, Preprocessor, Refits, TestErrors, Validation


def _model(name: str) -> File:
    return File(partial(read_model, paths.model(name)), partial(write_model, paths.model(name)))


def _refits(path: Path, *families: Family) -> File:
    """Keep each family's model in its own file, and their validation in `path`."""

    def read() -> Refits:
        validations = store.read(path, dict[Family, Validation])
        return Refits({family: _model(family).read() for family in validations}, validations)

    def write(refits: Refits) -> None:
        for family in families:
            if family in refits.models:
                write_model(paths.model(family), refits.models[family])
            else:
                write_unfitted(paths.model(family), family)
        store.write(path, refits.validations)

    return File(read, write)


FIT_FILES = {
    "preprocessor": json_file(paths.SCALER, Preprocessor),
    "sample": parquet_file("summary_files", "sample"),
    "data_findings": json_file(paths.DATA_FINDINGS, tuple[Finding, ...]),
    "effects": json_file(paths.EFFECTS, Effects),
    "folds": parquet_file("summary_files", "folds"),
    "ridge_sweeps": json_file(paths.RIDGE_SWEEPS, list[Sweep]),
    "ridge": _refits(paths.RIDGE_VALIDATION, "linear", "ridge"),
    "ridge_tests": json_file(paths.RIDGE_TEST, dict[Family, TestErrors]),
    "straight_fit": json_file(paths.STRAIGHT_FIT, Fit | None),
    "straight_test": json_file(paths.STRAIGHT_TEST, TestErrors),
    "lasso_sweeps": json_file(paths.LASSO_SWEEPS, list[Sweep]),
    "lasso": _refits(paths.LASSO_VALIDATION, "lasso", "elastic_net"),
    "lasso_tests": json_file(paths.LASSO_TEST, dict[Family, TestErrors]),
    "best_model": _model("best"),
    "final_inputs": parquet_file("summary_files", "final_inputs"),
    "final": _model("final"),
    "findings": json_file(paths.FINDINGS, tuple[Finding, ...]),
}
