"""The report: one self-contained page. The templates hold its words and its layout."""

from functools import cache
from pathlib import Path

import jinja2
import numpy as np

from ridgeway.report import axes, equation, opening
from ridgeway.report.console import by_reason
from ridgeway.report.effects import column_effects, drawn_columns
from ridgeway.report.gaps import gaps
from ridgeway.report.interactions import interaction_panels
from ridgeway.report.misses import Misses
from ridgeway.report.penalty_charts import path_chart, validation_chart
from ridgeway.report.subject import Subject
from ridgeway.report.wording import percent
from ridgeway.runtime.errors import counted, in_words, listed, number, quoted_list
from ridgeway.steps.helpers.metrics import family_metrics


def render_page(subject: Subject) -> str:
    """Return the whole page."""
    model, models, influence = subject.model, subject.models, subject.validation.influence
    penalised = [own for own in models.values() if own.family != "linear"]
    sparse = model if model.l1_ratio else models.get("lasso") or models.get("elastic_net")
    template = _templates().get_template("page.html.j2")
    return template.render(
        _opening(subject),
        effects=column_effects(subject),
        drawn_columns=len(drawn_columns(subject)),
        panels=interaction_panels(subject),
        unused=equation.unused_columns(model),
        misses=Misses(subject),
        gaps=gaps(subject),
        left_out_columns=by_reason(subject.row_counts.left_out_columns),
        fitted=equation.as_fitted(model, influence),
        in_users_units=equation.in_users_units(model, influence),
        effect_lines=equation.effect_lines(model, influence),
        penalty=equation.penalty_forms(model),
        validation_charts=[validation_chart(own, subject.sweeps) for own in penalised],
        path_charts=[path_chart(own, subject.sweeps) for own in penalised],
        sparse=sparse,
        kept=equation.kept_lines(sparse, subject.validations[sparse.family]) if sparse else [],
        unused_by_sparse=equation.unused_columns(sparse) if sparse else [],
    )


def render_summary(subject: Subject) -> str:
    """Return the page's opening and the families' scores, as a fragment for a notebook."""
    return _templates().get_template("summary.html.j2").render(_opening(subject))


def _opening(subject: Subject) -> dict[str, object]:
    return {
        "subject": subject,
        "model": subject.model,
        "amount": subject.amount,
        "rows": subject.row_counts.rows,
        "test": subject.scores[subject.family],
        "headline": opening.headline(subject),
        "chief_columns": opening.chief_columns(subject),
        "rivals": opening.rivals(subject),
        "families": family_metrics(subject.validations, subject.tests),
    }


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        # Each template is filled once, so compiling it is most of the time.
        optimized=False,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals["frame"] = axes
    environment.filters |= {
        "number": number,
        "percent": percent,
        "words": in_words,
        "listed": listed,
        "quoted": quoted_list,
        "counted": counted,
        "nonzero": np.count_nonzero,
        "grouped": "{:,}".format,
    }
    return environment
