import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError
from tests.support import mixed_table, quick_fit, read

FRAME = mixed_table(60)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_format_reads_the_same(tmp_path):
    FRAME.to_csv(tmp_path / "t.CSV", index=False)
    FRAME.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    FRAME.to_parquet(tmp_path / "t.parquet", row_group_size=7)
    (tmp_path / "parts").mkdir()
    FRAME[:25].to_parquet(tmp_path / "parts/0.parquet", index=False)
    FRAME[25:][FRAME.columns[::-1]].to_parquet(tmp_path / "parts/1.parquet", index=False)
    (tmp_path / "parts/_SUCCESS").touch()
    expected = read(FRAME)[0]
    assert expected.area.tolist() == FRAME.area.tolist()
    for name in ("t.CSV", "t.xlsx", "t.parquet", "parts"):
        pd.testing.assert_frame_equal(read(tmp_path / name)[0][expected.columns], expected)


def test_a_folder_gives_its_partition_columns(tmp_path):
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["zone"])
    assert sorted(read(tmp_path / "parts")[0].zone) == sorted(FRAME.zone)


def test_a_folder_names_the_file_at_fault(tmp_path):
    FRAME.to_parquet(tmp_path / "0.parquet")
    FRAME.assign(area=np.where(FRAME.index == 4, np.inf, 1)).to_parquet(tmp_path / "1.parquet")
    with pytest.raises(UserError, match=r"1\.parquet, row 5: 'area' holds inf"):
        read(tmp_path)
    FRAME.drop(columns="age").to_parquet(tmp_path / "1.parquet")
    with pytest.raises(UserError, match=r"1\.parquet.*'age'"):
        read(tmp_path)


def test_the_sheet_with_the_table_is_found(tmp_path):
    table = [["x", "y"], [1.234, 2], ["NA", "3,5"], [2.5, "#DIV/0!"]]
    path = workbook(tmp_path / "t.xlsx", Notes=[["y", "the price"], ["x", "the size"]], Data=table)
    frame, _, remarks = read(path)
    np.testing.assert_equal(frame.to_numpy(), [[1.234, 2], [np.nan, 3.5], [2.5, np.nan]])
    assert "Sheet 'Data', not 'Notes'" in remarks


def test_merged_labels_typed_numbers_and_hidden_copies(tmp_path):
    table = [["k", "x", "y"], ["a", 1.125, 2], [None, 2.375, 3], ["b", "1,5", 4]]
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", Data=table, Copy=table))
    book["Data"].merge_cells("A2:A3")
    book["Copy"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    frame = read(tmp_path / "t.xlsx")[0]
    assert (frame.k.tolist(), frame.x.tolist()) == (["a", "a", "b"], [1.125, 2.375, 1.5])


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_durations_are_seconds(unit):
    frame = pd.DataFrame({"x": pd.to_timedelta([1, 2], "min").as_unit(unit), "y": [1, 2]})
    assert read(frame)[0].x.tolist() == [60, 120]


def test_two_sheets_with_the_table_need_a_choice(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", A=[["x", "y"], [1, 2], [5, 3]], B=[["x", "y"], [3, 4], [5, 6]]
    )
    with pytest.raises(UserError, match=r"data\.sheet"):
        read(path)
    assert read(path, sheet="b")[0].y.tolist() == [4, 6]


def test_a_workbook_fault_names_sheet_and_row(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", Data=[["x", "y"], [1, 2], [], [2, 3], [3, "about 4"], [4, 5]]
    )
    with pytest.raises(UserError, match="sheet 'Data', row 5: 'y' holds 'about 4'"):
        read(path)


def test_oversized_workbooks_are_refused_unopened(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "y"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(UserError, match="reaches cell XFD1048576"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2**21)
    with pytest.raises(UserError, match="unpacks to 2 MiB"):
        read(tmp_path / "big.xlsx")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.parquet", "t.csv"])
def test_a_damaged_file_is_a_message(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 4)
    with pytest.raises(UserError, match=name):
        read(tmp_path / name)


def test_pandas_types():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], dtype="Int64"),
            "level": pd.Categorical(["a", "b", None]),
            "objects": [1, "2", None],
            "money": [Decimal("1.50"), Decimal("2.25"), None],
            "when": pd.to_datetime(["2024-01-01 09:00"] * 3).tz_localize("Asia/Tokyo"),
            "y": np.float32([1, 2, 3]),
        }
    )
    typed, _, _ = read(frame)
    assert typed.iloc[0].tolist() == [1, "a", 1, 1.5, pd.Timestamp("2024-01-01 09:00"), 1]
    assert typed.isna().sum().tolist() == [1, 1, 1, 1, 0, 0]


def test_a_pandas_category_of_numbers_is_levels():
    assert read(FRAME.astype({"zone": "category"}))[1].roles.categorical == ("zone",)


