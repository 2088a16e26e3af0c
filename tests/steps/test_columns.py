"""Levels, gaps, dates, weights and the log target, and the seal on the test rows."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from ridgeway.api import UserError, fit
from ridgeway.runtime.records import to_json
from tests.support import findings, leaves, mixed_table, numeric_table, quick_fit, scored


def test_levels_and_gaps_equal_a_design_built_by_hand():
    frame = mixed_table().drop(columns="sold")
    result = quick_fit(frame, data={"categorical": ["zone"]}, ridge={"alphas": [3]})
    train = result.roles == "train"
    numbers = frame[["area", "age", "garden"]].astype(float)
    numbers = numbers.fillna(numbers[train].mean())
    design = pd.concat(
        [
            (numbers - numbers[train].mean()) / numbers[train].std(ddof=0),
            pd.get_dummies(frame.town.fillna("(missing)"), prefix="town", prefix_sep="="),
            pd.get_dummies(frame.zone, prefix="zone", prefix_sep="="),
            frame.age.isna().rename("age=(missing)"),
        ],
        axis=1,
    )
    reference, model = Ridge(3).fit(design[train], frame.y[train]), result.models["ridge"]
    assert model.terms == tuple(design.columns)
    assert model.coef == pytest.approx(reference.coef_)
    assert model.predict(frame) == pytest.approx(reference.predict(design))


def test_an_unseen_level_gets_the_average_effect():
    frame = numeric_table(300).assign(kind=["a", "a", "b", "c"] * 75)
    frame["y"] += frame.kind.map({"a": 0, "b": 10, "c": 30})
    result = quick_fit(frame)
    shares = frame.kind[result.roles == "train"].value_counts(normalize=True).sort_index()
    for model in scored(result).values():
        *known, unseen = model.predict(frame.iloc[[0] * 4].assign(kind=list("abcd")))
        assert unseen == pytest.approx(shares @ known) and abs(unseen - known[0]) > 5


def test_a_level_in_another_letter_case_is_the_same_level():
    clean = mixed_table()
    typed = clean.assign(town=clean.town.where(clean.index % 5 > 0, clean.town.str.upper()))
    model = quick_fit(clean).models["ridge"]
    assert to_json(quick_fit(typed).models["ridge"]) == to_json(model)
    assert np.array_equal(model.predict(typed), model.predict(clean))


def test_rare_levels_are_pooled_under_the_cap():
    frame = numeric_table(300).assign(kind=["a", "a", "a", "b", "b", "c", "d", "a", "b", "e"] * 30)
    result = quick_fit(frame, data={"max_levels": 2})
    model = result.models["ridge"]
    assert model.terms[3:] == ("kind=a", "kind=b", "kind=(other)")
    assert np.ptp(model.predict(frame.iloc[[0] * 3].assign(kind=["c", "d", "new"]))) == 0
    assert "'kind'" in findings(result)["pooled_levels"]


def test_too_many_distinct_levels_are_refused_in_a_single_partition(monkeypatch):
    monkeypatch.setattr("ridgeway.runtime.limits.DISTINCT_LEVELS", 3)
    with pytest.raises(UserError, match="'town' has over 3 distinct values"):
        quick_fit(mixed_table(), features=["town"])


def test_a_date_gives_a_trend_and_the_parts_that_recur():
    model = quick_fit(mixed_table()).models["ridge"]
    coef = dict(zip(model.terms, model.coef, strict=True))
    assert coef["sold weekday=Sat"] - coef["sold weekday=Tue"] > 5
    assert {"sold", "sold month=Dec"} < set(coef) and not any("hour" in term for term in coef)


def test_a_column_empty_in_training_keeps_its_place():
    frame = numeric_table()
    frame.insert(1, "late", np.where(quick_fit(frame).roles == "test", frame.y, np.nan))
    result = quick_fit(frame, transform={"degrees": [2]})
    for model in scored(result).values():
        coef = dict(zip(model.terms, model.coef, strict=True))
        assert not any(value for term, value in coef.items() if "late" in term)
        assert coef["x0"] > 1
    assert "'late'" in findings(result)["empty_columns"]


def test_a_missing_target_is_counted_and_never_filled():
    frame = numeric_table()
    frame.loc[:19, "y"] = np.nan
    result = quick_fit(frame)
    assert result.metrics["data"]["rows"]["missing_target"] == 20
    assert set(result.roles[:20]) == {"missing_target"}


def test_whole_weights_are_repeated_rows():
    frame = (
        mixed_table(150).drop(columns="sold").assign(w=lambda f: f.index % 4, g=lambda f: f.index)
    )
    repeated = frame.loc[frame.index.repeat(frame.w)]

    def run(table, **data):
        # With a fold for each group, both tables have the same folds.
        groups = frame.g // 15
        table = table.assign(g=groups[table.g].to_numpy())
        return fit(
            table,
            "y",
            ["area", "age", "town"],
            data=data,
            outliers={"z": 1.7},
            split={"column": "g", "folds": 9, "test_size": 0.01, "fold_seeds": [0]},
            transform={"degrees": [1, 2], "clip": 0.05},
        )

    weighted, plain = run(frame, weight="w"), run(repeated)
    assert weighted.metrics["data"]["rows"]["zero_weight"] == 38
    assert weighted.metrics["data"]["rows"]["outliers"] > 0
    for name in ("ridge_sweep", "select"):
        assert leaves(weighted.metrics[name]) == pytest.approx(
            leaves(plain.metrics[name]), rel=1e-7
        )
    assert weighted.metrics["best"]["test"]["rmse"] == pytest.approx(
        plain.metrics["best"]["test"]["rmse"]
    )
    for family, model in weighted.models.items():
        assert model.predict(frame) == pytest.approx(plain.models[family].predict(frame), rel=1e-7)
        assert model.interval_widths == pytest.approx(
            plain.models[family].interval_widths, rel=1e-6
        )


def test_a_log_target_predicts_the_mean():
    frame = pd.DataFrame(
        {"x": [0, 0, 1, 1] * 100, "y": [1, 100] * 200, "part": [0] * 300 + [1] * 100}
    )
    split = {"method": "column", "column": "part", "test_value": 1}
    result = quick_fit(frame, transform={"target": "log"}, split=split)
    assert result.models["best"].predict(frame) == pytest.approx(50.5, rel=0.02)
    assert result.metrics["best"]["test"]["rmse"] == pytest.approx(49.5, rel=1e-3)
    with pytest.raises(UserError, match=r"row 1: 'y' is 0.*\n.*transform\.target"):
        quick_fit(frame.assign(y=frame.y - 1), transform={"target": "log"}, split=split)


@pytest.mark.parametrize(("column", "value", "z"), [("x0", 80, 3), ("y", 1e9, None)])
def test_one_wild_row_does_not_set_the_log_correction(column, value, z):
    frame = numeric_table(2000).assign(y=lambda f: np.exp((f.y - f.x0**2 - 4 * f.x0) / 2))
    frame.loc[np.argmax(quick_fit(frame).roles == "train"), column] = value
    model = quick_fit(frame, transform={"target": "log"}, outliers={"z": z}).models["ridge"]
    assert model.smearing == pytest.approx(np.exp(0.25**2 / 2), abs=0.02)


def test_a_trend_goes_on_past_the_training_times():
    frame = numeric_table(600).assign(t=np.arange(600), y=lambda f: f.y + f.t / 50)
    split = {"method": "time", "column": "t"}
    test = quick_fit(frame, split=split, transform={"degrees": [2], "clip": 0}).metrics["best"][
        "test"
    ]
    assert test["rmse"] < 0.8 and test["coverage_90"] > 0.8


def test_a_refit_learns_the_levels_of_the_validation_set():
    frame = numeric_table(300).assign(t=range(300), k=["a", "b"] * 90 + ["new"] * 120)
    frame["y"] += 30 * (frame.k == "new")
    split = {"method": "time", "column": "t", "folds": None}
    result = quick_fit(frame, "y", ["x0", "x1", "x2", "k"], split=split, ridge={"alphas": [0]})
    assert result.metrics["test"]["ridge"]["rmse"] < 3


def test_an_unpenalised_category_keeps_its_effects():
    frame = mixed_table()[["area", "town", "y"]].dropna()
    result = quick_fit(frame, data={"unpenalized": ["town"]}, lasso={"alphas": [1e6]})
    train = frame[result.roles == "train"]
    expected = train.groupby("town").y.transform("mean")
    assert result.models["lasso"].predict(train) == pytest.approx(expected.to_numpy())


def test_float32_integers_keep_the_intercept():
    values = np.random.default_rng(0).integers(0, 1000, (200_000, 3)).astype(np.float32)
    frame = pd.DataFrame(values, columns=list("abc")).assign(
        y=lambda f: 3 * f.a + f.b - 5 * f.c + 2
    )
    assert quick_fit(frame).models["linear"].original_units.intercept == pytest.approx(2, abs=1e-8)


@pytest.mark.parametrize("target", ["identity", "log"])
def test_test_rows_teach_nothing(target):
    def run(frame):
        sections = {"outliers": {"z": 2.5}, "transform": {"degrees": [1, 2], "target": target}}
        return quick_fit(frame, **sections)

    frame = mixed_table()
    before = run(frame)
    other = mixed_table(seed=1).assign(
        area=lambda f: 50 * f.area, town="Elsewhere", y=lambda f: f.y**2
    )
    is_test = before.roles == "test"
    frame[is_test] = other[is_test]
    after = run(frame)
    assert after.metrics["test"]["ridge"]["rmse"] > 100 * before.metrics["test"]["ridge"]["rmse"]
    assert after.metrics["data"] == before.metrics["data"]
    assert to_json(scored(after)) == to_json(scored(before))


def test_the_expanded_matrix_is_never_whole():
    frame = numeric_table(400_000, 10)
    tracemalloc.start()
    terms = len(quick_fit(frame, transform={"degrees": [3]}).models["ridge"].terms)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * terms * len(frame) / 3


@pytest.mark.parametrize(
    ("frame", "degree", "message"),
    [
        (numeric_table(30, 200), 4, r"70,058,750 terms.*\n.*transform\.degrees"),
        (numeric_table(30_000, 200), 2, r"GiB.*\n.*transform\.degrees"),
    ],
)
def test_oversized_jobs_are_refused(frame, degree, message):
    with pytest.raises(UserError, match=message):
        quick_fit(frame, transform={"degrees": [degree]})
