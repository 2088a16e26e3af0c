"""SQLite and LibreOffice must compute what `predict` does."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ridgeway.api import save_model
from ridgeway.cli import main
from tests.support import HOSTILE, mixed_table, numeric_table, quick_fit


def awkward(rows, seed):
    frame = mixed_table(rows, seed)
    frame["sold"] += pd.to_timedelta(frame.index % 3 * 7, "h")
    frame["tag"] = np.resize([*HOSTILE, "007", "7", "Aa", "aa"], rows)
    frame["y"] += frame.index % 9
    frame.loc[::13, "sold"], frame.loc[::19, "zone"] = None, None
    return frame.rename(columns={"area": 'a"b', "age": "=1+1", "town": "<script>"})


NEW = awkward(40, 1)
NEW.loc[1, "<script>"], NEW.loc[2, 'a"b'], NEW.loc[3, "zone"], NEW.loc[4, 'a"b'] = (
    "New",
    900,
    99,
    None,
)
NEW.loc[5, "<script>"], NEW.loc[6, "<script>"] = " Bay ", "BAY"
NEW["garden"] = np.resize(np.array([True, False, "Yes", " no", 1, 0, None], dtype=object), len(NEW))
CASES = {
    "curved": ("ridge", {"transform": {"degrees": [3], "clip": 0.02}}, 100),
    "log": ("lasso", {"transform": {"target": "log"}, "lasso": {"alphas": [0.001]}}, 3),
}


def exported(tmp_path, case, *options):
    family, sections, levels = CASES[case]
    data = {"categorical": ["zone"], "max_levels": levels}
    model = quick_fit(awkward(400, 0), data=data, **sections).models[family]
    save_model(model, tmp_path / "model.json")
    main(["export", "--model", str(tmp_path / "model.json"), *options])
    return model


def in_sqlite(frame, expression):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database, index=False)
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]


@pytest.mark.parametrize("case", CASES)
def test_sqlite_equals_predict(tmp_path, capsys, case):
    model = exported(tmp_path, case, "--to", "sql")
    assert in_sqlite(NEW, capsys.readouterr().out) == pytest.approx(model.predict(NEW), rel=1e-10)


def test_thousands_of_terms_fit_in_sqlite(tmp_path):
    frame = numeric_table(40, 60)
    model = quick_fit(frame, transform={"degrees": [2]}, ridge={"alphas": [1]}).models["ridge"]
    save_model(model, tmp_path / "m.json")
    main(
        [
            "export",
            "--to",
            "sql",
            "--model",
            str(tmp_path / "m.json"),
            "-o",
            str(tmp_path / "m.sql"),
        ]
    )
    assert in_sqlite(frame, (tmp_path / "m.sql").read_text()) == pytest.approx(model.predict(frame))


@pytest.mark.skipif(
    not shutil.which("soffice") and not os.environ.get("CI"), reason="needs LibreOffice"
)
@pytest.mark.parametrize("case", CASES)
def test_libreoffice_equals_predict(tmp_path, case):
    model = exported(tmp_path, case, "--to", "spreadsheet", "-o", str(tmp_path / "model.xlsx"))
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    sheet = book["Predict"]
    assert {cell.data_type for own in book for cell in own[1]} == {"s"}
    for column, heading in enumerate(sheet[1][:-1], start=1):
        for row, value in enumerate(NEW[heading.value], start=2):
            cell = sheet.cell(row, column)
            cell.value = None if pd.isna(value) else value
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(tmp_path / "filled.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run(
        [*convert, "filled.xlsx", "model.xlsx"], cwd=tmp_path, check=True, capture_output=True
    )
    computed = pd.read_excel(tmp_path / "out/filled.xlsx", engine="openpyxl").prediction[: len(NEW)]
    assert computed.tolist() == pytest.approx(model.predict(NEW), rel=1e-9)
    as_shipped = pd.read_excel(tmp_path / "out/model.xlsx", engine="openpyxl", dtype={"tag": str})[
        :1
    ]
    assert as_shipped.prediction.tolist() == pytest.approx(model.predict(as_shipped), rel=1e-9)


def test_export_overwrites_neither_its_model_nor_a_workbook_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="would change the input"):
        exported(tmp_path, "log", "--to", "sql", "-o", "model.json")
    (tmp_path / "model.xlsx").write_text("mine")
    with pytest.raises(SystemExit, match="already there"):
        exported(tmp_path, "log", "--to", "spreadsheet")
    assert (tmp_path / "model.xlsx").read_text() == "mine"
