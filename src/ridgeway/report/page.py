"""The report: one self-contained page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.numerics.sweep import Sweep
from ridgeway.report import charts
from ridgeway.report.console import by_reason
from ridgeway.report.explain import equation_lines, penalty_forms, unused_columns
from ridgeway.report.plot_data import sweep_of
from ridgeway.runtime.errors import in_words, listed
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.metrics import Metrics, test_metrics
from ridgeway.steps.helpers.results import TestErrors, Validation
from ridgeway.steps.helpers.row_records import RowCounts


class Run(NamedTuple):
    """Everything that a finished run has to show."""

    row_counts: RowCounts
    sweeps: Sequence[Sweep]
    models: Mapping[Family, Model]
    validations: Mapping[Family, Validation]
    tests: Mapping[Family, TestErrors]
    best: Metrics
    findings: Sequence[Finding]


def render_page(run: Run) -> str:
    model = run.models[run.best["family"]]
    validation = run.validations[model.family]
    penalised = [own for own in run.models.values() if own.family != "linear"]
    sparse = run.models.get("lasso") or run.models.get("elastic_net")
    return _template("page.html.j2").render(
        _summary(run),
        row_counts=run.row_counts,
        left_out_columns=by_reason(run.row_counts.left_out_columns),
        equation=equation_lines(model, validation.influence),
        penalty=penalty_forms(model),
        validation_charts=[_validation_chart(own, run.sweeps) for own in penalised],
        path_charts=[
            charts.path_chart(in_words(own.family), sweep_of(own, run.sweeps), own.terms, own.alpha)
            for own in penalised
        ],
        scatter_charts=charts.scatter_charts(validation.actual, validation.predicted),
        plotted=len(validation.actual),
        sparse=sparse,
        kept=_kept(sparse, run.validations[sparse.family]) if sparse else [],
        unused={own.family: unused_columns(own) for own in penalised},
        frame=charts,
    )


def render_summary(run: Run) -> str:
    """Return the page's opening alone, as a fragment for a notebook."""
    return _template("summary.html.j2").render(_summary(run))


def _summary(run: Run) -> dict[str, object]:
    return {
        "model": run.models[run.best["family"]],
        "models": run.models,
        "validations": run.validations,
        "tests": test_metrics(run.tests),
        "best": run.best,
        "findings": run.findings,
        "rows": run.row_counts.rows,
    }


def _validation_chart(model: Model, sweeps: Sequence[Sweep]) -> charts.Chart:
    chosen = sweep_of(model, sweeps)
    others = [own for own in sweeps if own.l1_ratio == model.l1_ratio and own is not chosen]
    unit = " of the log" if model.log_target else ""
    return charts.validation_chart(in_words(model.family), chosen, others, unit)


def _kept(model: Model, validation: Validation) -> list[tuple[str, float, bool]]:
    """Return the terms that any fit keeps: how often, and whether the final one does."""
    order = np.lexsort((-validation.influence, -validation.kept))
    return [
        (model.terms[index], validation.kept[index], bool(model.coef[index]))
        for index in order
        if validation.kept[index] or model.coef[index]
    ]


def _number(value: float, digits: int = 4) -> str:
    """Return a number for reading: 24,310 rather than 2.431e+04."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": _number,
        "words": in_words,
        "listed": listed,
        "nonzero": np.count_nonzero,
        "grouped": "{:,}".format,
    }
    return environment.get_template(name)
