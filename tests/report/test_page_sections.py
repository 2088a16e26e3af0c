"""The parts of the page that only some tables call for."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridgeway.report.page import render_page
from tests.report.reading import numbers, page_of, parse
from tests.support import mixed_table, numeric_table, quick_fit

EFFECTS = {"degrees": "auto", "target": "identity"}
FRAME = numeric_table()


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (FRAME.assign(twin=2 * FRAME.y), "Check for a leak"),
        (FRAME.assign(y=np.random.default_rng(5).normal(size=200)), "Do not use this model"),
    ],
)
def test_bad_news_comes_first_and_without_praise(frame, words):
    result = quick_fit(frame)
    for opening in (page_of(result).one("#opening"), parse(result._repr_html_())):
        text = opening.text.removeprefix("Predicting y ")
        assert text.startswith(words) and "passed" not in text
        assert text.index(result.findings[0].text) < text.index("This model predicts")


def test_a_model_that_uses_no_column_says_so():
    result = quick_fit(
        FRAME.assign(y=np.random.default_rng(5).normal(size=200)), lasso={"alphas": [100]}
    )
    assert not result.models["best"].coef.any()
    assert "no column helped" in page_of(result).text and "No column moves" in repr(result)


def test_a_relaxed_lasso_is_not_passed_off_as_a_plain_one():
    result = quick_fit(FRAME, lasso={"alphas": [0.5], "relax": True}, select={"family": "lasso"})
    text, blend = page_of(result).text, result.models["best"].blend
    assert (
        f"It is relaxed: {blend:.0%} the penalised fit" in text and "before it is relaxed" in text
    )


def test_what_was_left_out_filled_or_guessed():
    frame = mixed_table().assign(country="UK", zip=[10001, 10002, 94110] * 80)
    frame.loc[3, "y"], frame.loc[5::25, "area"] = np.nan, -999
    result = quick_fit(frame)
    train, text = frame[result.roles == "train"], page_of(result).one("#data").text
    assert f"Of 240 rows, {len(train)} trained" in text
    assert "1 row with no value of y: row 4" in text and "1 column (constant): country" in text
    share, fill = numbers(re.search(r"age, missing in .*?, and", text)[0])
    assert [share, fill] == pytest.approx(
        [100 * train.age.isna().mean(), train.age.mean()], abs=0.5
    )
    assert re.search(r"area, missing in [^:]*:[^:]* -999 counts as missing", text)
    assert re.search(r"town, missing in \d+% of the training rows: a level of its own", text)
    assert re.search(r"Guessed .*'zip'", text)


def test_bias_says_which_way_the_predictions_lean():
    # So strong a penalty pulls low predictions up and high ones down.
    frame = numeric_table(600).assign(y=lambda frame: frame.y - frame.x0**2)
    result = quick_fit(frame, ridge={"alphas": [400]}, lasso={"l1_ratios": []})
    page = parse(render_page(replace(result._run, family="ridge")))
    train = frame[result.roles == "train"]
    predicted = result.models["ridge"].predict(train)
    biases = (predicted - train.y).groupby(pd.qcut(predicted, 5, labels=False)).mean()
    lowest, *_, highest, _ = (row[3] for row in page.one("#by-prediction").rows[1:])
    assert lowest.endswith("too high") and highest.endswith("too low")
    assert numbers(f"{lowest} {highest}") == pytest.approx([biases[0], -biases[4]], rel=0.25)
    ((x, y),) = page.figure("Misses").points(".dots")
    assert np.corrcoef(x, y)[0, 1] < -0.5


def test_a_product_that_only_undoes_the_log_is_not_shown():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (1500, 3)), columns=[*"abe"])
    frame["y"] = 10 + frame.a + frame.b + frame.pop("e") / 20
    result = quick_fit(frame, transform=EFFECTS | {"target": "log"})
    assert result.models["best"].shape == "interactions"
    assert not page_of(result).all("#interactions")


def test_three_columns_that_act_together_get_a_panel_for_each_case():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(0, 10, 2000)})
    frame["a"], frame["b"] = random.choice([*"pq"], 2000), random.choice([*"uv"], 2000)
    frame["y"] = frame.x * ((frame.a == "p") & (frame.b == "u")) + random.normal(size=2000) / 4
    result = quick_fit(frame, transform=EFFECTS)
    for b in "uv":
        figure = page_of(result).figure(f"x and a, when b is {b}")
        for a, (x, y) in zip("pq", figure.points(".line"), strict=True):
            new = pd.DataFrame({"x": x, "a": a, "b": b})
            assert y == pytest.approx(result.models["best"].predict(new), abs=0.03)


def test_errors_over_time_show_when_the_model_failed():
    frame = numeric_table(1400).assign(day=pd.date_range("2020-01-01", periods=1400))
    frame["y"] += 6 * frame.day.between("2021-06-01", "2021-08-31") - frame.x0**2
    result = quick_fit(frame, split={"method": "stable"})
    (days, errors), (_, biases) = page_of(result).figure("Over time").points(".line")
    # The ticks are years here.
    assert 2021.4 < days[errors.argmax()] < 2021.7
    assert biases[errors.argmax()] < -2 and np.median(errors) < 1


def test_two_columns_of_levels_make_a_heat_map():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.choice([*"pqr"], 600), "b": random.choice([*"uv"], 600)})
    frame["y"] = 10 * ((frame.a == "p") == (frame.b == "u")) + random.normal(size=600)
    result = quick_fit(frame, transform=EFFECTS)
    (corner, *across), *rows = page_of(result).one(".heat").rows
    assert corner == "a ↓ b →" and len(rows) == 3
    for a, *cells in rows:
        expected = result.models["best"].predict(pd.DataFrame({"a": a, "b": across}))
        assert [float(cell) for cell in cells] == pytest.approx(expected, abs=0.006)


def test_percentages_and_long_tails_are_drawn_as_the_user_knows_them():
    random = np.random.default_rng(0)
    rate, size = random.uniform(1, 9, 600), random.lognormal(0, 1.5, 600)
    frame = pd.DataFrame({"rate": [f"{own:.2f}%" for own in rate], "size": size})
    result = quick_fit(frame.assign(y=3 * rate + size + random.normal(size=600)))
    effects = page_of(result).one("#effects")
    ((x, y),) = effects.figure("rate").points(".line")
    assert np.polyfit(x, y, 1)[0] == pytest.approx(3, rel=0.03)
    assert "by about 3 for each step of 1." in effects.figure("rate").text
    ((x, _),) = effects.figure("size").points(".line")
    largest = size[result.roles == "train"].max()
    assert x.max() < largest / 2
    assert numbers(effects.figure("size").one(".aside").text)[-1] == pytest.approx(largest, abs=0.1)


@pytest.mark.parametrize(
    ("frame", "sections"),
    [
        (FRAME[:9], {}),
        (FRAME.assign(y=FRAME.x0 * 1e-9), {}),
        (FRAME.assign(y=FRAME.y * 1e18, x1=1e9 + FRAME.x1), {"transform": {"degrees": [3]}}),
        (FRAME.assign(x1=np.where(FRAME.index % 2, 1.0, np.nan)), {"split": {"folds": None}}),
        (FRAME.assign(t=FRAME.index), {"split": {"method": "time", "column": "t"}}),
        (mixed_table(), {"transform": {"degrees": "auto"}, "data": {"max_levels": 2}}),
    ],
)
def test_odd_tables_get_a_whole_page(frame, sections):
    page = page_of(quick_fit(frame, **sections))
    paths = " ".join(path.attributes["d"] for path in page.all("path"))
    assert not re.search(r"\b(nan|inf|None)\b", f"{page.text} {paths}")
    assert len(page.one("#worst-rows").rows) > 1
