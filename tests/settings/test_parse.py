import pytest

from ridgeway.project.commands.params_file import params_text
from ridgeway.runtime.errors import UserError
from ridgeway.settings.parse import load_yaml, parse_settings
from tests.support import HOSTILE, settings_of

DATA = "data: {path: t.csv, target: y}\n"


def parsed(text):
    return parse_settings(load_yaml(text.encode(), "params.yaml"), "params.yaml")


def test_scalars_mean_what_they_do_to_dvc():
    settings = parsed(
        "data: {path: t.csv, target: NO, features: [on, 010, 'null'], weight: ~}\n"
        "ridge: {alphas: [1e-3, .5, 2., 7]}\nsplit:\n  folds:\nselect: {refit: False}"
    )
    assert (settings.data.target, settings.data.features) == ("NO", ("on", "010", "null"))
    assert settings.ridge.alphas == (0.001, 0.5, 2, 7)
    assert (settings.data.weight, settings.split.folds, settings.select.refit) == (
        None,
        None,
        False,
    )


def test_every_mistake_is_named_at_once():
    with pytest.raises(UserError) as caught:
        parsed(DATA + "split: {sead: 1, test_size: 1.5, folds: five}\nrigde: {}")
    for part in ("split.sead", "'seed'", "test_size is '1.5'", "folds is 'five'", "'ridge'"):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("ridge: {alphas: [1, -1]}", "ridge.alphas"),
        ("ridge: {alphas: []}", "ridge.alphas"),
        ("ridge: {alphas: [.nan]}", "ridge.alphas"),
        ("ridge: {alphas: [inf]}", "ridge.alphas"),
        ("ridge: {alphas: {min: 5, max: 1, count: 3}}", "ridge.alphas"),
        ("lasso: {alphas: {min: 1, max: 5, count: 100000}}", "lasso.alphas"),
        ("lasso: {l1_ratios: [0]}", "lasso.l1_ratios"),
        ("transform: {degrees: [11]}", "transform.degrees"),
        ("transform: {degrees: [1.5]}", "transform.degrees"),
        ("split: {folds: 5000}", "split.folds"),
        ("split: {fold_seeds: [1, 1]}", "split.fold_seeds"),
        ("split: {method: time}", "split.column"),
        ("split: {method: column, column: c}", "split.test_value"),
        ("outliers: 3", "outliers"),
        ("ridge: {alphas: [1, 2}", "line 2"),
    ],
)
def test_impossible_values_name_their_key(text, key):
    with pytest.raises(UserError, match=key):
        parsed(DATA + text)


def test_a_header_row_has_a_limit():
    with pytest.raises(UserError, match=r"data\.header_row"):
        settings_of(data={"header_row": 10**30})


def test_written_params_read_back_the_same():
    names = [*HOSTILE, "null", "007", "2024-01-01", "a: b", "#x", "${y}", "line\u2028break", "no"]
    settings = settings_of("true", data={"features": names, "missing": ["-999"], "separator": "\t"})
    assert parsed(params_text(settings, {"bad\nname: 1": "empty"})) == settings
