"""The default model: what it finds, what it leaves alone, and that it is the fit that it claims."""

import gc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import UserError, fit
from ridgeway.numerics.summaries.cross_products import CrossProducts
from ridgeway.runtime.records import to_json
from tests.support import assert_same_metrics, findings, mixed_table, optimality_gap, scored

RIDGE_ONLY = {"lasso": {"l1_ratios": []}}
PLAIN = {"transform": {"target": "identity", "floor": None}}


def table(truth, rows=500, noise=1.0, seed=0, low=0, high=10):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(low, high, (rows, 3)), columns=["a", "b", "c"])
    frame["kind"] = random.choice(["p", "q"], rows)
    return frame.assign(y=truth(frame) + noise * random.normal(size=rows))


def bent(frame):
    return 3 * np.sin(frame.a) + np.where(frame.kind == "p", 1, -1) * frame.b


def rmse(model, frame):
    return np.sqrt(np.mean((model.predict(frame) - frame.y) ** 2))


def interactions(model):
    names = (
        [axis.label(model.encoding) for axis in own.axes] for own in model.effect_terms.interactions
    )
    return [set(own) for own in names]


def terms_by_prediction(model, frame):
    """Return each term's values, as the predictions of a model that has only that term."""
    units = np.eye(len(model.coef))
    return np.transpose([replace(model, coef=own, intercept=0.0).predict(frame) for own in units])


def test_a_curve_and_a_slope_by_level_are_found():
    result, fresh = fit(table(bent), "y"), table(bent, 2000, seed=1)
    best = result.models["best"]
    assert (result.metrics["best"]["shape"], best.degree) == ("interactions", 1)
    assert {"b", "kind"} in interactions(best)
    assert rmse(best, fresh) < 1.15 < 3 < rmse(result.models["linear"], fresh)


def test_an_unseen_level_gets_the_average_slope():
    frame = table(lambda f: np.where(f.kind == "p", 3, -3) * f.a)
    model = fit(frame, "y", **RIDGE_ONLY).models["best"]
    asked = pd.DataFrame({"a": [2, 8] * 3, "b": 5, "c": 5, "kind": list("ppqqzz")})
    found = model.predict_frame(asked)
    slopes = np.diff(found.prediction.to_numpy().reshape(3, 2))[:, 0] / 6
    assert slopes == pytest.approx([3, -3, 0], abs=0.3)
    assert list(found.note.str.contains("unseen")) == [False] * 4 + [True] * 2


def test_a_step_is_sharp():
    def step(frame):
        return 10.0 * (frame.a > 5)

    model = fit(table(step, 800), "y", **RIDGE_ONLY).models["best"]
    assert rmse(model, table(step, 4000, seed=1)) < 1.3


def test_three_columns_can_act_together():
    def truth(frame):
        return (frame.a - 5) * (frame.b - 4) * (frame.kind == "p")

    model = fit(table(truth, 1200), "y", **RIDGE_ONLY).models["best"]
    assert {"a", "b", "kind"} in interactions(model)
    assert rmse(model, table(truth, 2000, seed=1)) < 1.3


def test_a_dates_hour_acts_together_with_its_weekday():
    when = pd.date_range("2024-01-01", periods=24 * 70, freq="h")
    rush = 10.0 * ((when.hour == 8) & (when.day_of_week < 5))
    frame = pd.DataFrame(
        {"when": when, "y": rush + np.random.default_rng(0).normal(0, 0.3, len(when))}
    )
    result = fit(frame, "y", **RIDGE_ONLY)
    assert {"when hour", "when weekday"} in interactions(result.models["best"])
    assert result.metrics["best"]["test"]["rmse"] < 0.45


