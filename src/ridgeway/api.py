"""Ridgeway in one process, without DVC. It calls the same steps as the stages."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ridgeway.errors import UserError
from ridgeway.files import write_bytes
from ridgeway.model.file import read_model, write_model
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Indices
from ridgeway.report import console
from ridgeway.report.page import Run, render_page, render_summary
from ridgeway.settings.parse import as_text, parse_settings
from ridgeway.steps import metrics
from ridgeway.steps.checks import check_data
from ridgeway.steps.choose import choose_model
from ridgeway.steps.deliver import Inputs
from ridgeway.steps.ingest import ingest_into_memory
from ridgeway.steps.lasso import select_lasso
from ridgeway.steps.outliers import find_outliers
from ridgeway.steps.placement import ROLE_NAMES
from ridgeway.steps.results import Finding
from ridgeway.steps.ridge import select_ridge, sweep_ridge
from ridgeway.steps.scaler import fit_scaler
from ridgeway.steps.scoring import score_on_test_rows
from ridgeway.steps.split import split_rows
from ridgeway.steps.transform import summarise_folds
from ridgeway.table.formats import TableLike

__all__ = ["Finding", "Model", "Result", "UserError", "fit", "load_model", "save_model"]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    # Keyed like the files in metrics/.
    metrics: Mapping[str, Any]
    # 'best', and each family that was fitted.
    models: Mapping[str, Model]
    findings: tuple[Finding, ...]
    _roles: Indices
    _remarks: tuple[str, ...]
    _run: Run

    @property
    def roles(self) -> NDArray[np.str_]:
        """Each row's role, as in split.parquet: 'train', 'test', 'outlier', ..."""
        return np.array(ROLE_NAMES)[self._roles]

    def write_report(self, path: str | os.PathLike[str]) -> None:
        write_bytes(Path(path), render_page(self._run).encode())

    def __repr__(self) -> str:
        run = self._run
        scores = console.families(
            run.best["family"], run.validations, metrics.test_metrics(run.tests)
        )
        found = console.findings(self.findings)
        return "\n".join([*self._remarks, *console.split(run.account), *scores, *found])

    def _repr_html_(self) -> str:
        return render_summary(self._run)


def fit(
    table: TableLike,
    target: str,
    features: Sequence[str] | Literal["auto"] | None = None,
    **sections: Mapping[str, Any],
) -> Result:
    """Fit every family to a pandas frame or a file, and choose among them.

    `sections` are those of params.yaml, such as `ridge={"alphas": [1, 10]}`. What is left out
    is as `ridgeway init` would set it. Bad input raises UserError, a kind of ValueError.
    """
    given = as_text(sections)
    named = {"path": "(given)", "target": target} | (
        {} if features is None else {"features": features}
    )
    if isinstance(data := given.get("data") or {}, dict):
        given["data"] = data | as_text(named)
    settings = parse_settings(given, "the arguments")

    typed, remarks = ingest_into_memory(table, settings)
    outliers = find_outliers(typed, settings.outliers, settings.split)
    split = split_rows(typed, outliers, settings.outliers, settings.split)
    scaler, sample = fit_scaler(typed, split, settings.transform)
    inputs = Inputs(summarise_folds(typed, split, scaler), scaler, sample)
    ridge_curves = sweep_ridge(inputs.folds, scaler.degrees, settings.ridge)
    ridge = select_ridge(inputs, ridge_curves, settings.select)
    lasso_curves, lasso = select_lasso(inputs, settings.lasso, settings.select)
    models, validations = ridge.models | lasso.models, ridge.validations | lasso.validations
    tests = score_on_test_rows(typed, split, scaler, models)
    earlier = (*check_data(scaler, sample), *split.account.findings)
    best, findings = choose_model(models, validations, tests, earlier)

    files = {
        "data": metrics.data_metrics(split.account),
        "ridge_sweep": metrics.sweep_metrics(ridge_curves),
        "select": metrics.select_metrics(validations),
        "test": metrics.test_metrics({family: tests[family] for family in ridge.models}),
        "lasso": metrics.lasso_metrics(lasso.models, validations, tests),
        "best": metrics.best_metrics(best, validations, tests, len(findings)),
        "blocks": metrics.block_metrics(validations[best], tests[best]),
    }
    files = metrics.rounded(files)
    curves = ridge_curves + lasso_curves
    run = Run(split.account, curves, models, validations, tests, dict(files["best"]), findings)
    by_name = {str(family): model for family, model in models.items()} | {"best": models[best]}
    return Result(files, by_name, findings, split.roles, tuple(remarks), run)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Return the model in a file such as data/results/models/best.json."""
    return read_model(Path(path))


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a file that `load_model`, `ridgeway predict` and `ridgeway export` read."""
    write_model(Path(path), model)
