"""The contents of the files in metrics/."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.schema import Family
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.numerics.uncertainty.intervals import error_interval, rmse_difference, verdict
from ridgeway.numerics.validation.selection import Score
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.runtime.errors import listed
from ridgeway.steps.helpers.results import BlockErrors, TestErrors, Validation
from ridgeway.steps.helpers.row_records import RowCounts

Metrics: TypeAlias = dict[str, Any]

_SKIPPED_LINES = ("above_header", "repeated_headers", "units", "empty", "totals", "notes")
# A longer text would stretch every line of `dvc metrics diff`.
_ZERO_TERMS_WIDTH = 80


def rounded(value: Any) -> Any:
    """Return the value with every float finite and cut to 10 significant digits."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [rounded(item) for item in value]
    if isinstance(value, float):
        return float(f"{max(-1e300, min(1e300, value)):.10g}") + 0.0
    return value


def data_metrics(row_counts: RowCounts) -> Metrics:
    """Return what became of the table's rows and columns."""
    return {
        "rows": row_counts.rows,
        "skipped_lines": {kind: row_counts.skipped_lines.get(kind, 0) for kind in _SKIPPED_LINES},
        "columns": {
            "features": len(row_counts.features),
            "left_out": len(row_counts.left_out_columns),
        },
    }


def sweep_metrics(sweeps: Sequence[Sweep], scale: TargetScale = "identity") -> list[Metrics]:
    """Return a record for each alpha. Its scores are on the fitted scale, which it names."""
    return [
        {
            **_terms(sweep.candidate),
            **({} if scale == "identity" and sweep.shape == "polynomial" else {"scale": scale}),
            "alpha": alpha,
            "train_r2": sweep.train_r2[index],
            **{
                f"validation_{key}": value for key, value in _validation(sweep.score(index)).items()
            },
            "coef_abs_sum": sweep.coef_abs_sum[index],
        }
        for sweep in sweeps
        for index, alpha in enumerate(sweep.alphas)
    ]


def select_metrics(validations: Mapping[Family, Validation]) -> Metrics:
    """Return ridge's choice and validation score, with least squares beside it."""
    linear = {"validation": _validation(validations["linear"].score)}
    return _choice(validations["ridge"]) | {"linear": linear}


def test_metrics(tests: Mapping[Family, TestErrors]) -> Metrics:
    """Return each family's scores on the test rows."""
    return {family: scores_on_test_rows(errors) for family, errors in tests.items()}


def lasso_metrics(
    models: Mapping[Family, Model],
    validations: Mapping[Family, Validation],
    tests: Mapping[Family, TestErrors],
) -> Metrics:
    """Return the choices and scores of the lasso and the elastic net."""
    metrics: Metrics = {}
    for family, model in models.items():
        zeros = model.zero_terms
        widths = np.cumsum([len(name) + 2 for name in zeros])
        metrics[family] = _choice(validations[family]) | {
            "l1_ratio": model.l1_ratio,
            "zero_count": len(zeros),
            "zero_terms": listed(zeros, max(1, int(np.sum(widths <= _ZERO_TERMS_WIDTH)))),
        }
        if tests:
            metrics[family]["test"] = scores_on_test_rows(tests[family])
    return metrics


def best_metrics(
    best: Family,
    validations: Mapping[Family, Validation],
    tests: Mapping[Family, TestErrors],
    findings: int,
) -> Metrics:
    """Return metrics/best.json."""
    chosen = validations[best]
    return {
        "family": best,
        "alpha": chosen.alpha,
        "l1_ratio": chosen.l1_ratio,
        **_blend(chosen),
        **_terms(chosen.candidate),
        "validation": _validation(chosen.score),
        "test": scores_on_test_rows(tests[best]),
        "families": family_metrics(validations, tests),
        "findings": findings,
    }


def family_metrics(
    validations: Mapping[Family, Validation], tests: Mapping[Family, TestErrors]
) -> Metrics:
    """Return each family's validation error, and its paired comparisons on the test rows."""
    families: Metrics = {}
    for family, test in tests.items():
        own: Metrics = {"validation_rmse": validations[family].score.rmse}
        if len(test.errors.weights) > 1:
            own["versus_mean"] = paired(test.errors, test.of_training_mean)
            if family != "linear":
                own["versus_linear"] = paired(test.errors, tests["linear"].errors.squared_errors)
        families[family] = own
    return families


