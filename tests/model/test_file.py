import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import UserError, load_model, save_model
from ridgeway.settings.parse import load_yaml, parse_settings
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
