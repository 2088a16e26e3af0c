"""Findings about the chosen model: what its validation and test rows say against it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.numerics.target_scale import scales_for
from ridgeway.runtime.errors import in_words, listed, number, quoted, quoted_list
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.metrics import Metrics, rmse_of, scores_on_test_rows
from ridgeway.steps.helpers.results import TestErrors, Validation

_TOO_GOOD = 0.9999
_MUCH_WORSE = 1.5
_LOW_COVERAGE = 0.85
_EDGES = {
    -1: ("smallest", "these rows need next to no penalty"),
    1: ("largest", "no term helps"),
}


def check_model(
    model: Model,
    validations: Mapping[Family, Validation],
    test: TestErrors | None,
    earlier: Sequence[Finding],
) -> tuple[Finding, ...]:
    """Return all of a run's findings, the gravest first: the earlier ones and this model's."""
    chosen = validations[model.family]
    findings = [*earlier]
    if not any(finding.kind == "leak" for finding in findings):
        findings += _too_good(model, chosen)
    scores = scores_on_test_rows(test) if test else {}
    # Early forward folds may have too short a past to learn from, so test rows can overrule them.
    if scores.get("r2_low", 0) <= 0:
        findings += _no_better_than_mean(model, chosen)
    if test:
        findings += _failed_test(model, chosen, test, scores)
        findings += _low_coverage(model, test, scores["coverage_90"])
        findings += _wild_predictions(model, chosen, test)
        findings += _off_the_scale(model, test)
    findings += _open_ends(validations)
    return tuple(sorted(findings, key=lambda finding: finding.rank))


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


def _no_better_than_mean(model: Model, chosen: Validation) -> Iterator[Finding]:
    # The best of hundreds of candidates often wins by one standard error on luck alone. With a
    # long-tailed target even a fine model may not win by two, but it does win in every fold.
    always_wins = (chosen.score.squared_errors < 0.9 * chosen.score_of_mean.squared_errors).all()
    if not (always_wins or chosen.score.clearly_beats(chosen.score_of_mean, errors=2)):
        yield Finding(
            "no_better_than_mean",
            f"The best model is no better than the mean of {quoted(model.target)}, within the "
            f"noise: its validation RMSE is {number(chosen.score.rmse)}, and the mean's is "
            f"{number(chosen.score_of_mean.rmse)}. These features say little about the target.",
        )


def _failed_test(
    model: Model, chosen: Validation, test: TestErrors, scores: Metrics
) -> Iterator[Finding]:
    if "r2" not in scores:
        yield Finding(
            "constant_test_target",
            f"{quoted(model.target)} is the same in every test row, so the test scores have no R².",
        )
    elif scores["r2"] < 0:
        yield Finding(
            "negative_test_r2",
            f"On the test rows the model does worse than their own mean would: R² is "
            f"{number(scores['r2'], 2)}. Either the features say little about "
            f"{quoted(model.target)}, or the test rows differ from the training rows.",
        )
    expected = rmse_of(chosen.held_out)
    # Either score can be this far out by luck, and an exact fit's by rounding.
    chance = np.hypot(scores["rmse"] - scores.get("rmse_low", 0), 2 * chosen.score.se)
    is_clear = scores["rmse"] - expected > chance + 1e-8 * test.errors.target_size
    if is_clear and scores["rmse"] > _MUCH_WORSE * expected:
        # The validation score leaves outlier rows out, but the test score cannot.
        caveat = " (counting the outlier rows)" * bool(expected > 1.05 * chosen.score.rmse)
        yield Finding(
            "test_worse_than_validation",
            f"The model does much worse on the test rows than in validation: RMSE "
            f"{number(scores['rmse'], 3)} against {number(expected, 3)}{caveat}. Expect the "
            "larger error, and look for what changed: a later period, another source, or wrong "
            "cells.",
        )


def _low_coverage(model: Model, test: TestErrors, coverage: float) -> Iterator[Finding]:
    # Chance moves the share among the test rows, and the widths that the held-out rows gave.
    chance = 3 * (0.9 * 0.1 * 1.5 / test.rows) ** 0.5
    is_exact = rmse_of(test.errors) <= 1e-8 * test.errors.target_size
    if coverage < min(_LOW_COVERAGE, 0.9 - chance) and model.highest_level >= 0.9 and not is_exact:
        yield Finding(
            "low_coverage",
            f"The 90% prediction intervals hold only {coverage:.0%} of the test rows, so they "
            "are too narrow for rows like those. Do not rely on `lower` and `upper`.",
        )


def _wild_predictions(model: Model, chosen: Validation, test: TestErrors) -> Iterator[Finding]:
    low = min(test.target_range[0], chosen.target_range[0])
    high = max(test.target_range[1], chosen.target_range[1])
    least, most = test.prediction_range
    if max(low - least, most - high) > (high - low) / 2:
        yield Finding(
            "wild_predictions",
            f"A test row is predicted at {number(least if low - least > most - high else most)}, "
            f"though {quoted(model.target)} runs from about {number(low)} to {number(high)}. "
            "Its inputs are probably far from the training rows': `ridgeway predict` notes "
            "such rows.",
        )


def _off_the_scale(model: Model, test: TestErrors) -> Iterator[Finding]:
    if model.target_scale not in scales_for(least := test.target_range[0]):
        name = "log" if model.log_target else "square root"
        yield Finding(
            "test_target_off_scale",
            f"The model is fitted to the {name} of {quoted(model.target)}, but a test row has "
            f"{number(least)}, which has none. If the final model trains on that row, it takes a "
            "simpler scale than the one tested. Correct the cell, or set transform.target.",
        )


def _open_ends(validations: Mapping[Family, Validation]) -> Iterator[Finding]:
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
