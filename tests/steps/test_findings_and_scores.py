import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from ridgeway.api import UserError, fit
from tests.support import findings, leaves, numeric_table, quick_fit

FRAME = numeric_table()


def test_a_sound_table_has_no_findings():
    assert findings(fit(FRAME, "y", transform={"degrees": [2]})) == {}


@pytest.mark.parametrize(
    ("frame", "kind", "names"),
    [
        (FRAME.assign(f=1.8 * FRAME.x1 + 32), "duplicate_columns", ["'x1' and 'f'"]),
        (FRAME.assign(c=0.1), "constant_columns", ["'c'"]),
        (FRAME.assign(rest=FRAME.y - FRAME.x2), "leak", ["sum", "1 × 'x2', 1 × 'rest'."]),
        (
            FRAME.assign(twin=2 * FRAME.y + np.sin(FRAME.index) / 50),
            "leak",
            ["copy", "0.5 × 'twin'"],
        ),
        (
            FRAME.assign(a=100 * FRAME.x0**3, b=100 * FRAME.x0**3 + FRAME.y),
            "leak",
            ["-1 × 'a', 1 × 'b'"],
        ),
        (FRAME.assign(k=["a", "b"] * 100, y=[1, 5] * 100), "leak", ["'k' alone"]),
        (FRAME.assign(z=np.exp(2 * FRAME.y) * (1 + FRAME.x1 / 50)), "leak", ["'z' alone"]),
        (FRAME.assign(band=pd.qcut(FRAME.y, 15).astype(str)), "leak", ["'band' alone"]),
        (FRAME.iloc[[*range(185), *range(15)]], "duplicate_rows", ["repeats"]),
        (FRAME.assign(k=["AA", "Aa"] * 100), "similar_levels", ["'AA', 'Aa'"]),
        (FRAME[:40], "few_test_rows", ["12 test rows"]),
    ],
)
def test_findings_name_their_columns_or_rows(frame, kind, names):
    text = findings(quick_fit(frame, features=[name for name in frame if name != "y"]))[kind]
    assert all(name in text for name in names), text


def test_a_leak_through_a_product_names_its_terms():
    transform = {"degrees": [2], "clip": None}
    result = quick_fit(FRAME.assign(y=FRAME.x0 * FRAME.x1), transform=transform)
    assert "chiefly from 'x0 x1'" in findings(result)["leak"]


def test_a_table_sorted_by_its_target_has_no_leak():
    frame = numeric_table(2000).assign(k=["a", "b"] * 1000, n=[0, 0, 1, 1] * 500)
    assert "leak" not in findings(quick_fit(frame.sort_values("y"), features=["k", "n"]))


@pytest.mark.parametrize(("noise", "words"), [(2, "1 × 't'"), (5, "'t' alone")])
def test_a_steady_trend_is_no_leak(noise, words):
    frame = FRAME.assign(t=FRAME.index, y=FRAME.index + noise * np.sin(FRAME.index**2))
    assert words in findings(quick_fit(frame, features=["t"]))["leak"]
    by_time = quick_fit(frame, features=["t"], split={"method": "time", "column": "t"})
    assert "leak" not in findings(by_time)


def bad_news(change):
    """Return the bad news of a run whose test rows, and no others, were changed."""
    frame = numeric_table(500).assign(part=["train"] * 350 + ["test"] * 150)
    frame["y"] -= frame.x0**2
    frame.loc[350:] = change(frame.loc[350:])
    split = {"method": "column", "column": "part", "test_value": "test"}
    found = quick_fit(frame, split=split).findings
    assert sorted(found, key=lambda finding: not finding.is_bad_news) == list(found)
    return {finding.kind: finding.text for finding in found if finding.is_bad_news}


def test_a_failed_test_is_bad_news():
    assert bad_news(lambda test: test) == {}
    assert [*bad_news(lambda test: test.assign(y=test.y + 1))] == [
        "test_worse_than_validation",
        "low_coverage",
    ]
    assert "R² is -" in bad_news(lambda test: test.assign(y=10 - test.y))["negative_test_r2"]


@pytest.mark.parametrize(("x1", "sign"), [(500, ""), (-500, "-")])
def test_a_prediction_far_outside_the_targets_range_is_bad_news(x1, sign):
    found = bad_news(lambda test: test.assign(x1=test.x1.where(test.index != 400, x1)))
    assert re.search(rf"predicted at {sign}\d{{3}}", found["wild_predictions"])


def test_a_test_target_that_has_no_log_is_a_finding():
    frame = FRAME.assign(y=np.exp(FRAME.y / 3))
    sections = {"transform": {"degrees": "auto", "target": "auto"}}
    before = quick_fit(frame, **sections)
    assert before.models["best"].log_target and "test_target_off_scale" not in findings(before)
    frame.loc[np.argmax(before.roles == "test"), "y"] = 0
    assert "a test row has 0," in findings(quick_fit(frame, **sections))["test_target_off_scale"]


def test_a_validation_error_that_counts_outliers_says_so():
    frame, roles = FRAME.copy(), quick_fit(FRAME).roles
    frame.loc[np.flatnonzero(roles == "train")[0], "y"] = 1e4
    assert "outlier" in quick_fit(frame, outliers={"z": "auto"}).roles
    frame.loc[roles == "test", "y"] += 1e4
    text = findings(quick_fit(frame, outliers={"z": "auto"}))["test_worse_than_validation"]
    assert "(counting the outlier rows)" in text


def test_a_greedy_outlier_rule_is_a_finding():
    assert "'x0'" in findings(quick_fit(FRAME, outliers={"z": 1.5}))["many_outliers"]


