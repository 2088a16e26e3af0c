"""Scores from summaries, against real refits."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from ridgeway.api import fit
from ridgeway.numerics.validation import folds as folds_module
from ridgeway.steps.helpers.rows.placement import RowRole
from tests.support import (
    BOSTON,
    findings,
    leaves,
    numeric_table,
    optimality_gap,
    quick_fit,
    reference_ridge,
    split_of,
    terms_of,
)

FEATURES = ["rm", "ptratio", "lstat"]


def textbook(seed):
    return fit(
        BOSTON,
        "medv",
        FEATURES,
        outliers={"z": 3, "scope": "all"},
        split={"method": "shuffle", "seed": seed, "folds": None},
        transform={"degrees": [2], "clip": None},
        ridge={"alphas": [0, 1, 10, 100]},
        select={"refit": False},
        lasso={"alphas": [0.5], "l1_ratios": [1.0]},
    ).metrics


def test_the_textbook_protocol():
    metrics = textbook(0)
    assert [metrics["data"]["rows"][key] for key in ("train", "validation", "test")] == [
        241,
        104,
        149,
    ]
    table = [
        (
            row["alpha"],
            round(row["train_r2"], 4),
            round(row["validation_r2"], 4),
            round(row["coef_abs_sum"], 3),
        )
        for row in metrics["ridge_sweep"]
    ]
    assert table == [
        (0, 0.8023, 0.7883, 14.396),
        (1, 0.8023, 0.7886, 14.294),
        (10, 0.8009, 0.7896, 13.469),
        (100, 0.7599, 0.7598, 9.852),
    ]
    assert metrics["select"]["alpha"] == 10
    assert [round(metrics["test"][name]["r2"], 4) for name in ("linear", "ridge")] == [
        0.7892,
        0.7902,
    ]
    assert metrics["lasso"]["lasso"]["zero_terms"] == "rm lstat, ptratio^2"
    assert "elastic_net" not in metrics["lasso"]


@pytest.mark.parametrize("seed", [1, 7, 42])
def test_other_seeds_agree_with_scikit_learn(seed):
    def halves(frame):
        shuffled = frame.iloc[np.random.default_rng(seed).permutation(len(frame))]
        held = math.ceil(0.3 * len(frame))
        return shuffled[:-held], shuffled[-held:]

    table = pd.read_csv(BOSTON)[[*FEATURES, "medv"]]
    rest, test = halves(table[(((table - table.mean()) / table.std()).abs() <= 3).all(axis=1)])
    train, validation = halves(rest)
    metrics = textbook(seed)
    models = {
        alpha: reference_ridge(2, alpha).fit(train[FEATURES], train.medv)
        for alpha in (0, 1, 10, 100)
    }
    scores = {
        alpha: model.score(validation[FEATURES], validation.medv) for alpha, model in models.items()
    }
    assert [row["validation_r2"] for row in metrics["ridge_sweep"]] == pytest.approx(
        [*scores.values()]
    )
    predicted = models[max(scores, key=scores.get)].predict(test[FEATURES])
    for key, measure in (
        ("r2", r2_score),
        ("rmse", root_mean_squared_error),
        ("mae", mean_absolute_error),
    ):
        assert metrics["test"]["ridge"][key] == pytest.approx(
            measure(test.medv, predicted), rel=1e-8
        )


def refit_rmse(frame, split, model, forward=False):
    x, y = frame.drop(columns=["y", "t"], errors="ignore").to_numpy(), frame.y.to_numpy()
    errors = []
    for folds in np.where(split.roles == RowRole.TRAIN, split.folds, -1):
        for fold in range(int(forward), folds.max() + 1):
            train = (folds >= 0) & ((folds < fold) if forward else (folds != fold))
            errors += [
                *(model.fit(x[train], y[train]).predict(x[folds == fold]) - y[folds == fold])
            ]
    return np.sqrt(np.mean(np.square(errors)))


def with_cell(frame, value):
    frame = frame.copy()
    frame.iloc[np.flatnonzero(split_of(frame).roles == RowRole.TRAIN)[3], 1] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "degrees", "split"),
    [
        (numeric_table(150), [1, 2, 3], {"fold_seeds": [0, 1]}),
        (with_cell(numeric_table(30, 5), 100), [1, 2], {}),
        (with_cell(numeric_table(300), 999_999), [1, 3], {}),
        (numeric_table(40, 60), [1], {}),
        (numeric_table(30), [2], {"folds": 21}),
        (numeric_table(40_000, 6), [2], {"folds": 3}),
        (
            numeric_table(200).assign(t=np.arange(200) // 3),
            [2],
            {"method": "time", "column": "t", "folds": 10},
        ),
    ],
    ids=["seeds", "cell of 100", "cell of 999999", "wide", "leave one out", "tall", "time"],
)
def test_validation_errors_equal_real_refits(frame, degrees, split):
    split = {"fold_seeds": [0]} | split
    features = [name for name in frame if name.startswith("x")]
    sections = {"split": split, "transform": {"degrees": degrees, "clip": None}}
    sweep = quick_fit(frame, "y", features, ridge={"alphas": [0.1, 10]}, **sections).metrics[
        "ridge_sweep"
    ]
    assert len(sweep) == 2 * len(degrees)
    for row in sweep:
        model = reference_ridge(row["degree"], row["alpha"])
        expected = refit_rmse(frame, split_of(frame, split=split), model, forward="t" in frame)
        assert row["validation_rmse"] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("family", "l1_ratio"), [("lasso", 1), ("elastic_net", 0.5)])
def test_sparse_families_are_optimal_and_scored_like_refits(family, l1_ratio):
    frame = numeric_table(120, 5)
    result = fit(frame, "y", transform={"degrees": [2], "clip": None}, split={"fold_seeds": [0]})
    model, train = result.models[family], frame[result.roles == "train"]
    assert 0 < np.count_nonzero(model.coef) < len(model.coef)
    gap = optimality_gap(
        terms_of(model, train), train.y, model.coef, model.intercept, model.alpha, l1_ratio
    )
    assert gap < 1e-8
    reference = reference_ridge(2, 0).set_params(
        ridge=ElasticNet(model.alpha, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5)
    )
    expected = refit_rmse(frame, split_of(frame, split={"fold_seeds": [0]}), reference)
    assert result.metrics["lasso"][family]["validation"]["rmse"] == pytest.approx(
        expected, rel=1e-8
    )


def test_how_often_the_lasso_keeps_each_term():
    frame, alpha = numeric_table(60, 8, noise=3), 0.3
    result = quick_fit(frame, lasso={"alphas": [alpha]})
    folds = split_of(frame, split={"fold_seeds": [0]}).folds[0]
    reference = reference_ridge(1, 0).set_params(ridge=Lasso(alpha, tol=1e-12))
    sets = [frame[(folds >= 0) & (folds != fold)] for fold in range(5)]
    kept = np.mean(
        [reference.fit(own.drop(columns="y"), own.y)[-1].coef_ != 0 for own in sets], axis=0
    )
    assert ((kept > 0) & (kept < 1)).any()
    assert result._run.validations["lasso"].kept == pytest.approx(kept)


def test_each_seed_reports_the_alpha_that_it_alone_would_pick():
    frame, grid = numeric_table(50, 8, noise=3), {"alphas": "auto"}
    together = quick_fit(frame, ridge=grid, split={"fold_seeds": [3, 4, 5]}).metrics["select"]
    alone = {
        str(seed): quick_fit(frame, ridge=grid, split={"fold_seeds": [seed]}).metrics["select"][
            "alpha"
        ]
        for seed in (3, 4, 5)
    }
    assert together["alpha_by_seed"] == alone and len(set(alone.values())) > 1


def test_one_se_is_the_strongest_penalty_within_one_standard_error():
    metrics = quick_fit(
        numeric_table(80), ridge={"alphas": "auto"}, select={"rule": "one_se"}
    ).metrics
    best = min(metrics["ridge_sweep"], key=lambda row: row["validation_rmse"])
    reach = best["validation_rmse"] + best["validation_se"]
    close = [row["alpha"] for row in metrics["ridge_sweep"] if row["validation_rmse"] <= reach]
    assert metrics["select"]["alpha"] == max(close) > best["alpha"]


@pytest.mark.parametrize("refit", [True, False])
def test_refit_adds_the_validation_rows(refit):
    frame = numeric_table()
    result = quick_fit(frame, split={"folds": None}, select={"refit": refit}, ridge={"alphas": [2]})
    rows = frame[np.isin(result.roles, ["train", "validation"][: 1 + refit])]
    reference = reference_ridge(1, 2).fit(rows.drop(columns="y"), rows.y)
    assert result.models["ridge"].coef == pytest.approx(reference[-1].coef_)
    assert result.metrics["select"]["validation"]["se"] > 0


def test_clipping_holds_curves_but_not_lines():
    frame = numeric_table(400)
    both = quick_fit(frame, transform={"degrees": [1, 2], "clip": 0.05})
    line = quick_fit(frame, transform={"degrees": [1], "clip": None})
    assert leaves(both.metrics["ridge_sweep"][:3]) == pytest.approx(
        leaves(line.metrics["ridge_sweep"])
    )
    model, x = both.models["ridge"], frame.drop(columns="y")
    train = both.roles == "train"
    clipped = x.clip(x[train].quantile(0.05), x[train].quantile(0.95), axis=1)
    reference = reference_ridge(2, model.alpha).fit(clipped[train], frame.y[train])
    assert model.predict(frame) == pytest.approx(reference.predict(clipped))


def test_an_alpha_at_the_edge_is_a_finding_and_auto_widens():
    frame = numeric_table(300).assign(y=lambda f: 1e3 * f.x0 + f.x1 + np.sin(f.index) / 100)
    assert (
        "ridge.alphas"
        in findings(quick_fit(frame, ridge={"alphas": [10, 100]}, lasso={"l1_ratios": []}))[
            "alpha_at_edge"
        ]
    )
    wide = quick_fit(frame, lasso={"alphas": "auto"}, ridge={"alphas": "auto"})
    assert 100 < len(wide.metrics["ridge_sweep"]) <= 166
    assert wide.models["lasso"].coef[1] > 0.9


def test_the_elastic_net_copes_with_a_target_in_large_units():
    frame = numeric_table(100, 20, noise=2).assign(y=lambda f: 1e7 * f.y)
    families = fit(frame, "y", transform={"degrees": [1]}).metrics["best"]["families"]
    assert families["elastic_net"]["validation_rmse"] < 1.01 * families["ridge"]["validation_rmse"]


def test_auto_starts_at_the_alpha_that_zeroes_everything():
    result = quick_fit(numeric_table(columns=30, noise=3), lasso={"alphas": "auto"})
    swept = result._run.sweeps[-1]
    assert len(swept.alphas) == 100 and swept.alphas[0] == pytest.approx(swept.alphas[-1] / 1000)
    assert swept.coef_abs_sum[-1] == 0 < swept.coef_abs_sum[-2]


def test_lasso_at_alpha_zero_is_least_squares():
    result = quick_fit(numeric_table(), lasso={"alphas": [0, 50]})
    assert result.models["lasso"].coef == pytest.approx(result.models["linear"].coef)


def test_results_do_not_depend_on_what_is_kept_in_memory(monkeypatch):
    def run():
        return leaves(quick_fit(numeric_table(), lasso={"alphas": "auto"}).metrics)

    kept = run()
    monkeypatch.setattr(folds_module, "_KEEP_TRAINING_BYTES", 0)
    monkeypatch.setattr(folds_module, "_KEEP_ALL_BYTES", 0)
    assert run() == kept


@pytest.mark.parametrize(("unit", "alpha"), [(1, 1e-12), (1e6, 1e-6), (1e30, 1e15)])
def test_next_to_no_penalty_fits_a_wide_table_exactly(unit, alpha):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30, 100))).add_prefix("x")
    frame["y"] = unit * (frame.x0 + random.normal(size=30))
    result = fit(frame, "y", lasso={"alphas": [alpha]}, transform={"degrees": [1]})
    trained = frame[result.roles == "train"]
    assert result.models["lasso"].predict(trained) == pytest.approx(trained.y, abs=1e-6 * unit)
