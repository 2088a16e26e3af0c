"""LibreOffice must compute what `predict` does, with formulas that Excel would take."""

import os
import re
import shutil
import subprocess
from io import BytesIO
from itertools import accumulate

import openpyxl
import pandas as pd
import pytest

from ridgeway.api import save_model
from ridgeway.cli import main
from ridgeway.export.spreadsheet import to_workbook
from tests.model.built import AGE, CASES, NEW, TOWN, built, dates_as_numbers

FORMS = ["serial", "seconds", "yyyymm", "yyyymmdd", "yyyymmddhhmmss"]
PADDED = NEW[:4].assign(
    **{TOWN: ["\tBay", "cove\u00a0", "#N/A", " "], AGE: ["n/a", "-999", " ", "12"]},
    tag=[" two  spaces ", "two   spaces", "two spaces  ", "[red]x!"],
    zone=["20", "abroad", 35.0, None],
)


def model_and_rows(case):
    if case in FORMS:
        frame, model = dates_as_numbers(case)
        return model, frame[:15]
    return built(case), pd.concat([NEW, PADDED])


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    """Return a folder of each case's workbook, filled in below its example row and calculated."""
    if not shutil.which("soffice") and not os.environ.get("CI"):
        pytest.skip("needs LibreOffice")
    folder = tmp_path_factory.mktemp("workbooks")
    for case in CASES + FORMS:
        model, rows = model_and_rows(case)
        book = openpyxl.load_workbook(BytesIO(to_workbook(model, len(rows) + 2)))
        sheet = book["Predict"]
        for column, heading in enumerate(sheet[1][:-1], start=1):
            for row, value in enumerate(rows[heading.value], start=3):
                cell = sheet.cell(row, column)
                cell.value = None if pd.isna(value) else value
                if isinstance(value, str):
                    cell.data_type = "s"
                elif case in FORMS:
                    cell.number_format = "0"
        book.save(folder / f"{case}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    names = [f"{case}.xlsx" for case in CASES + FORMS]
    subprocess.run([*convert, *names], cwd=folder, check=True, capture_output=True)
    return folder / "out"


@pytest.mark.parametrize("case", CASES + FORMS)
def test_libreoffice_equals_predict(computed, case):
    model, rows = model_and_rows(case)
    sheet = openpyxl.load_workbook(computed / f"{case}.xlsx", True, data_only=True)["Predict"]
    header, example, *filled, empty = sheet.values
    expected = model.predict(rows)
    assert [row[-1] for row in filled] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert [example[-1]] == pytest.approx(model.predict(pd.DataFrame([example], columns=header)))
    assert not empty[-1]


@pytest.mark.parametrize("case", ["cubic", "falling", "yyyymmdd"])
def test_formulas_are_within_excels_limits_and_hold_none_of_the_users_text(case):
    book = openpyxl.load_workbook(BytesIO(to_workbook(model_and_rows(case)[0], 1)))
    formulas = [cell for own in book for row in own for cell in row if cell.data_type == "f"]
    assert {(cell.parent.title, cell.row) for cell in formulas} == {("Predict", 2), ("Steps", 2)}
    for cell in formulas:
        depth = max(accumulate((own == "(") - (own == ")") for own in cell.value))
        assert len(cell.value) < 2000 and depth < 16
        assert not re.search("script|spaces|Bay", cell.value)


def test_export_overwrites_neither_its_model_nor_a_workbook_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(built("plain"), "model.json")
    export = ["export", "--model", "model.json", "--to"]
    with pytest.raises(SystemExit, match="would change the input"):
        main([*export, "sql", "-o", "model.json"])
    with pytest.raises(SystemExit, match="--dialect is for SQL"):
        main([*export, "spreadsheet", "--dialect", "duckdb"])
    main([*export, "spreadsheet", "--rows", "3"])
    assert openpyxl.load_workbook("model.xlsx")["Steps"].max_row == 4
    (tmp_path / "model.xlsx").write_text("mine")
    with pytest.raises(SystemExit, match="already there"):
        main([*export, "spreadsheet"])
    assert (tmp_path / "model.xlsx").read_text() == "mine"
