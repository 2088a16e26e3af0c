"""Limits that the user sets: the rule, the family, penalty factors, directions, columns, relax."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from ridgeway.api import UserError, fit, load_model, save_model
from ridgeway.model.apply import map_rows
from ridgeway.model.evaluate import Evaluator
from tests.support import mixed_table, numeric_table, quick_fit, steered_gap

PLAIN = {"target": "identity", "floor": None}
ENGINES = pytest.mark.parametrize("degrees", ["auto", [1]], ids=["effects", "polynomial"])


def fitted(table, degrees="auto", **sections):
    sections = {"transform": PLAIN | {"degrees": degrees}, "split": {"fold_seeds": [0]}} | sections
    return fit(table, "y", outliers={"z": None}, **sections)


def uniform_table(rows, names, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.uniform(0, 10, rows) for name in names})
    return frame.assign(group=random.choice(["a", "b", "c"], rows), y=random.normal(size=rows))


def term_values(model, frame):
    (rows,) = map_rows(model.encoding, model.reading, frame, lambda own: own)
    evaluator = Evaluator(model.encoding, rows)
    return np.concatenate([block.values(evaluator) for block in model.design.blocks]).T


def along(model, frame, column):
    """Return the predictions, shape (values, rows), with values far outside the range too."""
    values = [-1e6, -20, *np.linspace(0, 10, 67), 30, 1e6]
    every = pd.concat([frame.assign(**{column: float(value)}) for value in values])
    return model.predict(every).reshape(len(values), -1)


def odd_rows(frame):
    """Return some rows, among them ones out of range, with gaps, and with an unseen level."""
    others = frame.drop(columns="y").head(30)
    numbers = others.select_dtypes("number").columns
    far = [others.assign(**dict.fromkeys(numbers, value)).head(4) for value in (-50, 80, np.nan)]
    return pd.concat([others, others.head(6).assign(group="new"), *far])


def assert_keeps_direction(model, frame, column, sign):
    predicted = along(model, odd_rows(frame), column)
    rounding = 1e-12 * (1 + np.abs(predicted[1:]) + np.abs(predicted[:-1]))
    assert (sign * np.diff(predicted, axis=0) >= -rounding).all()


def assert_optimal(model, frame, factors=None, directions=None):
    """Check the documented objective. Each term's direction is measured, not looked up."""
    x, signs = term_values(model, frame), np.zeros(len(model.coef))
    for column, sign in (directions or {}).items():
        ends = [term_values(model, frame.assign(**{column: end})) for end in (-1.0, 11.0)]
        moves = sign * np.sign((ends[1] - ends[0]).sum(axis=0).round(9))
        signs = np.where(moves != 0, moves, signs)
    units = model.prior_deviations if len(model.prior_deviations) else np.ones(len(signs))
    errors = (frame.y.to_numpy() - model.intercept - x @ model.coef) / model.noise
    alpha = model.alpha if model.l1_ratio else model.alpha / len(frame)
    weights = alpha * np.array(factors or 1.0)
    scaled = np.divide(model.coef, units, np.zeros(len(units)), where=units > 0)
    l1, l2 = weights * model.l1_ratio, weights * (1 - model.l1_ratio)
    assert steered_gap(x * units / model.noise, errors, scaled, l1, l2, signs) < 1e-7


def each_with_its_rows(result, frame):
    training = frame[result.roles == "train"]
    return [(own, frame if name == "final" else training) for name, own in result.models.items()]


@ENGINES
def test_one_se_delivers_a_penalised_fit_though_least_squares_scores_better(degrees):
    frame = numeric_table(150, 6).assign(y=lambda own: own.y - own.x0**2)
    result = fitted(frame, degrees, select={"rule": "one_se"})
    families = result.metrics["best"]["families"]
    assert min(families, key=lambda name: families[name]["validation_rmse"]) == "linear"
    assert result.models["best"].family != "linear" and result.models["best"].alpha > 0


def test_one_se_takes_the_family_with_the_fewest_degrees_of_freedom():
    # Ten copies of one signal are ten terms to the lasso's rivals, but shrunk to about one.
    random = np.random.default_rng(0)
    signal = random.normal(size=200)
    frame = pd.DataFrame(signal[:, None] + 0.3 * random.normal(size=(200, 10))).add_prefix("x")
    frame["y"] = frame.mean(axis=1) + 0.5 * random.normal(size=200)
    result = fitted(frame, [1], select={"rule": "one_se"})
    x = term_values(result.models["ridge"], frame[result.roles == "train"])
    squares = np.linalg.eigvalsh(x.T @ x)
    freedom = (squares / (squares + result.models["ridge"].alpha)).sum()
    assert freedom < np.count_nonzero(result.models["lasso"].coef)
    assert result.models["best"].family == "ridge"


