import re

import numpy as np
import pandas as pd
import pytest

from ridgeway.runtime.errors import UserError
from tests.support import read

CLEAN = """\
day,size,town,ok,y
2024-01-15,1234.5,Bay,true,3
2024-02-20,-2.25,Café,false,4000
2024-03-05,0.5,Bay,true,5
2024-12-31,7,Ash,false,6
2024-06-01,8,Ash,false,9
2024-06-02,9,Bay,true,1
"""
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = re.sub(r"(\d)\.(\d)", r"\1,\2", CLEAN.replace(",", ";"))
FEATURES = ["day", "size", "town", "ok"]


def dated(spelling):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda date: pd.Timestamp(date[0]).strftime(spelling), CLEAN)


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5").replace("4000", "4.000"),
    "thousands spaces": EUROPEAN.replace("1234,5", "1\u00a0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("4000", '"4,000"'),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"').replace("-2.25", "-$2.25"),
    "accountants": CLEAN.replace("-2.25", "(2.25)"),
    "minus after": CLEAN.replace("-2.25", "2.25-"),
    "typographic minus": CLEAN.replace("-2.25", "−2.25"),
    "full-width digits": CLEAN.replace("4000", "\uff14\uff10\uff10\uff10"),
    "exponents": CLEAN.replace("4000", "4.0E+03"),
    "units": HEADER + "\n" + BODY.replace("\n", " kg\n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "letter case": HEADER.upper() + "\n" + BODY.replace("true", "TRUE").replace("false", "No"),
    "spaces in the header": HEADER.replace(",", " ,") + " \n" + BODY,
    "title": "Sales, by day\n\n" + CLEAN,
    "title with separators": "6,5,,,\n" + CLEAN,
    "group names": "When,What,,,Outcome\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "unit row": HEADER + "\n,m2,,,(USD)\n" + BODY,
    "unit row of dashes": HEADER + "\n,-,,,-\n" + BODY,
    "unit row with one sign": HEADER + "\n,$,,,-\n" + BODY,
    "empty rows": CLEAN.replace("2024-03", "\n   \n,,,,\n2024-03") + "\n\n,,,,\n",
    "empty column": each_line(lambda line: line + ","),
    "separator after rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row names": HEADER + "\n" + "".join(f"r{n},{line}\n" for n, line in enumerate(BODY.split())),
    "totals": CLEAN + "Total,1256.75,,,4024\n",
    "unlabelled totals": CLEAN + ",1256.75,,,4024\n",
    "statistics": CLEAN + "\n\nMin,-2.25,,,1\nMax,1234.5,,,4000\n",
    "footnote with a comma": CLEAN + "Source: the shop, 2024\n",
    "subtotals": CLEAN.replace("2024-12-31", "2024-03-05,1232.75,Bay Total,,4008\n2024-12-31"),
    "yen": HEADER + "\n" + re.sub(r"(\d+)\n", r"\\\1\n", BODY),
    "currency code": HEADER + "\n" + re.sub(r"(\d+)\n", r"USD \1\n", BODY),
    "ones and zeros among words": CLEAN.replace("true", "1", 1).replace("false", "0", 1),
    "footnote": CLEAN + "\nSource: the shop\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    **{
        spelling: dated(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y", "%d%b%Y"),
            *('"%B %d, %Y"', "%Y年%m月%d日", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM"),
        )
    },
}


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding_used="utf-8", target="y", **data):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding_used))
        return read(path, target, **data)

    return read_text


def column_file(cells, separator=","):
    return f"x{separator}y\n" + "".join(
        f"{cell}{separator}{n % 7}\n" for n, cell in enumerate(cells)
    )