@pytest.mark.parametrize("rows", [40, 400])
def test_an_exactly_linear_table_gets_its_equation_past_the_training_range(rows):
    def line(frame):
        return 7 + 2 * frame.a + 3 * frame.b - 0.001 * frame.c + 4 * (frame.kind == "p")

    result, far = fit(table(line, rows, noise=0), "y"), table(line, noise=0, low=-1000, high=1000)
    for name in ("best", "final"):
        assert result.models[name].shape == "straight"
        assert result.models[name].predict(far) == pytest.approx(far.y.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("rows", [400, 5000])
def test_a_noisy_sum_gets_no_curve_or_interaction(rows):
    best = fit(table(lambda f: 2 * f.a + 3 * f.b, rows, low=10, high=20), "y").models["best"]
    assert (best.shape, best.target_scale) == ("straight", "identity")
    assert best.original_units.coef[:2] == pytest.approx([2, 3], abs=0.1)


@pytest.mark.parametrize("scale", ["auto", "identity"])
def test_a_products_main_effects_are_not_hidden_in_it(scale):
    frame = table(lambda f: f.a * f.b, noise=0.1, low=10, high=20)
    effects = fit(frame, "y", transform={"target": scale}, **RIDGE_ONLY).models["best"].effects()
    for name in "ab":
        own = effects[effects.column == name]
        assert np.polyfit(own.value.astype(float), own.prediction, 1)[0] == pytest.approx(
            15, abs=0.5
        )


def test_a_gap_has_its_own_value_and_awkward_columns_do_no_harm():
    frame = table(lambda f: f.a**2, noise=0.1)
    frame = frame.assign(b=frame.b.where(frame.b > 8, 0), c=frame.c // 4, constant=3.0)
    frame.loc[::8, ["a", "y"]] = np.nan, 20
    model = fit(frame, "y", **RIDGE_ONLY).models["best"]
    assert model.predict(frame[:1])[0] == pytest.approx(20, abs=0.2)
    assert rmse(model, frame) < 0.3
    for effect in model.effect_terms:
        assert all((np.diff(axis.knots) > 0).all() for axis in effect.axes)
    far = model.predict_frame(frame[1:2].assign(a=1e6))
    assert 90 < far.prediction.iloc[0] < np.inf and "outside" in far.note.iloc[0]


@pytest.mark.parametrize(("back", "scale"), [(np.exp, "log"), (np.square, "sqrt")])
def test_the_scale_is_found_and_scores_stay_in_the_targets_units(back, scale):
    frame = table(lambda f: 2 + 0.2 * f.a + 0.15 * f.b, 1500, noise=0.15)
    frame["y"] = 100 * back(frame.y)
    result = fit(frame, "y", **RIDGE_ONLY)
    best, metrics = result.models["best"], result.metrics["best"]
    assert (best.target_scale, result.models["linear"].target_scale) == (scale, "identity")
    assert {own["scale"] for own in result.metrics["ridge_sweep"]} == {scale}
    assert metrics["validation"]["rmse"] == pytest.approx(metrics["test"]["rmse"], rel=0.2)
    assert best.predict(frame).mean() == pytest.approx(frame.y.mean(), rel=0.02)
    assert best.predict(frame[:1].assign(a=1e4))[0] < 1.5 * frame.y.max()


def test_a_square_root_of_a_negative_target_is_a_message():
    with pytest.raises(UserError, match=r"(?s)Data row \d+.*no square root.*transform.target"):
        fit(table(bent), "y", transform={"target": "sqrt"})


def test_counts_get_no_negative_prediction_unless_the_floor_is_off():
    frame = table(lambda f: np.random.default_rng(0).poisson(2 * (f.a - 4).clip(0)), noise=0)
    asked = frame.assign(a=frame.a - 3)
    for floor, least in (("auto", 0), (1.5, 1.5)):
        result = fit(frame, "y", transform={"floor": floor, "target": "identity"}, **RIDGE_ONLY)
        for model in result.models.values():
            assert model.predict_frame(asked)[["prediction", "lower"]].min().tolist() == [least] * 2
    assert fit(frame, "y", **PLAIN, **RIDGE_ONLY).models["linear"].predict(asked).min() < -3


def test_only_listed_effects_are_fitted():
    listed = {"curves": ["A"], "interactions": [["kind", "b"]]}
    model = fit(table(bent), "y", effects=listed, **RIDGE_ONLY).models["best"]
    assert [own.axes[0].label(model.encoding) for own in model.effect_terms.curves] == ["a"]
    assert interactions(model) == [{"b", "kind"}] and not model.effect_terms.products
    off = fit(table(bent), "y", effects={"curves": [], "interactions": []}, **RIDGE_ONLY)
    assert {own["shape"] for own in off.metrics["ridge_sweep"]} == {"straight"}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"effects": {"curves": ["kind"]}}, "'kind', which has levels"),
        ({"effects": {"curves": ["aa"]}}, "effects.curves.*'aa'"),
        ({"effects": {"interactions": [["a", "a"]]}}, "names a column twice"),
        ({"effects": {"curves": ["a"]}, "transform": {"degrees": [2]}}, "degree 2"),
    ],
)
def test_a_wrong_list_is_a_message(sections, message):
    with pytest.raises(UserError, match=message):
        fit(table(bent, 60), "y", **sections)


