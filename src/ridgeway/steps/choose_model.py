"""Choosing among the families by validation error, and findings about the models."""

from collections.abc import Mapping, Sequence

import numpy as np

from ridgeway.model.schema import Family
from ridgeway.numerics.validation.selection import pick_simplest
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.fitting.column_limit import without_idle_columns
from ridgeway.steps.helpers.fitting.model_checks import check_model
from ridgeway.steps.helpers.metrics import best_metrics, block_metrics, summary_metrics
from ridgeway.steps.helpers.results import Validation
from ridgeway.steps.helpers.run import Run

_SIMPLEST_FIRST: tuple[Family, ...] = ("lasso", "elastic_net", "ridge", "linear")


def choose_model(run: Run) -> None:
    """Set `run.best` and `run.findings`."""
    models, validations = (
        run.ridge.models | run.lasso.models,
        run.ridge.validations | run.lasso.validations,
    )
    tests = run.ridge_tests | run.lasso_tests
    run.best = _choose(validations, run.settings.select)
    run.best_model = without_idle_columns(run, models[run.best])
    earlier = (*run.data_findings, *run.row_counts.findings)
    run.findings = check_model(models[run.best], validations, tests.get(run.best), earlier)
    if not tests:  # The estimator holds no test rows back.
        return
    run.metrics["best"] = best = best_metrics(run.best, validations, tests, len(run.findings))
    run.metrics["summary"] = summary_metrics(best, validations, tests)
    run.metrics["blocks"] = block_metrics(validations[run.best], tests[run.best])


def _choose(validations: Mapping[Family, Validation], settings: SelectSettings) -> Family:
    """Return the best family. The test rows play no part in the choice."""
    if settings.family != "auto":
        return settings.family
    rivals = [validations[family] for family in _SIMPLEST_FIRST if family in validations]
    # Under one_se each family has given up some accuracy, and least squares none. So they are
    # judged at their best alphas.
    scores = [own.best_score or own.score for own in rivals]
    best = pick_simplest(scores, [_complexity(own, rivals) for own in rivals])
    if settings.rule == "best":
        return rivals[best].family
    close = (
        own for own, score in zip(rivals, scores, strict=True) if score.rmse <= scores[best].reach
    )
    # With alpha 0 any family is least squares.
    return min(close, key=lambda own: own.freedom if own.alpha else np.inf).family


def _complexity(own: Validation, rivals: Sequence[Validation]) -> int:
    """Beside effects, least squares ranks above a penalised line, unless it is far closer."""
    is_far_closer = all(2 * own.score.mse < other.score.mse for other in rivals if other is not own)
    is_plain = own.family == "linear" and own.shape != "polynomial" and not is_far_closer
    return 2 * own.candidate.complexity + is_plain