def test_the_clean_file(read_text):
    frame, schema, _ = read_text(CLEAN, features=FEATURES)
    assert list(schema.kinds.values()) == ["date", "number", "text", "boolean", "number"]
    assert frame.iloc[1].tolist() == [pd.Timestamp("2024-02-20"), -2.25, "Café", False, 4000]


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read_text, name):
    clean = read_text(CLEAN, features=FEATURES)[0]
    pd.testing.assert_frame_equal(read_text(SAME[name], features=FEATURES)[0][clean.columns], clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read_text, encoding):
    assert read_text(CLEAN, encoding, features=FEATURES)[0].town[1] == "Café"


def test_shift_jis_with_two_header_rows(read_text):
    text = (
        "A01,B02,C03\n都道府県,世帯人員,米\n北海道,2.75,26176\n青森県,2.9,22000\n岩手県,3.1,21000\n"
    )
    frame, schema, _ = read_text(text, "cp932", target="米")
    assert frame.iloc[0].to_dict() == {"都道府県": "北海道", "世帯人員": 2.75, "米": 26176}
    assert schema.skipped == {"above_header": 1}


def test_what_is_skipped_is_counted_and_named(read_text):
    text = "Sales\n" + SAME["unit row"] + "\nTotal,1,,,2\nSource: the shop\n"
    _, schema, remarks = read_text(text)
    assert schema.skipped == dict.fromkeys(("above_header", "units", "empty", "totals", "notes"), 1)
    for part in ("'Sales'", "m2", "Total", "Source: the shop", "utf-8", "commas"):
        assert part in remarks


def test_overrides(read_text):
    text = "x:y\nnote:here\nx:y\n1.234:Ł\n-999:2\n2.345:3\n"
    options = {"separator": ":", "decimal": ",", "header_row": 3, "missing": ["Ł", "-999"]}
    frame, _, _ = read_text(text, "cp1250", encoding="cp1250", **options)
    np.testing.assert_equal(frame.to_numpy(), [[1234, np.nan], [np.nan, 2], [2345, 3]])


@pytest.mark.parametrize(("last", "value"), [("1.5", 1.5), ('"1,5"', 1.5)])
def test_a_type_holds_for_the_whole_file(read_text, last, value):
    frame, _, _ = read_text(column_file([*range(10**6, 10**6 + 600_000), last]), features=["x"])
    assert frame.x.iloc[[0, -1]].tolist() == [10**6, value]


def test_a_late_date_settles_the_order_of_the_early_ones(read_text):
    frame, _, _ = read_text(column_file(["01/02/2024"] * 3000 + ["01/13/2024"]))
    assert frame.x[0] == pd.Timestamp("2024-01-02")


def test_levels_stay_as_typed(read_text):
    frame, _, _ = read_text(column_file(["None", "NA", "007"] * 4))
    assert set(frame.x) == {"None", "NA", "007"}


def test_one_padded_number_does_not_make_a_column_of_codes(read_text):
    assert read_text(column_file([3, "05", 120, 41]))[0].x.tolist() == [3, 5, 120, 41]


def test_missing_markers_and_spreadsheet_errors(read_text):
    frame, _, _ = read_text(column_file([1.5, "NA", "n/a", "", "#DIV/0!", "?", " null ", "NaN", 2]))
    assert frame.x.isna().sum() == 7 and frame.x.sum() == 3.5


def test_percentages_are_fractions(read_text):
    assert read_text(column_file(["12%", "7.5 %", "100%"]))[0].x.tolist() == [0.12, 0.075, 1]


def test_zero_needs_no_unit(read_text):
    assert read_text(column_file(["12%", "0", "50%"]))[0].x.tolist() == [0.12, 0, 0.5]
    assert read_text(column_file([" $ 12 ", " $ -   ", "$5"]))[0].x.tolist() == [12, 0, 5]


def test_a_last_row_that_only_looks_like_a_statistic_is_kept(read_text):
    assert len(read_text("name,x,y\nAnn,1,2\nBo,5,3\nMax,2,9\n")[0]) == 3


def test_a_row_of_the_users_missing_markers_is_no_unit_row(read_text):
    assert len(read_text("k,x,y\na,unknown,unknown\nb,5,3\nb,2,9\n", missing=["unknown"])[0]) == 3


