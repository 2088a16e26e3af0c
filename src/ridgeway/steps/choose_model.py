"""Choosing among the families by validation error, and findings about the models."""

from collections.abc import Mapping

from ridgeway.model.schema import Family
from ridgeway.numerics.selection import pick_simplest
from ridgeway.steps.helpers.metrics import best_metrics, block_metrics, summary_metrics
from ridgeway.steps.helpers.model_checks import check_model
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
    run.best = _choose(validations)
    run.best_model = models[run.best]
    earlier = (*run.data_findings, *run.row_counts.findings)
    run.findings = check_model(models[run.best], validations, tests.get(run.best), earlier)
    if not tests:  # The estimator holds no test rows back.
        return
    run.metrics["best"] = best = best_metrics(run.best, validations, tests, len(run.findings))
    run.metrics["summary"] = summary_metrics(best, validations, tests)
    run.metrics["blocks"] = block_metrics(validations[run.best], tests[run.best])


def _choose(validations: Mapping[Family, Validation]) -> Family:
    """Return the best family. The test rows play no part in the choice."""
    rivals = [validations[family] for family in _SIMPLEST_FIRST if family in validations]
    return rivals[
        pick_simplest([own.score for own in rivals], [own.candidate.complexity for own in rivals])
    ].family
