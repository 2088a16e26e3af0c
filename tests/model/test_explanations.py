"""Explanations against `predict`, which shares none of their arithmetic."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import UserError, load_model, save_model
from ridgeway.cli import main
from ridgeway.model.apply import map_rows
from ridgeway.model.dependence import Dependence
from ridgeway.model.grid import level_grid, number_grid
from tests.model.built import AGE, AREA, CASES, NEW, TOWN, TRAINING, built
from tests.support import numeric_table, quick_fit


def encoded(model, frame):
    return map_rows(model.encoding, model.reading, frame, lambda rows: rows)[0]


def brute_force(model, settings, frame=TRAINING, weights=None):
    """Return the mean prediction with each dict of columns set in every row."""
    predictions = model.predict(pd.concat([frame.assign(**own) for own in settings]))
    return np.average(predictions.reshape(len(settings), -1), axis=1, weights=weights)


@pytest.mark.parametrize("case", CASES)
def test_parts_sum_to_the_prediction(case):
    model, new = built(case), NEW.set_index(NEW.index[::-1] + 100)
    parts = model.explain(new)
    assert list(parts) == ["(baseline)", *model.encoding.columns] and parts.index.equals(new.index)
    assert parts["(baseline)"].nunique() == 1
    error = np.abs(parts.sum(axis=1) - model.predict(new))
    assert (error <= 1e-12 * parts.abs().sum(axis=1)).all()


def test_parts_stay_finite_where_the_terms_overflow():
    model = built("cubic")
    model = replace(model, encoding=replace(model.encoding, clip_low=None, clip_high=None))
    new = NEW[:3].assign(**{AREA: [1e50, -1e50, 70]})
    assert model.explain(new).sum(axis=1).tolist() == pytest.approx(model.predict(new))


def test_a_straight_lines_parts_are_slope_times_distance_from_the_weighted_mean():
    frame = numeric_table().assign(w=lambda f: 1 + 3 * (f.x0 > 0))
    result = quick_fit(frame, data={"weight": "w"})
    model, training = result.models["ridge"], frame[result.roles == "train"]
    inputs = training[["x0", "x1", "x2"]]
    expected = (inputs - np.average(inputs, 0, training.w)) * model.original_units.coef
    parts = model.explain(training)
    assert parts[list(inputs)].to_numpy() == pytest.approx(expected.to_numpy())
    assert parts["(baseline)"].iloc[0] == pytest.approx(np.average(training.y, 0, training.w))
    sizes = pd.Series(np.average(expected.abs(), 0, training.w), list(inputs))
    assert model.importance().to_dict() == pytest.approx(sizes.to_dict())
    assert list(model.importance().index) == list(sizes.sort_values(ascending=False).index)
    own = model.effects().query("column == 'x2'")
    settings = [{"x2": value} for value in own.value]
    assert own.prediction.tolist() == pytest.approx(
        brute_force(model, settings, training, training.w)
    )


@pytest.mark.parametrize("case", ["cubic", "plain"])
def test_a_term_is_shared_equally_among_its_own_columns(case):
    model = built(case)
    columns = model.design.columns()
    # The first and last term of each set of columns cover every kind of part.
    chosen = {own: term for term, own in enumerate(columns)}
    firsts = {own: term for term, own in reversed(list(enumerate(columns)))}
    for term in {*chosen.values(), *firsts.values()}:
        alone = replace(model, coef=np.eye(len(columns))[term])
        rows = model.profile_source.rows
        predictions, parts = alone.predict_rows(rows), alone.explain_rows(rows).parts
        share = (predictions - predictions.mean()) / len(columns[term])
        expected = [share * (name in columns[term]) for name in model.encoding.columns]
        np.testing.assert_allclose(parts, expected, atol=1e-9)


def test_a_trend_past_the_last_date_is_the_dates_part():
    model = built("falling")
    model = replace(model, limits=replace(model.limits, floor=None))
    dates = TRAINING.sold.max().normalize() + pd.to_timedelta([1000, 1000 + 7 * 52], "D")
    change = model.explain(TRAINING.iloc[[1, 1]].assign(sold=dates)).diff().iloc[1]
    assert change.sold < -10 and not change.drop("sold").round(9).any()


def test_under_a_log_the_parts_keep_their_proportions():
    model = built("log")
    plain = replace(model, target_scale="identity", limits=replace(model.limits, bounds=None))
    parts, unscaled = (own.explain(TRAINING).to_numpy() for own in (model, plain))
    assert parts[0, 0] == pytest.approx(model.smearing * np.exp(unscaled[0, 0]))
    ratios = parts[:, 1:] / unscaled[:, 1:]
    assert (ratios > 0).all() and np.ptp(ratios, axis=1) == pytest.approx(0, abs=1e-6)
    assert model.importance()[AREA] == pytest.approx(model.explain(TRAINING)[AREA].abs().mean())


@pytest.mark.parametrize("case", CASES)
def test_effects_are_the_mean_prediction_with_the_value_set(case):
    model = built(case)
    effects = model.effects()
    assert list(effects.column.unique()) == list(model.importance().index)
    assert effects.value[effects.column == AGE].isna().sum() == 1
    for column, own in effects.groupby("column"):
        some = own.iloc[:: 1 + len(own) // 8].index.union(own.index[-1:])
        expected = brute_force(model, [{column: value} for value in own.value[some]])
        assert own.prediction[some].tolist() == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("case", CASES)
def test_pairs_and_later_dates_on_any_grid(case):
    model = built(case)
    encoding, weights = model.encoding, 1.0 + TRAINING.index.to_numpy() % 3
    dependence = model.dependence(encoded(model, TRAINING), weights)
    areas, ages = np.array([50.0, 120.0, 500.0]), np.array([np.nan, 30.0])
    by_area = number_grid(encoding, encoding.inputs.index(AREA), areas)
    by_age = number_grid(encoding, encoding.inputs.index(AGE), ages)
    town = [own.name for own in encoding.categories].index(TOWN)
    dates = pd.to_datetime(["2022-05-01 07:00", "2026-01-31 14:00"])
    days = ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    others = [
        (by_age, AGE, ages),
        (level_grid(encoding, town), TOWN, encoding.categories[town].levels),
        (number_grid(encoding, encoding.inputs.index("sold"), days), "sold", dates),
    ]
    for grid, column, values in others:
        settings = [{AREA: area, column: value} for area in areas for value in values]
        expected = brute_force(model, settings, weights=weights)
        assert dependence.on(by_area.crossed(grid)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("name", ["best", "final"])
@pytest.mark.parametrize("degrees", [[1], "auto"])
def test_a_weak_effect_is_right_when_the_sample_is_not_all_the_rows(monkeypatch, degrees, name):
    monkeypatch.setattr("ridgeway.steps.helpers.sample._MOST_ROWS", 2000)
    frame = numeric_table(12_000, 2).assign(y=lambda f: 50 * f.x0 + f.x1 / 50 + f.y / 100)
    result = quick_fit(frame, transform={"degrees": degrees})
    model = result.models[name]
    training = frame if name == "final" else frame[result.roles == "train"]
    assert np.count_nonzero(model.profile_source.weights) < len(training) / 3
    own = model.effects().query("column == 'x1'")[::4]
    expected = brute_force(model, [{"x1": value} for value in own.value], training)
    assert own.prediction.tolist() == pytest.approx(expected, abs=0.05 * np.ptp(expected))


@pytest.mark.parametrize("case", ["log", "sqrt", "falling"])
def test_a_few_rows_stand_for_many(case):
    model = built(case)
    rows = encoded(model, TRAINING).take(np.arange(4000) % 400)
    rows = replace(rows, numbers=rows.numbers[:, np.random.default_rng(0).permutation(4000)])
    grid = number_grid(model.encoding, 0, np.linspace(40, 160, 20))
    rough, exact = (
        Dependence(model.expression, model.encoding, rows, np.ones(4000), cells).on(grid)
        for cells in (20_000, 10**6)
    )
    assert 0 < np.abs(rough - exact).max() < 0.03 * np.ptp(exact)


@pytest.mark.parametrize("most", [1, 5])
def test_the_profile_says_where_the_data_lies(most):
    model, weights = built("plain"), 1 + TRAINING.index.to_numpy() % most
    model = model.with_profile(model.profile_source.rows, weights.astype(float))
    profiles = {own.column: own for own in model.profile.columns}
    repeated = TRAINING.loc[TRAINING.index.repeat(weights)]
    for name in (AREA, AGE, "garden"):
        own, present = profiles[name], repeated[name].dropna()
        assert (own.values[0], own.values[-1]) == (present.min(), present.max())
        expected = [(present <= value).mean() for value in own.values]
        assert own.shares_up_to == pytest.approx(expected, abs=1e-6)
        assert own.missing_share == pytest.approx(repeated[name].isna().mean())


@pytest.mark.parametrize("case", ["cubic", "log"])
def test_a_file_or_a_pickle_explains_alike_without_the_rows(case, tmp_path):
    model = built(case)
    save_model(model, tmp_path / "model.json")
    pickled = pickle.dumps(model)
    assert b"TrainingRows" not in pickled
    for copy in (load_model(tmp_path / "model.json"), pickle.loads(pickled)):
        assert copy.effects().equals(model.effects())
        assert copy.importance().equals(model.importance())
        assert copy.explain(NEW).equals(model.explain(NEW))
        assert copy.coefficients().to_dict("list") == {
            "term": list(model.terms),
            "coef": model.coef.tolist(),
        }


def test_predicting_does_not_wait_for_the_profile():
    model = quick_fit(numeric_table()).models["best"]
    model.predict(numeric_table())
    assert model.has_profile and "profile" not in vars(model)


def test_format_1_asks_for_a_refit_only_where_it_must():
    stored = Path(__file__).with_name("format_1")
    model, rows = load_model(stored / "model.json"), pd.read_csv(stored / "predictions.csv")
    for method in (model.importance, model.effects, lambda: model.explain(rows)):
        with pytest.raises(UserError, match="Refit"):
            method()
    assert model.coefficients().coef.tolist() == model.coef.tolist()
    assert model.predict_frame(rows, 0.5).prediction.tolist() == pytest.approx(rows.prediction)


def test_the_command_and_the_frames_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, new = built("log"), NEW.assign(baseline="mine").set_index(NEW.index * 2)
    save_model(model, "model.json")
    new.to_csv("new.csv", index=False)
    main(["predict", "new.csv", "-o", "out.csv", "--model", "model.json", "--explain"])
    out, parts = pd.read_csv("out.csv", keep_default_na=False), model.explain(new)
    added = ["ridgeway_baseline", *(f"effect_{name}" for name in model.encoding.columns)]
    assert list(out)[len(new.columns) + 4 :] == added and set(out.baseline) == {"mine"}
    assert out[added].to_numpy() == pytest.approx(parts.to_numpy())
    frame = model.predict_frame(new)
    assert frame.index.equals(new.index) and frame.note.tolist() == out.note.tolist()
    ends = ["prediction", "lower", "upper"]
    assert list(frame) == [*ends, "note"]
    assert frame[ends].to_numpy() == pytest.approx(out[ends].to_numpy())


def test_many_rows_give_what_each_gives_alone(tmp_path, monkeypatch):
    """They take other paths: runs of rows on threads, and knots found by counting."""
    model, copies = built("log"), 1500
    monkeypatch.chdir(tmp_path)
    save_model(model, "model.json")
    new = NEW.assign(garden=NEW.garden.astype(str))
    many = pd.concat([new] * copies, ignore_index=True)
    many.to_parquet("many.parquet")
    main(["predict", "many.parquet", "-o", "out.parquet", "--model", "model.json", "--explain"])
    out, few = pd.read_parquet("out.parquet"), model.predict_frame(new)
    for found in (out.prediction, model.predict(many)):
        np.testing.assert_allclose(found, np.tile(few.prediction, copies), rtol=1e-12)
    np.testing.assert_allclose(out.effect_zone, np.tile(model.explain(new).zone, copies), atol=1e-9)
    assert out.note.tolist() == few.note.tolist() * copies and out[AGE].equals(many[AGE])


def notes(case, level=0.9, **values):
    usual = TRAINING[1:2].assign(**{AREA: 100.0})
    return built(case).predict_frame(usual.assign(**values), level).note.iloc[0]


def test_notes_name_a_missing_code_apart_from_a_gap():
    assert notes("plain") == ""
    assert notes("plain", **{AGE: -999}) == f"missing code taken as a gap: {AGE}"
    assert notes("plain", **{AGE: None}) == f"filled: {AGE}"


def test_a_later_row_is_flagged_only_without_a_time_split():
    later, earlier = (TRAINING.sold[1] + pd.Timedelta(weeks=weeks) for weeks in (130, -200))
    assert notes("plain", sold=later) == "outside the training range: sold"
    assert "sold" not in notes("log", sold=later)
    assert "outside the training range: sold" in notes("log", sold=earlier)


def test_a_month_never_seen_is_flagged_unless_it_lies_ahead():
    days = pd.date_range("2019-01-01", "2023-06-30")
    frame = pd.DataFrame({"day": days[days.month < 7]}).assign(y=lambda f: f.index % 11)
    model = quick_fit(frame, split={"method": "time", "column": "day"}).models["ridge"]
    asked = pd.DataFrame({"day": pd.to_datetime(["2020-09-01", "2024-09-01", None])})
    assert model.predict_frame(asked).note.tolist() == [
        "unseen level: day month",
        "",
        "filled: day",
    ]


def test_notes_say_which_limit_held_a_prediction():
    assert notes("log", **{AREA: 1e6}).endswith("held at the model's upper bound")
    assert notes("log", **{AREA: -1e6}).endswith("held at the model's lower bound")
    assert notes("sqrt", **{AREA: -1e6}).endswith(f"{AREA}. held at the floor of 0.25")
    frame = built("falling").predict_frame(TRAINING)
    assert 0 < (frame.prediction == 0).sum() < 200
    assert frame.note.str.contains("held").equals(frame.prediction == 0)


def test_a_mean_above_its_interval_is_explained():
    frame = numeric_table(2000).assign(y=np.random.default_rng(1).lognormal(0, 2.5, 2000))
    model = quick_fit(frame, transform={"target": "log"}).models["ridge"]
    narrow, wide = (model.predict_frame(frame[:50], level) for level in (0.5, 0.99))
    assert (narrow.prediction > narrow.upper).all() and narrow.note.str.contains("a mean").all()
    assert not wide.note.str.contains("a mean").any()
