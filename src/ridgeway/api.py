"""Ridgeway in one process, without DVC. It calls the same steps as the stages."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ridgeway.model.file import read_model, write_model
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Indices
from ridgeway.report import console
from ridgeway.report.page import render_page, render_summary
from ridgeway.report.subject import Subject
from ridgeway.runtime.errors import UserError
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.parallel import blas_threads
from ridgeway.runtime.progress import working
from ridgeway.settings.parse import as_text, parse_settings
from ridgeway.settings.sections import Settings
from ridgeway.steps.choose_model import choose_model
from ridgeway.steps.final_fit import final_fit
from ridgeway.steps.final_summary import final_summary
from ridgeway.steps.find_effects import find_effects
from ridgeway.steps.fit_scaler import fit_scaler
from ridgeway.steps.helpers import metrics
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.rows.placement import ROLE_NAMES
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.ingest import ingest_into_memory
from ridgeway.steps.lasso import lasso
from ridgeway.steps.remove_outliers import remove_outliers
from ridgeway.steps.ridge_sweep import ridge_sweep
from ridgeway.steps.select import select
from ridgeway.steps.split import split
from ridgeway.steps.test_eval import test_eval
from ridgeway.steps.transform import transform
from ridgeway.table.sources.formats import TableLike
from ridgeway.table.sources.frame import is_pandas

__all__ = ["Finding", "Model", "Result", "UserError", "fit", "load_model", "save_model"]

# The stages of dvc.yaml between `ingest` and `report`.
_STEPS = (
    remove_outliers,
    split,
    fit_scaler,
    find_effects,
    transform,
    ridge_sweep,
    select,
    test_eval,
    lasso,
    choose_model,
)


class _Models(Mapping[str, Model]):
    """A run's models by name. 'final' is fitted when it is first asked for."""

    def __init__(self, run: Run, table: object) -> None:
        # pandas protects the memory that the run shares only while this frame lives.
        self._table = table
        families = run.ridge.models | run.lasso.models
        self._known = {str(name): own for name, own in families.items()} | {"best": run.best_model}
        # Only what the final fit needs is kept: the folds' summaries are large.
        self._run: Run | None = Run(run.settings)
        for name in ("table", "split", "preprocessor", "effects", "best_model"):
            setattr(self._run, name, getattr(run, name))
        self._run.ridge_tests, self._run.lasso_tests = run.ridge_tests, run.lasso_tests

    def __getitem__(self, name: str) -> Model:
        if name == "final" and (run := copy(self._run)):
            with working("Fitting the final model"):
                final_summary(run)
                final_fit(run)
            self._known[name], self._run, self._table = run.final, None, None
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._known, "final": None})

    def __contains__(self, name: object) -> bool:
        return name == "final" or name in self._known

    def __len__(self) -> int:
        return len({*self._known, "final"})

    def __repr__(self) -> str:
        return f"<models: {', '.join(self)}>"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `fit` found. Print it for the scores and the findings."""

    # Keyed like the files in metrics/.
    metrics: Mapping[str, Any]
    # Each family that was fitted, the 'best' of them, and 'final': that one fitted to all rows.
    models: Mapping[str, Model]
    findings: tuple[Finding, ...]
    _roles: Indices
    _remarks: tuple[str, ...]
    _run: Subject

    @property
    def roles(self) -> NDArray[np.str_]:
        """Each row's role, as in split.parquet: 'train', 'test', 'outlier', ..."""
        return np.array(ROLE_NAMES)[self._roles]

    @working("Writing the report")
    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, as one HTML page."""
        write_bytes(Path(path), render_page(self._run).encode())

    def __repr__(self) -> str:
        run = self._run
        scores = [
            *console.families(run.family, run.validations, run.scores),
            console.top_columns(run.model),
        ]
        found = console.findings(self.findings)
        return "\n".join([*self._remarks, *console.split(run.row_counts), *scores, *found])

    def _repr_html_(self) -> str:
        return render_summary(self._run)


def fit(
    table: TableLike,
    target: str | int,
    features: Sequence[str] | Literal["auto"] | None = None,
    **sections: Mapping[str, Any],
) -> Result:
    """Fit every family to a table, and choose among them.

    The table is a file, a pandas or polars frame, an Arrow table, or a NumPy array, whose columns
    are named by their positions.

    `sections` are those of params.yaml, such as `ridge={"alphas": [1, 10]}`. What is left out
    is as `ridgeway init` would set it. Bad input raises UserError, a kind of ValueError.
    """
    table = _as_it_stands(table)
    run, remarks = _run_steps(table, _settings(target, features, sections))
    files = metrics.rounded(run.metrics)
    shown = Subject.of(run)
    return Result(files, _Models(run, table), run.findings, run.split.roles, tuple(remarks), shown)


def fit_without_test_rows(
    table: TableLike, target: str, sections: Mapping[str, Mapping[str, Any]]
) -> tuple[Model, tuple[Finding, ...], dict[str, str]]:
    """Return the model that validation on every row chooses, findings, and the unused columns."""
    settings = _settings(target, None, sections)
    if settings.split.method == "column" or "test_size" in (sections.get("split") or {}):
        raise UserError(
            "The estimator holds no test rows back.\n"
            "Take split.test_size and split.method column out of its settings."
        )
    run, _ = _run_steps(table, replace(settings, split=replace(settings.split, test_size=0.0)))
    roles = run.table.schema.roles
    grouping = set(roles.features) - set(run.row_counts.features)
    return run.best_model, run.findings, roles.left_out | dict.fromkeys(grouping, "split.column")


def _as_it_stands(table: Any) -> Any:
    """Return a table that later edits cannot reach, since 'final' is fitted from it afterwards."""
    if isinstance(table, np.ndarray):
        return table.copy()
    # pandas copies on the first write, and polars and Arrow never write in place.
    return table.copy(deep=False) if is_pandas(table) else table


def _settings(
    target: str | int, features: Sequence[str] | None, sections: Mapping[str, Mapping[str, Any]]
) -> Settings:
    given = as_text(sections)
    named = {"path": "(given)", "target": target} | (
        {} if features is None else {"features": features}
    )
    if isinstance(data := given.get("data") or {}, dict):
        given["data"] = data | as_text(named)
    return parse_settings(given, "the arguments")


@working("Fitting the models")
def _run_steps(table: TableLike, settings: Settings) -> tuple[Run, Sequence[str]]:
    """Return the finished run, and the reader's remarks."""
    run = Run(settings)
    run.table, remarks = ingest_into_memory(table, settings)
    for step in _STEPS:
        # One search has a use for BLAS's threads. The other steps share work among our own.
        with nullcontext() if step is find_effects else blas_threads(1):
            step(run)
    return run, remarks


def load_model(path: str | os.PathLike[str]) -> Model:
    """Return the model in a file such as data/results/models/best.json."""
    return read_model(Path(path))


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a file that `load_model`, `ridgeway predict` and `ridgeway export` read."""
    write_model(Path(path), model)