def test_every_delivered_model_meets_its_optimality_conditions():
    frame = table(bent, 300).assign(w=lambda f: 1 + f.index % 3)
    result = fit(frame, "y", data={"weight": "w"}, **PLAIN)
    for name in ("ridge", "lasso", "elastic_net", "final"):
        model = result.models[name]
        rows = frame if name == "final" else frame[result.roles == "train"]
        rows = rows.loc[rows.index.repeat(rows.w)]
        assert model.shape == "interactions" and model.training_weight == pytest.approx(len(rows))
        x = terms_by_prediction(model, rows) * model.prior_deviations / model.noise
        y, level = rows.y.to_numpy() / model.noise, model.intercept / model.noise
        scaled = model.coef / model.prior_deviations
        if model.l1_ratio:
            assert 0 < len(model.zero_terms) < len(model.terms)
            assert optimality_gap(x, y, scaled, level, model.alpha, model.l1_ratio) < 1e-7
        else:
            assert x.T @ (y - level - x @ scaled) == pytest.approx(model.alpha * scaled, abs=1e-6)


def test_the_baseline_is_least_squares_on_the_straight_terms_and_levels():
    frame = table(lambda f: np.exp(f.a / 4) + 9)
    result = fit(frame, "y", **RIDGE_ONLY)
    x = np.column_stack([np.ones(len(frame)), frame[["a", "b", "c"]], frame.kind == "p"])
    train = result.roles == "train"
    expected = x @ np.linalg.lstsq(x[train], frame.y[train])[0]
    assert result.models["linear"].predict(frame) == pytest.approx(expected)


def test_an_unpenalised_column_is_not_shrunk_however_large_alpha_is():
    frame = table(lambda f: 0.1 * f.a + f.b)
    result = fit(
        frame, "y", data={"unpenalized": ["a"]}, ridge={"alphas": [1e9]}, **PLAIN, **RIDGE_ONLY
    )
    train = frame[result.roles == "train"]
    slopes = result.models["ridge"].coef[:3] / result.models["ridge"].scale
    assert slopes[:2] == pytest.approx([np.polyfit(train.a, train.y, 1)[0], 0], abs=1e-5)


def test_units_and_the_size_of_weights_change_nothing():
    frame = table(bent).assign(w=lambda f: 1.0 + f.index % 2)
    other = frame.assign(a=frame.a * 1000 + 5e6, y=frame.y / 1e4, w=frame.w * 500)
    one, two = (fit(own, "y", data={"weight": "w"}).models["best"] for own in (frame, other))
    assert two.predict(other) * 1e4 == pytest.approx(one.predict(frame), abs=1e-4)


def test_partitions_change_nothing(monkeypatch):
    frame = mixed_table(900)
    whole = fit(frame, "y")
    monkeypatch.setattr("ridgeway.table.sources.frame.rows_per_partition", lambda _: 100)
    parted = fit(frame, "y")
    assert_same_metrics(parted.metrics["select"], whole.metrics["select"], 1e-6)
    assert parted.models["final"].predict(frame) == pytest.approx(
        whole.models["final"].predict(frame)
    )


def test_test_rows_teach_nothing():
    frame = mixed_table(400)
    result = fit(frame, "y", split={"method": "stable"})
    changed = frame.copy()
    changed.loc[result.roles == "test", ["area", "town", "y"]] = 500.0, "Elm", 1.0
    other = fit(changed, "y", split={"method": "stable"})
    assert result.models["best"].shape != "straight"
    assert to_json(scored(other)) == to_json(scored(result))


@pytest.mark.parametrize(("rows", "columns", "levels"), [(6000, 1, 1200), (3000, 12, 90)])
def test_thousands_of_levels_are_used_whole(rows, columns, levels):
    random = np.random.default_rng(0)
    codes = random.integers(0, levels, (columns, rows))
    frame = pd.DataFrame(
        {f"c{n}": np.char.add("l", own.astype(str)) for n, own in enumerate(codes)}
    )
    frame["y"] = sum(random.normal(size=levels)[own] for own in codes) + random.normal(0, 0.2, rows)
    result = fit(frame, "y")
    assert len(result.models["best"].terms) > 0.95 * columns * levels
    assert result.metrics["best"]["test"]["r2"] > 0.85 and "pooled_levels" not in findings(result)


@pytest.mark.parametrize(("active", "most"), [(4, 1.3), (300, 2.9)])
def test_a_wide_table_is_fitted_whether_few_columns_matter_or_many(active, most):
    random = np.random.default_rng(0)
    x = random.normal(size=(1300, 300))
    frame = pd.DataFrame(x).add_prefix("x")
    frame["y"] = x[:, :active].sum(axis=1) * 3 / active**0.5 + random.normal(size=len(x))
    assert rmse(fit(frame[:200], "y").models["best"], frame[200:]) < most


def test_a_fit_frees_its_summaries_without_waiting_for_the_garbage_collector():
    def alive():
        return sum(type(own) is CrossProducts for own in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = alive()
        result = fit(table(bent), "y")
        after = alive()
    finally:
        gc.enable()
    assert result.models["best"].shape == "interactions" and after == before
