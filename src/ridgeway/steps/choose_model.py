"""Choosing among the families by validation error, and findings about the models."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.numerics.selection import pick_simplest
from ridgeway.runtime.errors import in_words, listed, quoted, quoted_list
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.metrics import best_metrics, block_metrics
from ridgeway.steps.helpers.results import TestErrors, Validation
from ridgeway.steps.helpers.run import Run

_SIMPLEST_FIRST: tuple[Family, ...] = ("lasso", "elastic_net", "ridge", "linear")
_TOO_GOOD = 0.9999
_EDGES = {
    -1: ("smallest", "these rows need next to no penalty"),
    1: ("largest", "no term helps"),
}


def choose_model(run: Run) -> None:
    """Set `run.best` and `run.findings`."""
    models, validations = (
        run.ridge.models | run.lasso.models,
        run.ridge.validations | run.lasso.validations,
    )
    tests = run.ridge_tests | run.lasso_tests
    earlier = (*run.data_findings, *run.row_counts.findings)
    run.best, run.findings = _choose(models, validations, tests, earlier)
    run.metrics["best"] = best_metrics(run.best, validations, tests, len(run.findings))
    run.metrics["blocks"] = block_metrics(validations[run.best], tests[run.best])


def _choose(
    models: Mapping[Family, Model],
    validations: Mapping[Family, Validation],
    tests: Mapping[Family, TestErrors],
    earlier_findings: Sequence[Finding],
) -> tuple[Family, tuple[Finding, ...]]:
    """Return the best family and all the run's findings. `tests` play no part in the choice."""
    rivals = [validations[family] for family in _SIMPLEST_FIRST if family in validations]
    best = rivals[
        pick_simplest([own.score for own in rivals], [own.degree for own in rivals])
    ].family
    findings = [*earlier_findings]
    if not any(finding.kind == "leak" for finding in findings):
        findings += _too_good(models[best], validations[best])
    return best, (*findings, *_findings(models[best].target, validations, best, tests[best]))


def _too_good(model: Model, validation: Validation) -> Iterator[Finding]:
    """Catch a leak that is no sum of numeric columns: one through a level, a product or a log."""
    if validation.score.r2 > _TOO_GOOD:
        order = np.argsort(-validation.influence, kind="stable")[:3]
        terms = [model.terms[index] for index in order if model.coef[index]]
        yield Finding(
            "leak",
            f"The model gives {quoted(model.target)} almost exactly, chiefly from "
            f"{quoted_list(terms)}. If those are not known before the target is, the scores mean "
            "nothing: take their columns off data.features.",
        )


def _findings(
    target: str, validations: Mapping[Family, Validation], best: Family, test: TestErrors
) -> Iterator[Finding]:
    chosen = validations[best]
    # The best of hundreds of candidates often wins by one standard error on luck alone. With a
    # long-tailed target even a fine model may not win by two, but it does win in every fold.
    always_wins = (chosen.score.squared_errors < 0.9 * chosen.score_of_mean.squared_errors).all()
    if not (always_wins or chosen.score.clearly_beats(chosen.score_of_mean, errors=2)):
        yield Finding(
            "no_better_than_mean",
            f"The best model is no better than the mean of {quoted(target)}, within the noise: "
            f"its validation RMSE is {chosen.score.rmse:.4g}, and the mean's is "
            f"{chosen.score_of_mean.rmse:.4g}. These features say little about the target.",
        )
    for side, (end, meaning) in _EDGES.items():
        if families := [family for family, own in validations.items() if own.open_end == side]:
            keys = {
                "ridge.alphas" if family == "ridge" else "lasso.alphas": 0 for family in families
            }
            yield Finding(
                "alpha_at_edge",
                f"The best alpha for {in_words(listed(families))} is at the edge of the "
                f"grid: the {end} tried. Extend {' and '.join(keys)}. (If that is auto, it has "
                f"widened already, and {meaning}.)",
            )
    if not test.of_own_mean.any():
        yield Finding(
            "constant_test_target",
            f"{quoted(target)} is the same in every test row, so the test scores have no R².",
        )
