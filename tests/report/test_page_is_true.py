"""The page's numbers and drawn points, against `predict` and the table."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import Result
from ridgeway.report.plot_data import effect_records
from tests.report.reading import NUMBER, Node, numbers, page_of
from tests.support import quick_fit

KINDS = {
    "polynomial": {"transform": {"degrees": [2], "clip": None}},
    "effects": {"transform": {"degrees": "auto", "target": "identity"}},
    "log": {"transform": {"degrees": "auto", "target": "log"}},
}


def houses(rows=700):
    """Price rises with area, more so with a view; it falls with age; the Bay is noisy."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "area": random.triangular(40, 50, 160, rows).round(1),
            "view": random.uniform(0, 10, rows).round(2),
            "age": random.uniform(0, 60, rows).round(1),
            "town": random.choice(["Ash", "Bay", "Cove"], rows, p=[0.5, 0.3, 0.2]),
        }
    )
    noise = random.normal(size=rows) * np.where(frame.town == "Bay", 20, 5)
    town = frame.town.map({"Ash": 0, "Bay": 40, "Cove": -30})
    frame["y"] = 200 + frame.area * (1 + frame.view / 4) - frame.age + town + noise
    frame.loc[::10, "age"] = np.nan
    return frame


class Case(NamedTuple):
    frame: pd.DataFrame
    result: Result
    page: Node

    def rows(self, role):
        return self.frame[self.result.roles == role]

    def mean_if(self, **cells):
        return self.result.models["best"].predict(self.rows("train").assign(**cells)).mean()

    def assert_drawn(self, column, x, y, **others):
        few = np.linspace(0, len(x) - 1, 5).astype(int)
        expected = [self.mean_if(**{column: value}, **others) for value in x[few]]
        assert np.ptp(expected) > 20
        assert y[few] == pytest.approx(expected, abs=0.01 * np.ptp(expected))


@cache
def case_of(kind):
    result = quick_fit(frame := houses(), **KINDS[kind])
    return Case(frame, result, page_of(result))


@pytest.fixture(params=KINDS)
def case(request):
    return case_of(request.param)


def test_the_opening_gives_the_test_rows_errors(case):
    train, test, opening = case.rows("train"), case.rows("test"), case.page.one("#opening")
    found = case.result.models["best"].predict_frame(test)
    errors = test.y - found.prediction
    answer = opening.one(".answer").text
    assert f"On {len(test)} test rows" in answer
    assert numbers(answer)[-1] == pytest.approx(errors.abs().mean(), abs=0.06)
    shown = {row[0]: numbers(row[2])[0] for row in opening.one(".rivals").rows}
    assert shown["This model"] == numbers(answer)[-1]
    guess = (test.y - train.y.mean()).abs().mean()
    assert shown["Always guessing the mean"] == pytest.approx(guess, abs=0.06)
    widths = [numbers(bar.attributes["style"])[0] for bar in opening.all(".bar")]
    assert widths == pytest.approx([100 * own / guess for own in shown.values()], abs=0.3)
    trust = opening.one(".trust").text
    assert trust.startswith("It passed") and "clearly better than a straight line" in trust
    assert f"explains {1 - (errors**2).mean() / test.y.var(ddof=0):.0%}" in trust
    assert f"test, {test.y.between(found.lower, found.upper).mean():.0%} did" in trust
    assert "The test asks how well the model does on new rows" in opening.text


@pytest.mark.parametrize("kind", ["polynomial", "effects"])
def test_the_straight_line_is_a_straight_line(kind):
    case = case_of(kind)
    is_train, is_test = (case.result.roles == role for role in ("train", "test"))
    x = pd.get_dummies(case.frame.drop(columns="y")).assign(gap=case.frame.age.isna())
    x = x.fillna(0).to_numpy(float)
    coef = np.linalg.lstsq(x[is_train], case.frame.y[is_train])[0]
    shown = {row[0]: numbers(row[2])[0] for row in case.page.one(".rivals").rows}
    error = (case.frame.y[is_test] - x[is_test] @ coef).abs().mean()
    assert shown["A straight line"] == pytest.approx(error, abs=0.06)