def summary_metrics(
    best: Metrics, validations: Mapping[Family, Validation], tests: Mapping[Family, TestErrors]
) -> Metrics:
    """Return metrics/summary.json: the few numbers that DVC's tables show, so they fit a screen."""

    def some(scores: Metrics, *keys: str) -> Metrics:
        return {key: scores[key] for key in keys if key in scores}

    scores = test_metrics(tests)
    return {
        **some(best, "family", "alpha", "findings"),
        "validation": some(best["validation"], "r2", "rmse"),
        "test": some(best["test"], "r2", "rmse", "mae", "coverage_90"),
        "linear": some(scores.pop("linear"), "r2"),
        "ridge": {"alpha": validations["ridge"].alpha} | some(scores.pop("ridge"), "r2", "rmse"),
        # Nested as in metrics/lasso.json.
        **{family: {"test": some(own, "r2")} for family, own in scores.items()},
    }


def block_metrics(validation: Validation, test: TestErrors) -> Metrics:
    """Return what `ridgeway compare` pairs."""
    return {"validation": dict(vars(validation.held_out)), "test": dict(vars(test.errors))}


def paired(new: BlockErrors, old_squared_errors: Vector) -> Metrics:
    """Compare two models' errors on the same blocks of rows."""
    # An exact fit's errors are rounding, and a ratio to those would differ between machines.
    floor = new.weights * (1e-10 * new.target_size) ** 2
    sums = new.squared_errors + floor, old_squared_errors + floor
    difference, low, high = rmse_difference(*sums, new.weights)
    said = verdict(low, high, rounding=1e-8 * rmse_of(new) + 1e-12 * new.target_size)
    return {"rmse_difference": difference, "low": low, "high": high, "verdict": said}


def rmse_of(errors: BlockErrors) -> float:
    """Return the RMSE over all the blocks."""
    return float(np.sqrt(errors.squared_errors.sum() / errors.weights.sum()))


def _terms(candidate: Candidate) -> Metrics:
    shape = {} if candidate.shape == "polynomial" else {"shape": candidate.shape}
    return {"degree": candidate.degree, **shape}


def _blend(validation: Validation) -> Metrics:
    return {} if validation.blend is None else {"blend": validation.blend}


def _choice(validation: Validation) -> Metrics:
    return {
        "alpha": validation.alpha,
        **_blend(validation),
        **_terms(validation.candidate),
        "terms": len(validation.kept),
        "validation": _validation(validation.score),
        "alpha_by_seed": {str(seed): alpha for seed, alpha in validation.alpha_by_seed.items()},
    }


def _validation(score: Score) -> Metrics:
    return {"r2": score.r2, "rmse": score.rmse, "se": score.se}


def scores_on_test_rows(test: TestErrors) -> Metrics:
    """Return one model's test scores, with 95% intervals where there are blocks enough."""
    squared, weights = test.errors.squared_errors, test.errors.weights
    has_r2 = bool(test.of_own_mean.any())
    metrics = {"r2": 1 - float(squared.sum()) / float(test.of_own_mean.sum())} if has_r2 else {}
    metrics |= {"rmse": rmse_of(test.errors), "mae": test.absolute_error / float(weights.sum())}
    if len(weights) > 1:
        if has_r2:
            low, high = error_interval(squared, test.of_own_mean)
            metrics |= {"r2_low": 1 - high, "r2_high": 1 - low}
        low, high = error_interval(squared, weights)
        metrics |= {"rmse_low": low**0.5, "rmse_high": high**0.5}
    metrics["coverage_90"] = test.covered / float(weights.sum())
    if test.inside_limits is None:
        return metrics
    rows, weight, errors, total = test.inside_limits
    inside = {"rows": rows} | ({"r2": 1 - errors / total} if total else {})
    return metrics | {
        "inside_limits": inside | ({"rmse": (errors / weight) ** 0.5} if rows else {})
    }
