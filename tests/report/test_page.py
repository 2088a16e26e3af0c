import json
import re

import numpy as np
import pytest

from ridgeway.report.equation import penalty_forms, unused_columns
from ridgeway.report.plot_data import coefficient_paths, effect_records
from ridgeway.runtime.terminal import say
from tests.report.reading import page_of, parse
from tests.support import HOSTILE, numeric_table, quick_fit, terms_of


def test_users_text_stays_text_and_nothing_is_fetched():
    frame = numeric_table(150, len(HOSTILE) - 1).set_axis(HOSTILE[::-1], axis=1)
    frame["</style><b onclick=x>"] = ["<img src=x>", "{{ 7 * 7 }}", "</svg>"] * 50
    frame["<i>unused"] = 1
    result = quick_fit(frame, HOSTILE[0], outliers={"z": 2})
    page = page_of(result)
    for node in [*page.walk(), *parse(result._repr_html_()).walk()]:
        assert node.tag not in {"script", "img", "link"}
        assert not {"src", "onclick"} & node.attributes.keys()
        assert node.attributes.get("href", "#").startswith("#")
    assert all(name in page.text for name in [*HOSTILE, "{{ 7 * 7 }}", "<i>unused"])
    assert "<" not in json.dumps(effect_records(result._run))
    assert "<" not in json.dumps(coefficient_paths([result.models["ridge"]], result._run.sweeps))


def test_the_terminal_is_not_steered(capsys):
    say("a\x1b[2Jb\rc 価格")
    assert capsys.readouterr().out == "a\\x1b[2Jb\\rc 価格\n"


def test_five_thousand_terms_stay_under_two_megabytes(tmp_path):
    result = quick_fit(numeric_table(60, 5000), ridge={"alphas": "auto"}, lasso={"alphas": [1e3]})
    assert np.count_nonzero(result.models["best"].coef) == 5000
    result.write_report(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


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