def test_one_se_takes_a_lower_degree_that_is_close_enough():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    # A few huge errors widen the standard error, and the paired one far less.
    frame = pd.DataFrame({"x": x, "y": 3 * x + x**2 / 5 + random.standard_t(3, 3000)})
    degrees = [
        fitted(frame, [1, 2], select={"rule": rule}, ridge={"alphas": [1]}).models["ridge"].degree
        for rule in ("best", "one_se")
    ]
    assert degrees == [2, 1]


def test_one_se_delivers_least_squares_if_no_penalised_fit_is_close():
    grids = {"ridge": {"alphas": [1e4]}, "lasso": {"alphas": [50]}}
    assert (
        fitted(numeric_table(), [1], select={"rule": "one_se"}, **grids).models["best"].alpha == 0
    )


@pytest.mark.parametrize("family", ["linear", "ridge", "lasso", "elastic_net"])
def test_the_family_asked_for_is_delivered(family):
    result = quick_fit(numeric_table(), select={"family": family}, lasso={"l1_ratios": [1, 0.5]})
    assert result.models["best"].family == result.models["final"].family == family
    assert result.metrics["best"]["family"] == family


@ENGINES
def test_penalty_factors_weigh_each_column_in_the_objective(degrees):
    frame = uniform_table(150, "uvw").assign(y=lambda own: own.y + own.u / 9 + own.v - own.w / 5)
    effects = {"penalty_factors": {"u": 0, "v": 30, "group": 0.2}, "curves": [], "interactions": []}
    for model, rows in each_with_its_rows(fitted(frame, degrees, effects=effects), frame):
        assert_optimal(model, rows, [0, 30, 1, 0.2, 0.2, 0.2])


def test_a_product_takes_its_columns_factors_and_is_never_free():
    frame = numeric_table(120, 3)
    transform, effects = (
        {"degrees": [1, 2], "clip": None},
        {"penalty_factors": {"x0": 0, "x1": 3, "x2": 0.5}},
    )
    result = fitted(frame, transform=transform, effects=effects)
    assert result.models["lasso"].terms[3:] == ("x0^2", "x0 x1", "x0 x2", "x1^2", "x1 x2", "x2^2")
    for model, rows in each_with_its_rows(result, frame):
        assert_optimal(model, rows, [0, 3, 0.5, 1, 3, 0.5, 3, 1.5, 0.5])


def test_a_step_is_fitted_well_and_never_falls_whatever_interacts_with_it():
    frame = uniform_table(900, "xz")
    truth = 10 * (frame.x > 5) * (1 + 0.1 * frame.z + (frame.group == "b")) + np.sin(frame.z)
    frame["y"] += truth
    free, result = fitted(frame), fitted(frame, effects={"increasing": ["x"]})
    assert np.diff(along(free.models["best"], frame.head(30), "x"), axis=0).min() < -0.05
    assert result.models["best"].shape == "interactions"
    errors = [own.metrics["best"]["validation"]["rmse"] for own in (result, free)]
    assert errors[0] < 1.1 * errors[1] and result.metrics["best"]["test"]["r2"] > 0.95
    for model, rows in each_with_its_rows(result, frame):
        assert_keeps_direction(model, frame, "x", 1)
        assert_optimal(model, rows, directions={"x": 1})


def test_a_plain_step_is_as_sharp_as_without_the_limit():
    frame = uniform_table(900, "x").assign(y=lambda own: own.y + 10 * (own.x > 5))
    model = fitted(frame, effects={"increasing": ["x"]}).models["final"]
    predicted = model.predict(pd.DataFrame({"x": [0, 4.7, 5.3, 10], "group": "a"}))
    assert predicted == pytest.approx([0, 0, 10, 10], abs=0.5)


