"""Totals, repeated and stacked headers, ditto marks, archives and aligned text."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from ridgeway.runtime.errors import UserError
from tests.support import quick_fit, read

_random = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "area": np.repeat(["North", "South", "East", "West"], 15),
        "x": _random.uniform(10, 30, 60).round(1),
        "w": _random.normal(size=60).round(2),
        "y": _random.uniform(30, 90, 60).round(2),
    }
)
ROWS = DATA.to_numpy().tolist()
HEADER = list(DATA)


def text_of(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture(params=["csv", "small blocks", "xlsx"])
def write(request, tmp_path, monkeypatch):
    def write(rows):
        if request.param != "xlsx":
            (tmp_path / "t.csv").write_text(text_of(rows))
            return tmp_path / "t.csv"
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    if request.param == "small blocks":
        monkeypatch.setattr("ridgeway.table.sources.delimited._BLOCK_BYTES", 200)
        monkeypatch.setattr("ridgeway.table.sources.delimited._LINES_A_BLOCK", 5)
        monkeypatch.setattr("ridgeway.table.sources.non_data_rows.HEAD_ROWS", 3)
    return write


def total(label, rows, digits=2):
    return [label, *np.round(np.sum([row[1:] for row in rows], axis=0), digits).tolist()]


def grouped(arrange):
    return [row for start in range(0, 60, 15) for row in arrange(ROWS[start : start + 15])]


def mean_of_x(row):
    return [row[0], 20.0, "", row[3]]


TOTALS = {
    "on top": [total("Total", ROWS), *ROWS],
    "on top, rounded": [total("All areas", ROWS, 0), *ROWS],
    "in the middle": [*ROWS[:30], total("TOTAL:", ROWS), *ROWS[30:]],
    "at both ends": [total("Total", ROWS), *ROWS, total("Total", ROWS)],
    "one column sums": [mean_of_x(total("合計", ROWS)), *ROWS],
    "below groups": grouped(lambda rows: [*rows, total(f"{rows[0][0]} Total", rows)]),
    "above groups": grouped(lambda rows: [total(f"Total for {rows[0][0]}", rows), *rows]),
    "nested": [
        total("Grand total", ROWS),
        *grouped(
            lambda rows: [
                *[*rows[:14], total("Subtotal", rows[:14]), rows[14], total("Subtotal", rows[14:])],
                total(f"{rows[0][0]} total", rows),
            ]
        ),
    ],
}


@pytest.mark.parametrize("name", TOTALS)
def test_a_total_is_skipped_wherever_it_stands(write, name):
    frame, schema, remarks = read(write([HEADER, *TOTALS[name]]))
    assert frame.to_numpy().tolist() == ROWS
    assert schema.skipped == {"totals": len(TOTALS[name]) - 60} and "totals" in remarks


def test_a_name_with_total_in_it_keeps_its_rows(write):
    rows = [[["Mint", "Mint Total", "Herbal"][n % 3], *row[1:]] for n, row in enumerate(ROWS)]
    rows[4][1:] = rows[3][1:]  # by chance, the same as the row above
    rows[7][0], rows[7][1] = "Total Care", rows[6][1]
    frame, schema, remarks = read(write([HEADER, *rows]))
    assert (frame.to_numpy().tolist(), schema.skipped) == (rows, {})
    assert "Kept 20 rows" in remarks


def test_rounding_does_not_make_a_sum_of_small_counts(write):
    rows = [["Mint", 2, 3], ["Herbal", 3, 2], ["Total Care", 4, 6], ["Kids", 9, 9], ["Mint", 8, 7]]
    assert read(write([["product", "x", "y"], *rows]))[0].to_numpy().tolist() == rows


def test_a_repeated_header_is_skipped_with_its_title_and_units(write):
    units = ["", "m2", "kg", "USD"]
    rows = grouped(lambda rows: [[f"{rows[0][0]} sites"], HEADER, units, *rows, []])
    frame, schema, _ = read(write(rows))
    assert frame.to_numpy().tolist() == ROWS
    expected = {"above_header": 1, "repeated_headers": 3, "notes": 3, "units": 4}
    assert expected.items() <= schema.skipped.items()


def test_files_joined_end_to_end(write):
    rows = [HEADER, *ROWS[:20], ["\ufeffarea", *HEADER[1:]], *ROWS[20:40]]
    frame, schema, _ = read(write([*rows, [name.upper() for name in HEADER], *ROWS[40:]]))
    assert (frame.to_numpy().tolist(), schema.skipped) == (ROWS, {"repeated_headers": 2})


def test_a_fault_is_placed_past_the_skipped_lines(write):
    rows = [
        HEADER,
        total("Total", ROWS),
        *ROWS[:9],
        ["More"],
        HEADER,
        *ROWS[9:],
        ["a", 1, 1, "oops"],
    ]
    rows[1][1] += 1
    with pytest.raises(UserError, match=f"(line|row) {len(rows)}: 'y' holds 'oops'"):
        read(write(rows))


@pytest.mark.parametrize(
    "note",
    [
        ["Figures are provisional", ""],
        ["", "see page 2"],
        ["Note:", "in dollars"],
        ["2024 figures are provisional", ""],
        ["Exported by", "the office"],
        ["All rights reserved", " one", " two"],
    ],
)
def test_a_note_at_the_foot_of_a_numeric_column(write, note):
    frame, schema, _ = read(write([["x", "y"], *DATA[["x", "y"]].to_numpy().tolist(), note]))
    assert (frame.x.tolist(), schema.skipped) == (DATA.x.tolist(), {"notes": 1})


@pytest.mark.parametrize("mark", ['"', '""""', "〃", "ditto"])
@pytest.mark.parametrize("count", [1, 2])
def test_ditto_marks_are_a_message(write, mark, count):
    rows = [[mark if 0 < n <= count else row[0], *row[1:]] for n, row in enumerate(ROWS)]
    path = write([HEADER, *rows])
    if path.suffix == ".xlsx":
        path = write([HEADER, *([own.replace('""""', '"'), *rest] for own, *rest in rows)])
    with pytest.raises(UserError, match=r"(?s)(line|row) 3: .*ditto"):
        read(path)


