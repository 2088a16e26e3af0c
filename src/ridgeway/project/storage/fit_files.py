"""Where the records of the fit are kept: all that comes after the split."""

from functools import partial
from pathlib import Path

from ridgeway.model.file import read_model, write_model, write_unfitted
from ridgeway.model.schema import Family
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.project import paths
from ridgeway.project.storage.store import File, json_file, json_key, lazy_file
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.results import Effects, Preprocessor, Refits, TestErrors, Validation


def _model(name: str) -> File:
    return File(partial(read_model, paths.model(name)), partial(write_model, paths.model(name)))


def _refits(path: Path, *families: Family) -> File:
    """Keep each family's model in its own file, and their validation in `path`."""

    stored = json_key(path, "validations", dict[Family, Validation])

    def read() -> Refits:
        validations = stored.read()
        return Refits({family: _model(family).read() for family in validations}, validations)

    def write(refits: Refits) -> None:
        for family in families:
            if family in refits.models:
                write_model(paths.model(family), refits.models[family])
            else:
                write_unfitted(paths.model(family), family)
        stored.write(refits.validations)

    return File(read, write)


FIT_FILES = {
    "preprocessor": json_file(paths.SCALER, Preprocessor),
    "sample": lazy_file("summary_files", "sample"),
    "data_findings": json_file(paths.DATA_FINDINGS, tuple[Finding, ...]),
    "effects": json_file(paths.EFFECTS, Effects),
    "folds": lazy_file("summary_files", "folds"),
    "ridge_sweeps": json_file(paths.RIDGE_SWEEPS, list[Sweep]),
    "ridge": _refits(paths.RIDGE_VALIDATION, "linear", "ridge"),
    "ridge_tests": json_key(paths.RIDGE_TEST, "tests", dict[Family, TestErrors]),
    "straight_fit": json_key(paths.RIDGE_VALIDATION, "straight", Fit | None),
    "straight_test": json_key(paths.RIDGE_TEST, "straight", TestErrors),
    "lasso_sweeps": json_key(paths.LASSO, "sweeps", list[Sweep]),
    "lasso": _refits(paths.LASSO, "lasso", "elastic_net"),
    "lasso_tests": json_key(paths.LASSO, "tests", dict[Family, TestErrors]),
    "best_model": _model("best"),
    "final_inputs": lazy_file("summary_files", "final_inputs"),
    "final": _model("final"),
    "findings": json_file(paths.FINDINGS, tuple[Finding, ...]),
}