def test_an_unnamed_index_is_no_feature(read_text):
    text = pd.DataFrame({"x": [0.5, 2, 1, 7], "y": [1, 2, 3, 4]}, index=[0, 1, 3, 7]).to_csv()
    assert read_text(text)[1].roles.left_out == {"column 1": "an ID"}


def test_long_codes_stay_distinct_as_levels(read_text):
    codes = ["900000000000000001", "900000000000000002"]
    assert set(read_text(column_file(codes * 3), categorical=["x"])[0].x) == set(codes)


NUMBERS = [f"{n}.5" for n in range(100)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (column_file([*NUMBERS, "approx 5"]), "line 102: 'x' holds 'approx 5'"),
        (column_file(["approx 5", *NUMBERS]), "line 2: 'x' holds 'approx 5'"),
        (column_file([0, 1] * 50 + ["approx 5"]), "line 102: 'x' holds 'approx 5'"),
        (column_file([*NUMBERS, "12 kg"]), "line 102: 'x' holds '12 kg'"),
        (column_file([f"${n}" for n in NUMBERS] + ["€5"]), "line 102: 'x' holds '€5'"),
        (column_file([1, 2, "inf", 4]), "line 4: 'x' holds inf"),
        (column_file([1, 2, "1e300"]), r"line 4: 'x' holds 1e\+300"),
        (column_file([1, "2,3", 4, 5]), "line 3: 3 fields"),
        ("x,y\n1,2\n3\n4,5\n6,7\n", "line 3: 1 field"),
        ('x,y\n1,2\n3,"4\n5,6\n7,8\n', "line 3: a quotation mark"),
        (
            't,x,y\n"a\nb",1,2\n\nc,oops,3\nd,4,5\ne,6,7\nf,8,9\n'.replace("oops,3", "3,oops"),
            "line 5: 'y'",
        ),
        (column_file(["01/02/2024", "03/04/2024"]), "line 2: .*01/02/2024.*\n.*data.date_order"),
        (column_file(["31/01/24", "15/02/24"]), "data.date_order to dmy or ymd"),
        (
            column_file(
                ["2024-01-31"] * 5 + ["2024-02-30"] + [f"2023-01-{d:02}" for d in range(1, 29)]
            ),
            "line 7",
        ),
        (column_file(["1.234", "2.500", "850"], ";"), "line 2: .*1.234.*\n.*data.decimal"),
        (column_file(["32,211", "1,500"], "\t"), "data.decimal"),
        ("g,y\na,1\na Total,1\nb,2\nb,3\nb,4\nb,oops\n", "line 7: 'y' holds 'oops'"),
        ("x,y\n1,a\n2,b\n3,c\n", "line 2: 'y' holds 'a'"),
        ("x,y\n1,\n2,\n", "'y' has no values"),
        ("x,Y,y \n1,2,3\n".replace("y ", "Y "), "2 columns named 'y'"),
        ("x,yy\n1,2\n", "no column 'y'. The nearest is 'yy'"),
        ("x,y\n", "no rows"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:40] if "\n" not in value[:6] else "",
)
def test_faults_are_placed(read_text, text, message):
    with pytest.raises(UserError, match=message):
        read_text(text)


def test_a_wrong_encoding_is_placed(read_text):
    with pytest.raises(UserError, match=r"line 3: .*\n.*data\.encoding"):
        read_text(CLEAN, "cp1252", encoding="utf-8")


def test_bad_bytes_in_a_ragged_row_are_a_message(read_text):
    with pytest.raises(UserError, match="line 8"):
        read_text(CLEAN.replace("é", "e") + "é\n", "cp1252", encoding="utf-8")


def test_a_fault_in_an_unused_column_is_no_fault(read_text):
    text = "x,z,y\n" + "".join(f"{n},{'approx 5' if n == 3 else n},{n % 3}\n" for n in range(50))
    assert read_text(text, features=["x"])[1].roles.left_out == {"z": "not listed"}