def test_noise_is_no_better_than_the_mean():
    noise = FRAME.assign(y=np.random.default_rng(5).normal(size=200))
    assert "no better than the mean" in findings(fit(noise, "y"))["no_better_than_mean"]


def test_a_seasonal_model_that_passes_the_test_is_not_called_no_better_than_the_mean():
    days = np.arange(1100)
    sales = (
        200 + days / 10 + 30 * np.sin(days / 58.13) + np.random.default_rng(1).normal(0, 5, 1100)
    )
    result = fit(pd.DataFrame({"day": pd.date_range("2021-01-01", periods=1100), "y": sales}), "y")
    assert result.metrics["best"]["test"]["r2"] > 0.5
    assert "no_better_than_mean" not in findings(result)


def test_a_fine_model_of_a_long_tailed_target_beats_the_mean():
    a = np.random.default_rng(0).lognormal(0, 2, 200)
    result = quick_fit(FRAME.assign(x0=a, y=3 * a * (1 + FRAME.x1 / 20)), features=["x0"])
    assert "no_better_than_mean" not in findings(result)
    assert result.metrics["best"]["families"]["ridge"]["versus_mean"]["verdict"] == "better"


def test_a_column_left_out_as_mixed_is_a_finding():
    frame = FRAME.assign(x0=FRAME.x0.astype(str).where(FRAME.index % 5 > 0, "<6"))
    assert "'x0' holds '<6'" in findings(quick_fit(frame))["mixed_column"]


def test_constant_targets():
    with pytest.raises(UserError, match="'y' is 3 in every training row"):
        quick_fit(FRAME.assign(y=3))
    result = quick_fit(FRAME.assign(y=np.where(quick_fit(FRAME).roles == "test", 0.1, FRAME.y)))
    assert "constant_test_target" in findings(result) and "r2" not in result.metrics["best"]["test"]
    assert all(
        isinstance(value, str) or math.isfinite(value) for value in leaves(result.metrics).values()
    )


def test_an_extreme_test_target_is_scored_and_shown_apart():
    frame = FRAME.copy()
    before = quick_fit(frame, outliers={"z": 4})
    test = np.flatnonzero(before.roles == "test")
    frame.loc[test[0], "y"] = 1e4
    after = quick_fit(frame, outliers={"z": 4})
    scores, predicted = after.metrics["test"]["ridge"], after.models["ridge"].predict(frame)
    assert np.array_equal(after.models["ridge"].coef, before.models["ridge"].coef)
    assert scores["r2"] == pytest.approx(r2_score(frame.y[test], predicted[test]))
    train = frame[np.isin(after.roles, ["train", "outlier"])]
    inside = [
        row for row in test if (((frame.loc[row] - train.mean()) / train.std()).abs() <= 4).all()
    ]
    assert scores["inside_limits"]["rows"] == len(inside) < len(test)
    assert scores["inside_limits"]["r2"] == pytest.approx(
        r2_score(frame.y[inside], predicted[inside])
    )


def test_the_family_is_chosen_by_validation_error():
    best = fit(numeric_table(60, 20, noise=2), "y", transform={"degrees": [1]}).metrics["best"]
    errors = {family: own["validation_rmse"] for family, own in best["families"].items()}
    assert len(set(errors.values())) == 4 and best["family"] == min(errors, key=errors.get)


def test_paired_comparisons():
    metrics = quick_fit(numeric_table(600), ridge={"alphas": [3000]}).metrics
    ridge, test = metrics["best"]["families"]["ridge"], metrics["test"]
    assert (ridge["versus_linear"]["verdict"], ridge["versus_mean"]["verdict"]) == (
        "worse",
        "better",
    )
    difference = test["ridge"]["rmse"] - test["linear"]["rmse"]
    assert ridge["versus_linear"]["rmse_difference"] == pytest.approx(difference)


def test_a_comparison_with_an_exact_fit_does_not_hang_on_rounding():
    exact = FRAME.assign(y=1000 * (FRAME.x0 + FRAME.x1))

    def interval(frame):
        return quick_fit(frame).metrics["best"]["families"]["lasso"]["versus_linear"]

    assert interval(exact) == pytest.approx(interval(exact[exact.columns[::-1]]))


def test_score_intervals_cover_the_truth():
    population = numeric_table(100_000, seed=99).assign(y=lambda f: f.y - f.x0**2)
    hits = []
    for seed in range(60):
        result = quick_fit(population.sample(300, random_state=seed), lasso={"l1_ratios": []})
        errors = result.models["ridge"].predict(population) - population.y
        rmse, scores = np.sqrt(np.mean(errors**2)), result.metrics["test"]["ridge"]
        r2 = 1 - rmse**2 / population.y.var()
        hits.append(
            (
                scores["rmse_low"] < rmse < scores["rmse_high"],
                scores["r2_low"] < r2 < scores["r2_high"],
            )
        )
    assert (np.mean(hits, axis=0) >= 0.88).all() and not np.all(hits)


def test_intervals_widen_when_rows_are_grouped():
    frame = numeric_table(100).loc[lambda f: f.index.repeat(20)].assign(g=lambda f: f.index)

    def width(**split):
        scores = quick_fit(frame, features=["x0", "x1"], split=split).metrics["test"]["ridge"]
        return scores["rmse_high"] / scores["rmse_low"] - 1

    assert width(column="g") > 2.5 * width()


@pytest.mark.parametrize("rows", range(11))
def test_tiny_tables_get_an_answer_or_a_message(rows):
    if rows < 8:
        with pytest.raises(UserError, match=r"no rows|no column to predict|Add rows|split\.folds"):
            fit(FRAME[:rows], "y")
    else:
        assert np.isfinite(fit(FRAME[:rows], "y").models["best"].predict(FRAME)).all()
