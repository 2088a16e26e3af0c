"""Prediction intervals, judged on fresh rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import UserError, load_model, save_model
from tests.support import quick_fit


def table(rows, seed, noise):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.uniform(0, 10, rows), "k": random.choice([*"abc"], rows)})
    frame["z"] = random.normal(size=rows)
    return frame.assign(y=5 * frame.x + 3 * frame.z + noise(frame, random))


def growing(frame, random):
    return (0.3 + frame.x) * random.normal(size=len(frame))


def by_level(frame, random):
    return np.where(frame.k == "b", 6, 1) * random.normal(size=len(frame))


def even(frame, random):
    return random.normal(size=len(frame))


def coverage(model, frame, groups, level=0.9):
    found = model.predict_frame(frame, level)
    return frame.y.between(found.lower, found.upper).groupby(groups).mean()


@pytest.mark.parametrize("noise", [growing, by_level])
def test_intervals_cover_in_every_kind_of_row(noise):
    model, new = quick_fit(table(4000, 0, noise)).models["best"], table(20_000, 1, noise)
    groups = new.x // 2 if noise is growing else new.k
    assert coverage(replace(model, row_intervals=None), new, groups).min() < 0.8
    assert coverage(model, new, groups).between(0.85, 0.95).all()
    assert coverage(model, new, groups, 0.5).between(0.4, 0.6).all()


def test_a_skewed_error_gets_a_lopsided_interval():
    frame = table(4000, 0, lambda frame, random: random.exponential(size=len(frame)))
    found = quick_fit(frame).models["best"].predict_frame(frame)
    assert (frame.y > found.upper).mean() == pytest.approx(0.05, abs=0.015)
    assert (frame.y < found.lower).mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("rows", "noise"), [(4000, even), (500, growing)])
def test_one_width_stays_unless_many_rows_show_a_gain(rows, noise):
    found = quick_fit(frame := table(rows, 0, noise)).models["best"].predict_frame(frame)
    assert np.ptp(found.upper - found.lower) < 1e-9


def test_the_test_rows_teach_the_intervals_nothing():
    before = quick_fit(frame := table(1500, 0, growing))
    after = quick_fit(frame.assign(y=np.where(before.roles == "test", -frame.y, frame.y)))
    assert before.models["ridge"].row_intervals
    for name in ("ridge", "lasso"):
        assert (
            after.models[name].predict_frame(frame).equals(before.models[name].predict_frame(frame))
        )


def test_with_a_time_split_the_widths_come_from_forward_errors():
    random = np.random.default_rng(0)
    # A random walk is easy to interpolate, and hard to forecast.
    frame = pd.DataFrame({"t": np.arange(3000), "y": random.normal(size=3000).cumsum()})

    def width(**split):
        result = quick_fit(frame, features=["t"], split=split, transform={"degrees": "auto"})
        found = result.models["best"].predict_frame(frame[-100:])
        return (found.upper - found.lower).mean()

    assert width(method="time", column="t") > 3 * width(method="stable")


def test_counts_get_no_negative_bound():
    frame = table(3000, 0, even)
    frame["y"] = np.random.default_rng(1).poisson(frame.x / 2)
    result = quick_fit(frame, transform={"degrees": "auto", "target": "identity"})
    found = result.models["best"].predict_frame(frame.assign(x=frame.x - 2), 0.99)
    assert found.lower.min() == 0 and (found.lower <= found.prediction).all()


def test_the_final_model_has_the_best_ones_widths():
    models = quick_fit(frame := table(1500, 0, growing)).models
    best, final = (models[name].predict_frame(frame) for name in ("best", "final"))
    assert np.ptp(best.upper - best.lower) > 10
    assert (final.upper - final.lower).values == pytest.approx(best.upper - best.lower, rel=0.05)


def test_the_file_keeps_the_intervals_and_a_damaged_one_is_refused(tmp_path):
    model = quick_fit(frame := table(1500, 0, by_level)).models["best"]
    save_model(model, path := tmp_path / "model.json")
    frame.loc[0, ["k", "x"]] = "never seen", np.nan
    found = load_model(path).predict_frame(frame)
    assert found.equals(model.predict_frame(frame)) and (found.lower < found.upper).all()
    path.write_text(path.read_text().replace('"variable": 0', '"variable": 70'))
    with pytest.raises(UserError, match="`row_intervals` does not fit"):
        load_model(path)
