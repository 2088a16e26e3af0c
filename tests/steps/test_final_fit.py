"""The model that is delivered: the chosen one, fitted again on every usable row."""

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import fit, load_model, save_model
from tests.search.test_effects import RIDGE_ONLY, bent, rmse, table
from tests.support import findings, numeric_table, reference_ridge

BY_PART = {"method": "column", "column": "part", "test_value": "test"}


def parted(train, test):
    return pd.concat([train.assign(part="train"), test.assign(part="test")], ignore_index=True)


def test_a_polynomial_is_the_chosen_ridge_on_all_rows():
    frame = numeric_table()
    sections = {"transform": {"degrees": [2], "clip": None}, "select": {"family": "ridge"}}
    result = fit(frame, "y", **sections, **RIDGE_ONLY)
    final, x = result.models["final"], frame.drop(columns="y")
    expected = reference_ridge(2, result.models["best"].alpha).fit(x, frame.y).predict(x)
    assert final.predict(frame) == pytest.approx(expected)
    assert np.array_equal(final.interval_widths, result.models["best"].interval_widths)


def test_it_learns_the_levels_ranges_and_gaps_that_only_the_test_rows_hold(tmp_path):
    def truth(frame):
        return bent(frame) + 5 * (frame.town == "Ash")

    def rows(count, seed, high, towns):
        frame = table(lambda _: 0, count, seed=seed, high=high)
        frame["town"] = np.random.default_rng(seed + 9).choice(towns, count)
        return frame.assign(y=frame.y + truth(frame))

    train, test, fresh = (
        rows(600, 0, 10, ["Bay", "Cove"]),
        *(rows(400, seed, 14, ["Ash", "Bay"]) for seed in (1, 2)),
    )
    test.loc[::10, "c"] = np.nan
    result = fit(parted(train, test), "y", split=BY_PART, **RIDGE_ONLY)
    best, final = result.models["best"], result.models["final"]
    assert (final.family, final.alpha, final.shape) == (best.family, best.alpha, "interactions")
    assert {"town=Ash", "c=(missing)"} <= set(final.terms) - set(best.terms)
    assert rmse(final, fresh) < 1.5 < 3 < rmse(best, fresh)
    save_model(final, tmp_path / "final.json")
    assert (
        load_model(tmp_path / "final.json").predict_frame(fresh).equals(final.predict_frame(fresh))
    )


def test_a_wild_cell_and_a_code_among_the_test_rows_are_not_learned():
    train, test = table(bent), table(bent, 300, seed=1)
    test.loc[0, "y"] = 1e6
    test.loc[1:20, "c"] = -999
    final = fit(parted(train, test), "y", split=BY_PART, **RIDGE_ONLY).models["final"]
    assert final.training_weight == pytest.approx(799)
    assert final.encoding.missing_codes == {"c": (-999,)}
    assert rmse(final, table(bent, 1000, seed=2)) < 1.15


@pytest.mark.parametrize("degrees", ["auto", [1]])
@pytest.mark.parametrize(("least", "scale"), [(0, "sqrt"), (-1, "identity")])
def test_it_falls_back_from_a_scale_that_the_test_rows_do_not_suit(least, scale, degrees):
    train, test, fresh = (table(lambda f: 1 + f.a / 10, seed=seed, noise=0.1) for seed in range(3))
    train, test, fresh = (own.assign(y=np.exp(own.y)) for own in (train, test, fresh))
    test.loc[0, "y"] = least
    result = fit(
        parted(train, test), "y", split=BY_PART, transform={"target": "log", "degrees": degrees}
    )
    final = result.models["final"]
    assert (result.models["best"].target_scale, final.target_scale) == ("log", scale)
    assert rmse(final, fresh) < 1.15 * rmse(result.models["best"], fresh)
    found = final.predict_frame(fresh)
    assert fresh.y.between(found.lower, found.upper).mean() == pytest.approx(0.9, abs=0.06)
    assert "test_target_off_scale" in findings(result)


def test_an_edit_to_the_frame_after_the_fit_does_not_reach_it():
    frame = table(bent)
    expected = fit(frame, "y", **RIDGE_ONLY).models["final"].coef
    result = fit(frame, "y", **RIDGE_ONLY)
    frame.loc[:, "y"] = 0.0
    frame.iloc[:100, 0] = 3.0
    assert np.array_equal(result.models["final"].coef, expected)


def test_the_models_can_be_listed_and_counted():
    x = np.arange(60.0) % 17
    models = fit(np.column_stack([x, x + np.sin(np.arange(60))]), 1).models
    names = ["linear", "ridge", "lasso", "elastic_net", "best", "final"]
    assert (list(models), len(models)) == (names, 6)
    assert (list(dict(models)), len(models)) == (names, 6)


@pytest.mark.parametrize("increasing", [[], ["b"]])
def test_an_interaction_does_without_a_level_whose_rows_all_turn_out_wild(increasing, tmp_path):
    def truth(frame):
        return np.where(frame.kind == "p", 3, 1) * frame.b

    train, test = table(truth, 1500), table(truth, 300, seed=1)
    # Four such cells are too many to be wild for the scored models, but not for the final one.
    train.loc[:3, "kind"], train.loc[:3, "c"] = "a rare one", np.linspace(1e4, 1.1e4, 4)
    effects = {"interactions": [["b", "kind"]], "increasing": increasing}
    result = fit(parted(train, test), "y", split=BY_PART, effects=effects, **RIDGE_ONLY)
    best, final = result.models["best"], result.models["final"]
    assert "kind=a rare one" in set(best.terms) - set(final.terms)
    (before,), (after,) = (own.effect_terms.interactions for own in (best, final))
    assert (len(before.axes[1].levels), len(after.axes[1].levels)) == (3, 2)
    save_model(final, tmp_path / "final.json")
    assert rmse(load_model(tmp_path / "final.json"), table(truth, 1000, seed=2)) < 1.1