def test_slopes_that_differ_by_level_are_found_and_a_wrong_one_is_flat(tmp_path):
    frame = uniform_table(600, "x")
    frame["y"] += frame.x * frame.group.map({"a": -1, "b": -4, "c": 1})
    save_model(fitted(frame, effects={"decreasing": ["X"]}).models["final"], tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    ends = [model.predict(pd.DataFrame({"x": x, "group": list("abcd")})) for x in (1.0, 9.0)]
    assert (ends[1] - ends[0]) / 8 == pytest.approx([-1, -4, 0, -5 / 3], abs=0.2)
    assert_keeps_direction(model, frame, "x", -1)


@pytest.mark.parametrize("target", ["identity", "log"])
def test_two_limited_columns_can_interact(target):
    frame = uniform_table(500, "uv")
    frame["y"] += 10 + frame.u * (10 - frame.v) + np.sin(2 * frame.u) / 3
    effects = {"increasing": ["u"], "decreasing": ["v"]}
    result = fitted(frame, effects=effects, transform={"target": target, "floor": None})
    assert result.metrics["best"]["test"]["rmse"] < (1.3 if target == "identity" else 2.5)
    for model, rows in each_with_its_rows(result, frame):
        assert_keeps_direction(model, frame, "u", 1)
        assert_keeps_direction(model, frame, "v", -1)
        if target == "identity":
            assert_optimal(model, rows, directions={"u": 1, "v": -1})


@ENGINES
@pytest.mark.parametrize("unpenalized", [[], ["u", "v"]])
def test_a_slope_against_its_limit_is_zero_in_every_model(degrees, unpenalized):
    frame = uniform_table(150, "uv").assign(y=lambda own: own.y - own.u + own.v)
    sections = {"data": {"unpenalized": unpenalized}, "lasso": {"relax": bool(unpenalized)}}
    result = fitted(frame, degrees, effects={"increasing": ["u", "v"]}, **sections)
    for model in result.models.values():
        assert model.coef[0] == 0 and model.coef[1] > 0
        assert_keeps_direction(model, frame, "u", 1)
    for model, rows in each_with_its_rows(result, frame) if not unpenalized else ():
        assert_optimal(model, rows, directions={"u": 1, "v": 1})


def test_a_limited_date_gains_no_calendar_effect_in_the_final_model():
    days = pd.date_range("2020-01-06", periods=130, freq="7D")
    frame = pd.DataFrame({"day": days, "y": np.arange(130) / 9 + 5 * (days.month == 3)})
    split = {"method": "time", "column": "day", "test_size": 0.5}
    free = fitted(frame, split=split)
    assert not free.models["best"].encoding.categories and free.models["final"].encoding.categories
    final = fitted(frame, split=split, effects={"increasing": ["day"]}).models["final"]
    later = pd.DataFrame({"day": pd.date_range("2019-06-01", "2024-01-01")})
    assert np.diff(final.predict(later)).min() >= -1e-12


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"effects": {"increasing": ["aera"]}}, "effects.increasing.*'area'"),
        ({"effects": {"decreasing": ["town"]}}, "effects.decreasing lists 'town'.*levels"),
        ({"effects": {"increasing": ["sold"]}}, "'sold', a date whose weekday"),
        ({"effects": {"increasing": ["age"], "decreasing": ["Age"]}}, "both list 'age'"),
        ({"effects": {"increasing": ["age"]}, "transform": {"degrees": [1, 2]}}, "degree 2"),
        ({"effects": {"penalty_factors": {"y": 2}}}, "effects.penalty_factors"),
        ({"select": {"family": "lasso"}, "lasso": {"l1_ratios": [0.5]}}, "Add 1 to"),
        ({"select": {"family": "elastic_net"}}, "Add a ratio under 1"),
        (
            {"select": {"max_columns": 1}, "data": {"unpenalized": ["age", "town"]}},
            "max_columns is 1, but 2 columns are unpenalised.*'age'.*'town'",
        ),
    ],
)
def test_a_limit_that_cannot_hold_gets_a_message(sections, words):
    with pytest.raises(UserError, match=re.compile(words, re.S)):
        quick_fit(mixed_table(), **sections)


@pytest.mark.parametrize("degrees", ["auto", [1], [1, 2]])
def test_a_model_with_few_columns_needs_no_others(degrees, tmp_path):
    frame = mixed_table(1500).assign(idle=np.random.default_rng(0).normal(size=1500))
    frame["y"] += np.random.default_rng(1).normal(size=1500) * frame.area**4 / 6e6
    result = fitted(frame[frame.columns[::-1]], degrees, select={"max_columns": 3})
    for model in result.models.values():
        assert sum(own.importance > 0 for own in model.profile.columns) <= 3
    for name in ("best", "final"):
        save_model(result.models[name], tmp_path / "model.json")
        model = load_model(tmp_path / "model.json")
        assert model.encoding.columns == ["age", "area", "town"] and model.row_intervals
        few = frame[["area", "age", "town"]]
        assert model.explain(few).sum(axis=1).to_numpy() == pytest.approx(model.predict(few))
    whole = result.models[model.family].predict_frame(frame).drop(columns="note")
    narrow = result.models["best"].predict_frame(few).drop(columns="note")
    assert narrow.to_numpy() == pytest.approx(whole.to_numpy(), rel=1e-9)


