import json
from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from ridgeway.api import UserError, load_model, save_model
from ridgeway.export.sql import to_sql
from ridgeway.settings.parse import load_yaml, parse_settings
from tests.export.databases import in_sqlite
from tests.model.built import built
from tests.support import mixed_table, quick_fit

STORED = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def model():
    return quick_fit(mixed_table(), transform={"degrees": [2]}).models["ridge"]


def test_a_model_is_immutable(model):
    with pytest.raises(ValueError, match="read-only"):
        model.coef[0] = 1
    with pytest.raises(AttributeError):
        model.intercept = 1


def test_files_of_format_1_still_open():
    """These files are as users stored them. Never regenerate them."""
    rows = pd.read_csv(STORED / "predictions.csv")
    assert load_model(STORED / "model.json").predict(rows) == pytest.approx(
        rows.prediction.to_numpy()
    )
    settings = parse_settings(load_yaml((STORED / "params.yaml").read_bytes(), ""), "")
    assert settings.data.categorical == ("zone",) and settings.transform.target == "log"


@pytest.mark.parametrize("name", ["quadratic", "log_by_time"])
def test_format_1_gives_what_it_gave_and_can_be_saved_and_exported(name, tmp_path):
    """Between them: dates with offsets, pooled and numeric levels, clipping, a marker and a log."""
    rows, model = pd.read_csv(STORED / f"{name}.csv"), load_model(STORED / f"{name}.json")
    save_model(model, tmp_path / "again.json")
    ends = ["prediction", "lower", "upper"]
    for own in (model, load_model(tmp_path / "again.json")):
        found = own.predict_frame(STORED / f"{name}.csv", level=0.8)
        assert found[ends].to_numpy() == pytest.approx(rows[ends].to_numpy(), rel=1e-12)
    assert in_sqlite(rows, to_sql(model)) == pytest.approx(model.predict(rows), rel=1e-10)


@pytest.mark.parametrize("name", ["interactions", "trend"])
def test_files_of_format_2_give_what_they_gave(name):
    """These files are as users stored them. Never regenerate them."""
    folder = STORED.with_name("format_2")
    rows, model = pd.read_csv(folder / f"{name}.csv"), load_model(folder / f"{name}.json")
    table, ends = folder / f"{name}.csv", ["prediction", "lower", "upper"]
    found = np.hstack([model.predict_frame(table)[ends], model.explain(table)])
    assert found == pytest.approx(rows.drop(columns="note").loc[:, "prediction":].to_numpy())


def places(value, path=()):
    """Yield the path of each key, and of the first and last entry of each list."""
    yield path
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else {0, len(value) - 1}:
            yield from places(value[key], (*path, key))


def damages(value):
    if isinstance(value, list):
        return [value[1:], value + value[-1:], value[::-1], [value], []]
    if isinstance(value, bool):
        return [not value]
    return [-1, 0, 10**6] if isinstance(value, int | float) else [None, "x"]


def test_any_one_damaged_value_is_a_message_or_leaves_a_model_that_works(tmp_path):
    path = tmp_path / "model.json"
    save_model(built("log"), path)
    stored, rows = msgspec.json.decode(path.read_bytes()), built("log").profile_source.rows
    rows, refused = rows.take(np.arange(20)), 0
    for *parents, key in list(places(stored))[1:]:
        holder = reduce(getitem, parents, stored)
        sound = holder[key]
        for holder[key] in damages(sound):
            path.write_bytes(msgspec.json.encode(stored))
            try:
                model = load_model(path)
            except UserError:
                refused += 1
                continue
            found = model.predict_intervals(rows, 0.005)
            assert np.isfinite(found).all() and (found.lower <= found.upper).all(), (parents, key)
            if model.has_profile:
                assert np.isfinite(model.explain_rows(rows).parts).all(), (parents, key)
        holder[key] = sound
    assert refused > 300


@pytest.mark.parametrize(
    ("place", "damage", "key"),
    [
        (("effect_terms", "curves", 0, "axes", 0, "knots"), lambda own: own[::-1], "knots"),
        (("effect_terms", "curves", 0, "axes", 0, "centre"), lambda own: own[:1], "knots"),
        (("effect_terms", "curves", 0, "axes", 0, "index"), lambda own: own - 4, "index"),
        (("effect_terms", "interactions", 1, "axes", 0, "level_count"), lambda own: 9, "level_c"),
        (("effect_terms", "products", 0, "pairs", 0), lambda own: [0, 0], "pairs"),
        (("limits", "bounds"), lambda own: own[::-1], "bounds"),
        (("limits", "time", 0), lambda own: -1, "time"),
        (("target_scale",), lambda own: "identity", "target_scale"),
        (("profile", "columns"), lambda own: own[::-1], "profile"),
        (("encoding", "categories", 0, "shares", 0), lambda own: 5, "shares"),
    ],
)
def test_damage_that_would_only_change_the_numbers_is_refused(tmp_path, place, damage, key):
    path = tmp_path / "model.json"
    save_model(built("log"), path)
    stored = json.loads(path.read_text())
    holder = reduce(getitem, place[:-1], stored)
    holder[place[-1]] = damage(holder[place[-1]])
    path.write_text(json.dumps(stored))
    with pytest.raises(UserError, match=f"damaged.*`{key}"):
        load_model(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda stored: stored | {"format": 3}, "model format '3'"),
        (lambda stored: stored | {"coef": stored["coef"][1:]}, "damaged.*coef"),
        (lambda stored: stored | {"coef": [None] * len(stored["coef"])}, "damaged"),
        (lambda stored: stored | {"scale": [0] * len(stored["scale"])}, "damaged.*scale"),
        (
            lambda stored: {key: stored[key] for key in stored if key != "intercept"},
            "damaged.*intercept",
        ),
        (lambda stored: stored | {"encoding": stored["encoding"] | {"booleans": ["y"]}}, "damaged"),
        (lambda stored: [stored], "damaged"),
    ],
)
def test_a_damaged_file_is_a_message(model, tmp_path, damage, message):
    path = tmp_path / "model.json"
    save_model(model, path)
    path.write_text(json.dumps(damage(json.loads(path.read_text()))))
    with pytest.raises(UserError, match=message):
        load_model(path)


def test_a_cut_or_absent_file_is_a_message(model, tmp_path):
    path = tmp_path / "model.json"
    with pytest.raises(UserError, match="no model at"):
        load_model(path)
    save_model(model, path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(UserError, match="damaged"):
        load_model(path)


def test_one_row_is_read_as_in_training():
    frame = mixed_table().assign(town=lambda f: f.town.replace({"Ash": "5", "Bay": "NA"}))
    model = quick_fit(frame).models["ridge"]
    together = model.predict(frame)
    assert together.shape == (240,)
    for town in ("5", "NA"):
        row = int(np.argmax(frame.town == town))
        assert model.predict(frame[row : row + 1]) == pytest.approx([together[row]])
