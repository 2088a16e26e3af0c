"""Validation with effects: no fold's score is flattered by its own rows."""

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import fit
from ridgeway.steps.find_effects import find_effects
from ridgeway.steps.fit_scaler import fit_scaler
from ridgeway.steps.helpers.fitting.held_out import HeldOut, back_in_units
from ridgeway.steps.ridge_sweep import ridge_sweep
from ridgeway.steps.select import select
from ridgeway.steps.transform import transform
from tests.search.test_effects import RIDGE_ONLY, bent, rmse, table
from tests.support import findings, run_to_split


def run_to_select(frame, **sections):
    run = run_to_split(frame, **sections)
    for step in (fit_scaler, find_effects, transform, ridge_sweep, select):
        step(run)
    return run


def days(rows, truth, noise=1.0):
    random, day = np.random.default_rng(0), np.arange(rows)
    frame = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")})
    frame["x"] = random.uniform(0, 10, rows)
    return frame.assign(y=truth(day) + 3 * np.sin(frame.x) + noise * random.normal(size=rows))


def test_a_folds_targets_do_not_reach_its_own_prior():
    frame, sections = table(bent), {"transform": {"target": "identity"}}
    run = run_to_select(frame, **sections)
    is_first = run.split.folds[0] == 0
    other = run_to_select(
        frame.assign(y=frame.y + is_first * np.sin(3 * frame.c) * frame.a), **sections
    )

    def used(run, search):
        deviations = run.effects.priors.by_shape["interactions"][search].deviations
        return np.sort(deviations[deviations > 0])

    assert np.array_equal(used(run, 1), used(other, 1))
    assert not np.array_equal(used(run, 2), used(other, 2))


def test_a_folds_targets_do_not_reach_its_own_predictions():
    frame = table(lambda frame: frame.a)
    sections = {
        "transform": {"target": "identity", "floor": None},
        "effects": {"curves": [], "interactions": []},
        "ridge": {"alphas": [1]},
    }
    run = run_to_select(frame, **sections)
    other = run_to_select(frame.assign(y=frame.y + (run.split.folds[0] == 0) * frame.c), **sections)
    before, after = (own.ridge.validations["ridge"] for own in (run, other))
    is_first = run.sample.folds[0, list(before.positions)] == 0
    assert after.predicted[is_first] == pytest.approx(before.predicted[is_first], rel=1e-9)
    assert after.predicted[~is_first] != pytest.approx(before.predicted[~is_first], rel=1e-3)


@pytest.mark.parametrize("by_duan", [False, True])
def test_a_fold_is_smeared_by_the_other_folds_alone(by_duan):
    folds, ones = np.repeat([0, 1, 2], 4), np.ones(12)
    # The equation gives 1 on every row, and each fold's targets are off by their own factor.
    actual = np.array([1.0, 2.0, 4.0])[folds]
    held = HeldOut(None, None, actual, ones, ones > 0, folds[None], np.zeros((1, 12)), None)
    predicted, smearing = back_in_units(held, [], "log", by_duan=by_duan)
    assert predicted[0] == pytest.approx(np.array([3.0, 2.5, 1.5])[folds])
    assert smearing == pytest.approx(7 / 3)


@pytest.mark.parametrize("method", ["stable", "time"])
def test_the_summaries_give_each_fold_the_error_of_its_fit_on_its_rows(method):
    frame = days(600, lambda day: 8.0 * (day > 150) + day / 100)
    split = {"method": method} | ({"column": "day"} if method == "time" else {})
    listed = {"curves": ["day", "x"]}
    plain, floored = (
        run_to_select(
            frame, split=split, effects=listed, transform={"target": "identity", "floor": floor}
        )
        for floor in (None, -1e9)
    )
    # With a floor the score comes from predicting the rows, and without one from the summaries.
    assert plain.effects.bends_in(plain.preprocessor.encoding.inputs.index("day"))
    for family in ("linear", "ridge"):
        by_rows = floored.ridge.validations[family].score.squared_errors
        assert plain.ridge.validations[family].score.squared_errors == pytest.approx(by_rows)


@pytest.mark.parametrize(("rows", "seed"), [(300, 0), (300, 1), (300, 2), (6000, 0)])
def test_noise_gets_the_mean(rows, seed):
    frame = table(lambda _: 10, rows, seed=seed)
    result = fit(frame, "y")
    assert result.metrics["best"]["validation"]["r2"] < 0.02
    assert result.models["best"].predict(frame) == pytest.approx(
        frame.y[result.roles == "train"].mean()
    )
    assert "no_better_than_mean" in findings(result)


def test_validation_error_on_small_tables_is_the_error_on_fresh_rows():
    def faint(frame):
        return np.sin(frame.a) + (frame.b - 5) * (frame.c - 5) / 10

    fresh, ratios = table(faint, 3000, seed=99), []
    for seed in range(8):
        result = fit(table(faint, 300, seed=seed), "y", **RIDGE_ONLY)
        ratios.append(
            result.metrics["best"]["validation"]["rmse"] / rmse(result.models["best"], fresh)
        )
    assert 0.97 < np.mean(ratios) < 1.1


def test_groups_are_not_learned_by_heart():
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(2150, 4))).add_prefix("x")
    patients["y"] = patients.x0 + random.normal(size=len(patients))
    visits = patients[:150].assign(patient_id=range(150)).loc[np.repeat(range(150), 8)]
    result = fit(visits.assign(y=visits.y + random.normal(0, 0.05, len(visits))), "y", **RIDGE_ONLY)
    assert rmse(result.models["best"], patients[150:]) < 1.06
    assert result.metrics["best"]["validation"]["rmse"] > 0.85


@pytest.mark.parametrize("degrees", ["auto", [1, 2, 3], [3]])
def test_a_straight_trend_goes_on_past_the_last_date(degrees):
    frame = days(900, lambda day: 50 + day / 10)
    result = fit(frame[:500], "y", transform={"degrees": degrees}, **RIDGE_ONLY)
    later = pd.concat([frame[500:501]] * 3).assign(
        day=pd.to_datetime(["2022-01-03", "2024-01-01", "2025-12-29"])
    )
    for name in ("best", "final"):
        assert np.diff(result.models[name].predict(later)) / 728 == pytest.approx(0.1, rel=0.04)
        if degrees == "auto":
            assert rmse(result.models[name], frame[500:]) < 1.3


def test_a_falling_trend_goes_on_through_the_floor_and_a_growing_one_through_the_bound():
    falling = days(900, lambda day: 60 - day / 10)
    assert rmse(fit(falling[:500], "y", **RIDGE_ONLY).models["best"], falling[500:]) < 1.3
    growing = days(900, lambda day: day / 200, noise=0.05)
    growing["y"] = np.exp(growing.y - 2.8 * np.sin(growing.x))
    model = fit(growing[:500], "y", **RIDGE_ONLY).models["best"]
    assert model.target_scale == "log"
    assert model.predict(growing[800:]).mean() == pytest.approx(growing.y[800:].mean(), rel=0.05)


def test_time_gets_a_curve_only_if_that_wins_on_later_rows():
    shifted = days(700, lambda day: 20.0 * (day > 100))
    assert rmse(fit(shifted[:600], "y", **RIDGE_ONLY).models["best"], shifted[600:]) < 2
    steady = run_to_select(days(600, lambda day: day / 10))
    assert not steady.effects.bends_in(steady.preprocessor.time_input)
