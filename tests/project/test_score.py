import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from ridgeway.api import load_model, save_model
from ridgeway.cli import main
from ridgeway.model.scoring import score_table
from ridgeway.runtime.errors import UserError
from ridgeway.settings.data import Reading
from tests.support import ROOT, quick_fit


def table(rows=600, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=rows), "z": random.integers(0, 5, rows)})
    frame["town"] = random.choice(["Ash", "Bay", "Cove"], rows)
    signal = 20 + 3 * frame.x + frame.z + 2 * (frame.town == "Bay")
    return frame.assign(y=signal + noise * random.normal(size=rows))


@pytest.fixture(scope="module")
def model():
    return quick_fit(table()).models["best"]


def score(model, frame):
    return score_table(model, frame, Reading())


@pytest.mark.parametrize("rows", [400, 300_000])
def test_the_scores_are_those_of_the_predictions(model, rows):
    fresh = table(rows, seed=1).assign(y=lambda frame: frame.y - 0.1)
    fresh.loc[::50, "y"] = np.nan
    found, known = score(model, fresh), fresh.dropna()
    predicted = model.predict_frame(known)
    errors = predicted.prediction - known.y
    expected = {
        "rows": len(known),
        "rows_left_out": rows // 50,
        "rmse": (errors**2).mean() ** 0.5,
        "mae": errors.abs().mean(),
        "r2": 1 - (errors**2).mean() / known.y.var(ddof=0),
        "bias": errors.mean(),
        "coverage_90": known.y.between(predicted.lower, predicted.upper).mean(),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert not found["has_training_rows"] and found["drifted"] == []


@pytest.mark.parametrize(("noise", "said"), [(0.4, "better"), (2, "worse")])
def test_a_real_change_gets_a_verdict(model, noise, said):
    assert score(model, table(200, seed=1, noise=noise))["verdict"] == said


def test_rows_like_the_old_ones_seldom_raise_an_alarm(model):
    found = [score(model, table(60, seed)) for seed in range(1, 41)]
    assert sum(own["verdict"] != "cannot tell" or bool(own["drifted"]) for own in found) <= 3


def test_drift_needs_no_target_and_names_the_columns_that_moved(model):
    fresh = table(2_000, seed=1).drop(columns="y")
    found = score(model, fresh.assign(x=fresh.x + 1, town=fresh.town.replace("Ash", "Dale")))
    assert "verdict" not in found and set(found["drifted"]) == {"x", "town"}
    assert found["drift"]["x"] == pytest.approx(ks_2samp(table().x, fresh.x + 1)[0], abs=0.04)
    assert found["drift"]["town"] == pytest.approx(1 / 3, abs=0.06)
    blanked = score(model, fresh.assign(z=fresh.z.where(fresh.index % 2 == 0)))
    assert blanked["drifted"] == ["z"] and blanked["drift"]["z"] == pytest.approx(0.5, abs=0.03)


def test_only_the_final_model_knows_the_test_rows_and_their_score():
    result = quick_fit(table())
    tested = table()[result.roles == "test"]
    best, final = (score(result.models[name], tested) for name in ("best", "final"))
    assert final["test_rmse"] == pytest.approx(result.metrics["best"]["test"]["rmse"])
    assert best["rmse"] == pytest.approx(final["test_rmse"]) and "test_rmse" not in best
    assert final["has_training_rows"] and not best["has_training_rows"]


def test_later_dates_are_not_drift():
    days = pd.date_range("2022-01-01", periods=700)
    trained = quick_fit(table().assign(day=days[:600])).models["best"]
    assert list(score(trained, table(100, seed=1).assign(day=days[600:]))["drifted"]) == []


def test_rows_count_by_their_weights():
    trained = quick_fit(table().assign(w=1), data={"weight": "w"}).models["best"]
    fresh = table(90, seed=1).assign(w=np.arange(90) % 3)
    repeated = fresh.loc[fresh.index.repeat(fresh.w)].drop(columns="w")
    assert score(trained, fresh)["rmse"] == pytest.approx(score(trained, repeated)["rmse"])


@pytest.mark.parametrize(
    "frame",
    [
        table(),
        table().sample(frac=1, random_state=0),
        table()[:200],
        pd.concat([table(), table(99, 1)]),
    ],
)
def test_training_rows_are_recognised(model, frame):
    found = score(model, frame)
    assert found["has_training_rows"] and found["verdict"] == "cannot tell"


def test_the_command_needs_only_the_model_file(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_model(model, "model.json")

    def run(frame, *options):
        frame.to_csv("t.csv", index=False)
        main(["score", "t.csv", "--model", "model.json", *options])
        return capsys.readouterr().out

    assert "This is the training table" in run(table(), "--fail-on-worse")
    worse = table(200, seed=1, noise=3).rename(columns={"y": "Y"})
    assert ": worse." in run(worse)
    with pytest.raises(SystemExit, match="does worse"):
        run(worse, "--fail-on-worse", "-o", "score.json")
    assert json.loads((tmp_path / "score.json").read_text())["verdict"] == "worse"
    with pytest.raises(SystemExit, match="no verdict"):
        run(worse.drop(columns="Y"), "--fail-on-worse")
    with pytest.raises(SystemExit, match=r"(?s)line 4.*'soon'"):
        run(worse.assign(Y=[1, 2, "soon", *range(197)]))
    with pytest.raises(SystemExit, match="would change the input"):
        run(worse, "-o", "model.json")


def test_a_format_1_model_is_told_to_refit():
    with pytest.raises(UserError, match="Fit it again"):
        score(load_model(ROOT / "tests/model/format_1/model.json"), table())
