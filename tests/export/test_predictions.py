import numpy as np
import pandas as pd
import pytest

from ridgeway.api import save_model
from ridgeway.cli import main
from tests.support import HOSTILE, mixed_table, numeric_table, quick_fit

FRAME = mixed_table()
MODEL = quick_fit(FRAME, transform={"degrees": [2], "clip": 0}).models["ridge"]


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def predict(table, *options, model=MODEL, output="out.csv"):
        save_model(model, "model.json")
        if isinstance(table, pd.DataFrame):
            table.to_csv(table_path := "new.csv", index=False)
        else:
            table_path = table
        main(["predict", table_path, "-o", output, "--model", "model.json", *options])
        if output.endswith(".parquet"):
            return pd.read_parquet(output)
        return pd.read_csv(output, keep_default_na=False, dtype={"ref": str})

    return predict


def test_rows_and_columns_are_kept_in_any_order(predict):
    new = FRAME[FRAME.columns[::-1]].drop(columns="y").rename(columns=str.upper)
    new["ref"] = ([*HOSTILE, "007", "1.50", "a,b\nc"] * 24)[: len(new)]
    out = predict(new)
    assert list(out) == [*new, "prediction", "lower", "upper", "note"]
    assert out.ref.tolist() == new.ref.tolist()
    assert out.prediction.to_numpy() == pytest.approx(MODEL.predict(FRAME), rel=1e-12)
    assert (out.lower < out.prediction).all() and (out.prediction < out.upper).all()


@pytest.mark.parametrize("source", ["new.xlsx", "new.parquet", "parts"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_every_format(predict, source, output):
    FRAME.to_excel("new.xlsx", index=False)
    FRAME.to_parquet("new.parquet")
    FRAME.assign(batch=FRAME.index // 100).to_parquet("parts", partition_cols=["batch"])
    out = predict(source, output=output)
    assert out.prediction.to_numpy() == pytest.approx(MODEL.predict(FRAME))
    assert out.area.tolist() == FRAME.area.tolist()


def test_notes(predict):
    new = FRAME.iloc[[1] * 4].reset_index(drop=True)
    new.loc[1, "town"], new.loc[2, "area"], new.loc[3, "age"] = "Zed", np.nan, 500
    assert predict(new).note.tolist() == [
        "",
        "unseen level: town",
        "filled: area",
        "outside the training range: age. clipped: age",
    ]


@pytest.mark.parametrize("last", ["Average,1,1,1", "c,,,", "b,6,6,6"])
def test_rows_that_look_like_a_foot_are_kept(predict, tmp_path, last):
    (tmp_path / "rows.csv").write_text("k,x0,x1,x2\n" + "a,1,1,1\n" * 6 + last)
    assert len(predict("rows.csv", model=quick_fit(numeric_table()).models["ridge"])) == 7


def test_long_ids_survive_in_parquet(predict):
    ids = [f"123456789012345678{row:03}" for row in FRAME.index]
    assert predict(FRAME.assign(ref=ids), output="out.parquet").ref.tolist() == ids


def test_another_unit_is_refused(predict):
    model = quick_fit(FRAME.assign(area=FRAME.area.astype(str) + " m2")).models["ridge"]
    assert predict(FRAME, model=model).prediction.corr(FRAME.y) > 0.9
    with pytest.raises(SystemExit, match="'area' is in 'ft2', but the model learned it in 'm2'"):
        predict(FRAME.assign(area=FRAME.area.astype(str) + " ft2"), model=model)


def test_the_users_own_note_column_is_kept(predict):
    out = predict(FRAME.assign(note="mine"))
    assert set(out.note) == {"mine"} and "ridgeway_note" in out


@pytest.mark.parametrize(
    "sections",
    [{}, {"outliers": {"z": 2}}, {"transform": {"target": "log"}}, {"split": {"folds": None}}],
)
def test_intervals_cover_fresh_rows(predict, sections):
    def table(rows, seed):
        noise = np.random.default_rng(seed + 50).standard_t(4, rows).clip(-30, 30)
        return numeric_table(rows, seed=seed).assign(y=lambda f: f.y + noise + 60)

    result = quick_fit(table(8000, 1), **sections)
    out = predict(table(20_000, 2), model=result.models["best"])
    assert 0.88 <= out.y.between(out.lower, out.upper).mean() <= 0.92
    half = predict(table(20_000, 2), "--level", "0.5", model=result.models["best"])
    assert 0.47 <= half.y.between(half.lower, half.upper).mean() <= 0.53
    tested = predict(table(8000, 1)[result.roles == "test"], model=result.models["best"])
    covered = tested.y.between(tested.lower, tested.upper).mean()
    assert result.metrics["best"]["test"]["coverage_90"] == pytest.approx(covered)


def test_doubtful_dates_follow_the_training_table_or_ask(predict):
    def written(frame):
        return frame.assign(sold=frame.sold.dt.strftime("%m/%d/%Y"))

    doubtful = FRAME[(FRAME.sold.dt.day <= 12) & (FRAME.sold.dt.day != FRAME.sold.dt.month)]
    model = quick_fit(written(FRAME)).models["ridge"]
    assert predict(written(doubtful), model=model).prediction.tolist() == pytest.approx(
        model.predict(doubtful)
    )
    with pytest.raises(SystemExit, match="--date-order"):
        predict(written(doubtful))
    assert predict(written(doubtful), "--date-order", "mdy").prediction.tolist() == pytest.approx(
        MODEL.predict(doubtful)
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (FRAME.drop(columns="age"), [], "no column 'age'"),
        (FRAME.assign(area=[*FRAME.area[:-1], "big"]), [], "line 241: 'area' holds 'big'"),
        (FRAME.assign(sold=450), [], "'sold' holds '450', which is not a date"),
        (FRAME, ["--level", "90"], "--level"),
        (FRAME, ["-o", "./new.csv"], "would change the input"),
        (FRAME, ["-o", "model.json"], "would change the input"),
        (FRAME, ["-o", "new.csv/out.csv"], "would change the input"),
    ],
)
def test_a_failure_keeps_the_old_output(predict, tmp_path, table, options, message):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(SystemExit, match=message):
        predict(table, *options)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "new.csv", "out.csv"]
    assert (tmp_path / "new.csv").read_text() == table.to_csv(index=False)