def test_many_idle_levels_do_not_pass_for_a_useful_column():
    frame = uniform_table(300, "x").assign(y=lambda own: own.y + own.x / 8)
    frame["group"] = [f"g{row % 60}" for row in range(300)]
    result = fitted(frame, [1], select={"max_columns": 1}, data={"features": ["x", "group"]})
    rows = frame[result.roles == "train"]
    assert rows.groupby("group").y.transform("mean").corr(rows.y) > rows.x.corr(rows.y)
    assert result.models["best"].encoding.columns == ["x"]


def test_the_columns_are_the_best_subset_where_adding_one_by_one_is_not():
    frame = uniform_table(300, "abcde").drop(columns="group")
    frame["c"] = frame.a + frame.b + frame.c / 2
    frame["y"] += frame.a + frame.b
    result = fitted(frame, [1], select={"max_columns": 2})
    rows = frame[result.roles == "train"]

    def explained(names):
        return LinearRegression().fit(rows[[*names]], rows.y).score(rows[[*names]], rows.y)

    assert max("abcde", key=explained) == "c"
    assert result.models["best"].encoding.inputs == max(combinations("abcde", 2), key=explained)


@pytest.mark.parametrize("degrees", ["auto", [2]])
def test_two_columns_that_only_act_together_are_kept(degrees):
    frame = uniform_table(400, "abcde")
    frame["y"] += (frame.b - 5) * (frame.d - 5) + frame.a / 2
    model = fitted(frame, degrees, select={"max_columns": 2}).models["final"]
    assert model.encoding.columns == ["b", "d"]


@ENGINES
def test_choosing_columns_of_noise_does_not_flatter_validation(degrees):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 301))).add_prefix("x")
    select, lasso = {"max_columns": 5}, {"l1_ratios": []}
    effects = {"curves": [], "interactions": []}
    result = fitted(
        frame.rename(columns={"x0": "y"}), degrees, select=select, lasso=lasso, effects=effects
    )
    assert np.count_nonzero(result.models["linear"].coef) == 5
    assert result.metrics["select"]["linear"]["validation"]["r2"] < 0


@ENGINES
def test_an_unpenalised_column_counts_and_one_with_the_wrong_sign_takes_no_place(degrees):
    frame = uniform_table(200, "abcd").assign(y=lambda own: own.y - 3 * own.a + own.b + own.c / 2)
    sections = {"data": {"unpenalized": ["d"]}, "effects": {"increasing": ["a"]}}
    result = fitted(frame, degrees, select={"max_columns": 2}, **sections)
    assert result.models["final"].encoding.columns == ["b", "d"]


@ENGINES
def test_a_relaxed_fit_is_a_blend_with_least_squares_on_its_terms(degrees):
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(120, 30))).add_prefix("x")
    frame["y"] = 3 * frame.x0 - 2 * frame.x1 + frame.pop("x29")
    sections = {"effects": {"curves": [], "interactions": []}, "select": {"family": "lasso"}}
    plain, result = (
        fitted(frame, degrees, lasso={"alphas": [0.5], "relax": relax}, **sections)
        for relax in (False, True)
    )
    assert "blend" not in plain.metrics["best"] and plain.models["best"].blend is None
    blend = result.metrics["best"]["blend"]
    assert blend == result.metrics["lasso"]["lasso"]["blend"] == result.models["final"].blend < 1
    assert (
        result.metrics["best"]["validation"]["rmse"] < plain.metrics["best"]["validation"]["rmse"]
    )
    for name, rows in (("best", frame[result.roles == "train"]), ("final", frame)):
        kept = rows[rows.columns[:-1][plain.models[name].coef != 0]]
        refit = LinearRegression().fit(kept, rows.y).predict(kept)
        expected = blend * plain.models[name].predict(rows) + (1 - blend) * refit
        assert result.models[name].predict(rows) == pytest.approx(expected, abs=1e-7)


def test_a_relaxed_sweep_scores_the_terms_that_the_exact_lasso_keeps():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 300)) / 10 + random.normal(size=(60, 1)))
    frame["y"] = frame[0] + frame[1] + random.normal(size=60) / 10
    sections = {"transform": {"degrees": [1]}, "split": {"fold_seeds": [0]}}
    result = fit(frame, "y", lasso={"relax": True, "l1_ratios": [1]}, **sections)
    sweep = result._run.sweeps[-1]
    least = min(sweep.score(index).rmse for index in range(len(sweep.alphas)))
    assert result.metrics["lasso"]["lasso"]["validation"]["rmse"] == pytest.approx(least)