def test_columns_are_ranked_by_their_part_of_a_prediction(case):
    parts = case.result.models["best"].explain(case.rows("train")).iloc[:, 1:]
    expected = parts.abs().mean().sort_values(ascending=False)
    rows = case.page.one("#columns").rows[1:]
    assert [row[0] for row in rows] == list(expected.index)
    assert [numbers(row[2])[0] for row in rows] == pytest.approx(list(expected), abs=0.06)
    assert f"chiefly {rows[0][0]}, {rows[1][0]} and {rows[2][0]}." in case.page.text
    assert re.search(rf"Top columns.*: {rows[0][0]} ±{expected.iloc[0]:.2g},", repr(case.result))


@pytest.mark.parametrize(("column", "verb"), [("area", "rises"), ("age", "falls")])
def test_an_effect_is_drawn_and_told_as_predict_gives_it(case, column, verb):
    figure = case.page.one("#effects").figure(column)
    case.assert_drawn(column, *figure.points(".line")[0])
    says = figure.one(".says").text
    first, last, start, end, *slope = numbers(says)
    assert verb in says
    expected = [case.mean_if(**{column: value}) for value in (first, last)]
    assert [start, end] == pytest.approx(expected, abs=0.01 * abs(end - start))
    assert slope[0] / slope[1] == pytest.approx(abs(end - start) / (last - first), rel=0.05)


def test_the_bars_show_where_the_rows_lie(case):
    figure = case.page.one("#effects").figure("area")
    bars = re.findall(r"M(\S+) \d+v-([\d.]+)", figure.one(".bars").attributes["d"])
    places, heights = np.array(bars, float).T
    middle = np.average(figure.values("x", places), weights=heights)
    assert middle == pytest.approx(case.rows("train").area.mean(), abs=1.5)


def test_the_band_spans_the_refits(case):
    ((x, y),) = case.page.one("#effects").figure("age").points(".band")
    model, train = case.result.models["best"], case.rows("train")
    models = [model, *map(model.with_fit, case.result._run.validation.fold_fits)]
    lines = np.array(
        [[own.predict(train.assign(age=age)).mean() for age in x[[0, 10, 20]]] for own in models]
    )
    levels = np.array(
        [own.predict(train.assign(age=train.age[::-1].values).dropna()).mean() for own in models]
    )
    spread = np.ptp(lines - levels[:, None], axis=0)
    assert spread[0] > 1
    assert (y[::-1] - y)[[0, 10, 20]] == pytest.approx(spread, abs=0.4)


def test_a_gap_and_the_levels_have_their_predictions(case):
    effects, train = case.page.one("#effects"), case.rows("train")
    share, prediction = numbers(effects.figure("age").one(".aside").text)
    assert share == round(100 * train.age.isna().mean())
    assert prediction == pytest.approx(case.mean_if(age=np.nan), abs=0.3)
    town = effects.figure("town")
    assert [row[0] for row in town.rows[1:]] == ["Bay", "Ash", "Cove"]
    for name, share, _, prediction in town.rows[1:]:
        assert share == f"{(train.town == name).mean():.0%}"
        assert numbers(prediction)[0] == pytest.approx(case.mean_if(town=name), abs=0.3)
    bay, ash, cove = (numbers(dot.attributes["style"])[0] for dot in town.all(".dot"))
    assert bay > ash > cove
    assert re.search(r"lowest .* is Cove, and highest .* is Bay", town.one(".says").text)