@pytest.mark.parametrize("data", [{"features": ["area", "y"]}, {"weight": "y"}])
def test_the_target_can_have_no_other_role(data):
    with pytest.raises(UserError, match="has the target, 'y'"):
        read(FRAME, **data)


def test_columns_of_no_use_are_left_out_with_a_reason():
    rows = range(len(FRAME))
    frame = FRAME.assign(
        Order=[n + 1 for n in rows],
        house_id=[7 * n + 1000 for n in rows],
        shop_id=[n % 4 for n in rows],
        year=[1960 + n for n in rows],
        name=[f"H{n}" for n in rows],
        remarks=[f"a fine house, number {n}" for n in rows],
        country="UK",
        blank=None,
        flag=["sold" if n % 2 else None for n in rows],
    )
    roles = read(frame)[1].roles
    assert {name: reason.split(":")[0] for name, reason in roles.left_out.items()} == {
        "Order": "a row counter",
        "house_id": "an ID",
        "name": "an ID or a name",
        "remarks": "free text",
        "country": "constant",
        "blank": "empty",
    }
    assert roles.categorical == ("shop_id",)
    assert read(frame[["Order", "y"]])[1].roles.features == ("Order",)


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("given", ["", "t", "t/data"])
def test_a_table_with_a_log_of_deleted_rows_is_refused(tmp_path, log, given):
    for path in (tmp_path / "t" / log, tmp_path / "t/data/0.parquet"):
        path.parent.mkdir(parents=True)
        FRAME.to_parquet(path)
    with pytest.raises(UserError, match=r"(Delta|Iceberg) table.*deleted rows"):
        read(tmp_path / given)


def test_partitions_behind_links_are_read_once(tmp_path):
    for name, rows in (("table/a", FRAME[:20]), ("elsewhere", FRAME[20:])):
        (tmp_path / name).mkdir(parents=True)
        rows.to_parquet(tmp_path / name / "0.parquet")
    for name, target in (("b", "elsewhere"), ("0_latest", "table/a"), ("a/loop", "table")):
        (tmp_path / "table" / name).symlink_to(tmp_path / target)
    assert read(tmp_path / "table")[0].y.tolist() == FRAME.y.tolist()
    (tmp_path / "table/c").symlink_to(tmp_path / "gone")
    with pytest.raises(UserError, match="c is a link to nothing"):
        read(tmp_path / "table")


@pytest.mark.parametrize("form", ["frame", "file", "folder", "arrow"])
def test_pandas_own_types_are_as_it_shows_them(tmp_path, form):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "band": pd.interval_range(0, 3),
            "zone": pd.Categorical([30, 10, 30]),
            "until": np.array(["9999-12-31"] * 3, "datetime64[us]"),
            "y": [1.5, 2, 3],
        },
        index=[4, 4, 1],
    )
    frame.to_parquet(tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    given = {"frame": frame, "file": tmp_path / "t.parquet", "folder": tmp_path}
    typed, schema, _ = read(given.get(form, pa.table(frame)))
    assert typed.iloc[1].tolist() == [pd.Timestamp("2024-02"), "(1, 2]", 10, frame.until[1], 2]
    assert schema.roles.categorical == ("zone",)


def test_big_endian_numbers_and_times_in_several_zones():
    times = [pd.Timestamp("2024-01-01 09:00", tz=zone) for zone in ("Asia/Tokyo", "UTC")]
    typed = read(pd.DataFrame({"at": times, "y": np.array([1.5, 2], ">f8")}), features=["at"])[0]
    assert (typed["at"].dt.hour.tolist(), typed.y.tolist()) == ([9, 9], [1.5, 2])


@pytest.mark.parametrize("convert", [pa.table, pl.from_pandas, lambda own: own.to_records(False)])
def test_other_frames_fit_and_predict_as_pandas_does(convert):
    frame = FRAME.astype({"town": "category"})
    expected = quick_fit(frame).models["best"].predict(frame)
    assert np.array_equal(
        quick_fit(convert(frame)).models["best"].predict(convert(frame)), expected
    )


def test_an_array_is_read_by_position():
    frame = FRAME[["zone", "area", "y", "age"]]
    model = quick_fit(frame, data={"categorical": ["zone"]}).models["best"]
    expected, features = model.predict(frame), frame.drop(columns="y").to_numpy()
    assert np.array_equal(model.predict(features), expected)
    numbered = quick_fit(frame.to_numpy(), 2, data={"categorical": [0]}).models["best"]
    for array in (features, frame.to_numpy()):
        assert numbered.predict(array) == pytest.approx(expected)
    with pytest.raises(UserError, match="has 2 columns, and the model reads 3: 'zone', 'area'"):
        model.predict(features[:, :2])


@pytest.mark.parametrize(
    "given", [np.ones(3), pl.Series([1]), pl.LazyFrame(), FRAME.y, [[1]], None]
)
def test_what_is_no_table_is_a_message(given):
    with pytest.raises(UserError, match="which is not a table"):
        read(given)
