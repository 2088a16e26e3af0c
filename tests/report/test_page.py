import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from ridgeway.report.explain import penalty_forms, unused_columns
from ridgeway.report.plot_data import coefficient_paths
from ridgeway.runtime.terminal import say
from tests.support import HOSTILE, numeric_table, quick_fit, terms_of


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def page_of(result, tmp_path):
    result.write_report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    frame = numeric_table(150, len(HOSTILE) - 1).set_axis(HOSTILE[::-1], axis=1)
    frame["</style><b onclick=x>"] = ["<img src=x>", "{{ 7 * 7 }}", "</svg>"] * 50
    frame["<i>unused"] = 1
    result = quick_fit(frame, HOSTILE[0], outliers={"z": 2})
    for html in (page_of(result, tmp_path), result._repr_html_()):
        assert not {"script", "img", "link"} & set(Page(html).tags)
        assert not {"src", "href", "onclick"} & Page(html).attributes
    text = Page(page_of(result, tmp_path)).text
    assert all(name in text for name in [*HOSTILE, "{{ 7 * 7 }}", "<i>unused"])
    assert "<" not in json.dumps(coefficient_paths([result.models["ridge"]], result._run.sweeps))


def test_the_terminal_is_not_steered(capsys):
    say("a\x1b[2Jb\rc 価格")
    assert capsys.readouterr().out == "a\\x1b[2Jb\\rc 価格\n"


def test_the_page_opens_with_the_answer_and_has_every_chart(tmp_path):
    result = quick_fit(numeric_table(), lasso={"l1_ratios": [1, 0.5]}, outliers={"z": 2})
    html, test = page_of(result, tmp_path), result.metrics["best"]["test"]
    opening = " ".join(Page(html[: html.index("<h2>")]).text.split())
    assert f"explains {100 * test['r2']:.3g}%" in opening and result.findings[0].text in opening
    assert html.count("<figure>") == 3 + 3 + 2
    assert html.count("one_se: ") == 3 and not re.search(r"\b(nan|inf)\b", html)
    assert f"row {np.flatnonzero(result.roles == 'outlier')[0] + 1} (" in html


def test_five_thousand_terms_stay_under_two_megabytes(tmp_path):
    result = quick_fit(numeric_table(60, 5000), ridge={"alphas": "auto"}, lasso={"alphas": [1e3]})
    assert np.count_nonzero(result.models["best"].coef) == 5000
    assert len(page_of(result, tmp_path).encode()) < 2_000_000


@pytest.mark.parametrize("family", ["ridge", "lasso", "elastic_net"])
def test_the_textbook_form_of_the_penalty_has_the_same_minimum(family):
    frame = numeric_table()
    result = quick_fit(
        frame, ridge={"alphas": [30]}, lasso={"alphas": [0.1], "l1_ratios": [1, 0.4]}
    )
    model, train = result.models[family], frame[result.roles == "train"]
    squared, absolute = map(
        float, re.findall(r"= ([\d.e-]+)", [*penalty_forms(model).values()][-1])
    )
    terms, kept = terms_of(model, train), model.coef != 0
    slope = -2 * terms.T @ (train.y - model.intercept - terms @ model.coef) / len(train)
    assert -slope[kept] == pytest.approx(
        (2 * squared * model.coef + absolute * np.sign(model.coef))[kept], rel=1e-5
    )


def test_unused_columns():
    frame = numeric_table(400)
    frame["noise"] = np.random.default_rng(9).normal(size=400)
    model = quick_fit(frame, transform={"degrees": [2]}, lasso={"alphas": [0.2]}).models["lasso"]
    assert unused_columns(model) == ["noise"]