def test_an_interaction_is_drawn_as_predict_gives_it(case):
    figure = case.page.one("#interactions").all("figure")[0]
    across, by = figure.one("figcaption").text.split(" and ")
    assert {across, by} == {"area", "view"}
    labels = [numbers(own.text)[0] for own in figure.one(".legend").all("span")]
    assert len(labels) == 3
    for value, (x, y) in zip(labels, figure.points(".line"), strict=True):
        x, y = x[:: len(x) // 4], y[:: len(x) // 4]
        expected = [case.mean_if(**{across: own, by: value}) for own in x]
        assert y == pytest.approx(expected, rel=0.005)


def test_dvc_plots_get_the_same_effects(case):
    records = pd.DataFrame(effect_records(case.result._run))
    area = records[records.column == "area"]
    case.assert_drawn("area", area.value.to_numpy(), area.prediction.to_numpy())
    bay = records[records.level == "Bay"].prediction.item()
    assert bay == pytest.approx(case.mean_if(town="Bay"), abs=0.3)


def test_counts_of_terms_agree(case):
    model, text = case.result.models["best"], case.page.text
    count = f"{np.count_nonzero(model.coef):,} of {len(model.terms):,}"
    assert f"which uses {count} terms" in text
    table = {row[0]: row[1:] for row in case.page.one(".families").rows}
    assert table["Terms in use"][["✓" in name for name in table["Family"]].index(True)] == count
    if model.original_units:
        assert len(case.page.one("#as-fitted").all("b")) == np.count_nonzero(model.coef)
    else:
        counts = [numbers(row[2]) for row in case.page.one("#equation").rows[1:]]
        assert np.sum(counts, axis=0).tolist() == numbers(count)
    lasso = case.result.models["lasso"]
    zeros = case.page.one("#zeros").text
    assert f"uses {np.count_nonzero(lasso.coef):,} of {len(lasso.terms):,} terms" in zeros
    assert ("not the chosen model" in zeros) == (model.family != "lasso")
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize("form", ["in-your-units", "as-fitted"])
def test_the_written_equation_predicts(form):
    case = case_of("polynomial")
    model, rows = case.result.models["best"], case.frame.dropna()
    variables = rows[list(model.encoding.inputs)]
    if form == "as-fitted":
        variables = (variables - model.mean) / model.scale
    intercept, *terms = (span.text for span in case.page.one(f"#{form}").all("span"))
    total = numbers(intercept)[0]
    for sign, size, name in (
        re.fullmatch(rf"(.) ({NUMBER}) × (.*)", own).groups() for own in terms
    ):
        if "=" in name:
            value = rows[name.split("=")[0]] == name.split("=")[1]
        else:
            value = variables.eval(name.replace(" ", "*").replace("^", "**"))
        total += {"+": 1, "−": -1}[sign] * numbers(size)[0] * value
    assert total.to_numpy() == pytest.approx(model.predict(rows), rel=1e-4)


def test_the_misses_are_those_of_the_rows(case):
    misses, model = case.page.one("#misses"), case.result.models["best"]
    train = case.rows("train")
    # A refit without a row predicts it nearly as the model does.
    errors = pd.Series(model.predict(train), train.index) - train.y
    *fifths, overall = misses.one("#by-prediction").rows[1:]
    assert sum(int(row[1]) for row in fifths) == int(overall[1]) == len(train)
    assert numbers(overall[2])[0] == pytest.approx(errors.abs().mean(), rel=0.2)
    groups = {row[0]: row[1:] for row in misses.one("#by-level").rows}
    rows, error, _ = groups["town = Bay"]
    assert int(rows) == (train.town == "Bay").sum() and "town = Ash" not in groups
    assert 1 < numbers(error)[0] / errors[train.town == "Bay"].abs().mean() < 1.25
    worst = misses.one("#worst-rows").rows[1:]
    for place, actual, predicted in worst:
        row = train.loc[int(numbers(place)[0]) - 1]
        assert f"area = {row.area:g}" in place
        assert numbers(actual)[0] == pytest.approx(row.y, abs=0.06)
        assert numbers(predicted)[0] == pytest.approx(row.y + errors[row.name], rel=0.1)
    assert errors.abs().idxmax() + 1 in [numbers(row[0])[0] for row in worst]
    ((x, y),) = misses.figure("Actual against predicted").points(".dots")
    assert y == pytest.approx(train.y.to_numpy(), abs=0.5)
    assert np.abs(x - model.predict(train)).mean() < 4