def test_stray_quotes_lose_no_rows_but_cells_may_span_lines(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('x,t,y\n1,a,2\n3,"b,4\n5,c,6\n7,d",8\n')
    with pytest.raises(UserError, match="line 3: a quotation mark"):
        read(path)
    path.write_text('x,t,y\n1,a,2\n3,"b, c\nd, e",4\n5,c,6\n')
    assert read(path)[0].t[1] == "b, c\nd, e"


def test_a_stacked_header_that_leaves_a_name_in_doubt(write):
    head = [["Floor", "", "Excess"], ["Area", "Monthly", "Rent"], ["in m2", "Rent", "Share"]]
    path = write([*head, *(row[1:] for row in ROWS)])
    with pytest.raises(UserError, match=r"'Rent' is in column 3 .* column 2 .*\n.*data.header_row"):
        read(path, "Rent", features=["Area"])
    assert read(path, "Rent", header_row=3)[0].Rent.tolist() == DATA.w.tolist()


def test_namesakes_can_be_listed_as_they_were_named(write):
    path = write([["x", "x", "y"], *(row[1:] for row in ROWS)])
    first, second = read(path)[1].roles.features
    assert read(path, features=[first])[0][first].tolist() == DATA.x.tolist()
    assert read(path, features=[second])[0][second].tolist() == DATA.w.tolist()
    with pytest.raises(UserError, match=r"as in 'x \(column 1\)'"):
        read(path, features=["x"])


def test_a_table_without_a_header(write):
    with pytest.raises(UserError, match=r"no header.*\n.*'column 1' to 'column 4'"):
        read(write(ROWS))
    assert read(write(ROWS), "column 4")[0].to_numpy().tolist() == ROWS


@pytest.mark.parametrize("has_header", [True, False])
def test_runs_of_spaces_are_one_separator(tmp_path, has_header):
    path = tmp_path / "t.txt"
    path.write_text(DATA.to_string(index=False, header=has_header))
    assert read(path, "y" if has_header else "column 4")[0].to_numpy().tolist() == ROWS


def test_single_spaces_may_stand_around_an_empty_cell(tmp_path):
    DATA.assign(x=DATA.x.where(DATA.index != 5)).to_csv(tmp_path / "t.txt", sep=" ", index=False)
    assert read(tmp_path / "t.txt")[0].y.tolist() == DATA.y.tolist()


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (pd.date_range("2024-01-31 09:00", periods=60, freq="h"), "{:%Y-%m-%d %H:%M}"),
        (DATA.area + " Side, Bay", "{}"),
    ],
)
def test_a_file_of_one_column_is_not_split(tmp_path, values, cells):
    frame = pd.DataFrame({"at": values, "y": np.arange(60.0)})
    model = quick_fit(frame).models["best"]
    (tmp_path / "new.csv").write_text("at\n" + "\n".join(map(cells.format, values)))
    assert np.array_equal(model.predict(tmp_path / "new.csv"), model.predict(frame))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file(tmp_path, suffix, module):
    path = tmp_path / f"t.csv.{suffix}"
    path.write_bytes(packed := module.compress(text_of([HEADER, *ROWS]).encode()))
    frame, _, remarks = read(path)
    assert frame.to_numpy().tolist() == ROWS and remarks.startswith(str(path))
    path.write_bytes(packed[:-40])
    with pytest.raises(UserError, match="cannot be unpacked"):
        read(path)


def test_a_zip_of_one_table(tmp_path, write):
    inner = write([HEADER, *ROWS])
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.write(inner, f"export/{inner.name}")
        archive.writestr("__MACOSX/export/._t", "")
    assert read(tmp_path / "t.zip")[0].to_numpy().tolist() == ROWS
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("other.csv", "")
    with pytest.raises(UserError, match=r"'other\.csv', and not just one"):
        read(tmp_path / "t.zip")


def test_formulas_without_values_are_a_message_where_they_are_used(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.active["C7"] = "=B7/2"
    book.save(path)
    with pytest.raises(UserError, match="'w' has a formula with no stored value, in row 7"):
        read(path)
    assert len(read(path, features=["x"])[0]) == 60


@pytest.mark.parametrize("is_calculated", [True, False])
def test_formulas_stored_as_zero_are_not_calculated(tmp_path, is_calculated):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for n in range(1, 5):
            sheet.write_formula(n, 0, f"=B{n + 1}*2", value=2 * n * is_calculated)
            sheet.write(n, 1, n)
    if is_calculated:
        assert read(tmp_path / "t.xlsx")[0].x.tolist() == [2, 4, 6, 8]
    else:
        with pytest.raises(UserError, match="no stored value"):
            read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *(
            (own, "cp932")
            for own in ("男 女", "はい いいえ", "りんご バナナ", "A その他", "高 中 低")
        ),
        *((own, "cp1252") for own in ("Größe Süß", "ação não", "Île Évry", "it’s £")),
    ],
)
def test_an_ascii_header_does_not_hide_the_encoding(tmp_path, words, encoding):
    frame = pd.concat([DATA] * 5).assign(area=np.resize(words.split(), 300))
    frame.to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    assert set(read(tmp_path / "t.csv")[0].area) == set(words.split())
