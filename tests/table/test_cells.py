"""Missing codes, abbreviations, durations, percentages and numeric levels."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from ridgeway.runtime.errors import UserError
from tests.support import mixed_table, quick_fit, read


def column(cells, **data):
    frame, schema, _ = read(
        pd.DataFrame({"x": cells, "y": range(len(cells))}), features=["x"], **data
    )
    return frame.x.tolist(), " ".join(schema.guesses)


def model_of(cells, values, **data):
    frame = pd.DataFrame({"x": np.resize(cells, 90), "y": np.resize(values, 90)})
    model = quick_fit(frame, features=["x"], data=data).models["linear"]
    return lambda *asked, table=None: model.predict(
        table or pd.DataFrame({"x": list(asked)})
    ).tolist()


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["-999.0", "1.5", "2"], -999),
        (["-200,0", "1,5", "2"], -200),
        (["-200", "1,5", "2"], "-200,0"),
        (["-999.00", "1.5 kg", "2 kg"], -999),
        (np.float32([-99.9, 1.5, 2]), -99.9),
        ([Decimal("-99.90"), Decimal("1.50"), Decimal("2.00")], -99.9),
    ],
)
def test_a_listed_code_is_matched_by_value(cells, code):
    np.testing.assert_equal(column(cells, missing=[code])[0], [np.nan, 1.5, 2])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["6.1K", "8.28M", "1.2B"], [6100, 8_280_000, 1.2e9]),
        (["950", "1.2k", "30 k"], [950, 1200, 30_000]),
        (["$5K", "$7.5K"], [5000, 7500]),
        (["€1,5bn", "€20m", "€900"], [1.5e9, 2e7, 900]),
    ],
)
def test_abbreviated_numbers(cells, values):
    found, guess = column(cells)
    assert found == values and "thousands" in guess


def test_a_suffix_that_may_be_a_unit_or_a_label_multiplies_nothing():
    values, guess = column(["273K", "280.5K"])
    assert values == [273, 280.5] and "multiplies nothing" in guess
    with pytest.raises(UserError, match="holds '290'"):
        column([f"{n}K" for n in range(250, 280)] + ["290"])
    assert column(["1K", "2B", "3B"] * 5)[0][:2] == ["1K", "2B"]
    assert column(["1K", "2B", "3B"] * 5, numeric=["x"])[0][:2] == [1e3, 2e9]


def test_a_model_reads_suffixes_as_its_table_had_them():
    sizes = np.arange(1, 46) * 40.0
    ask = model_of([f"{n:g}K" if n < 1000 else f"{n / 1000:g}M" for n in sizes], sizes)
    assert ask("6K") + ask(6000) == pytest.approx([6, 6])
    with pytest.raises(UserError, match="is in 'k', but the model learned bare numbers"):
        model_of(sizes * 1000, sizes)("6K")
    kelvin = model_of([f"{n:g}K" for n in sizes], sizes)
    assert kelvin("300K") + kelvin(300) == pytest.approx([300, 300])
    for asked in (["300K", "1.2M"], [300_000]):
        with pytest.raises(UserError, match="learned it in 'k'"):
            kelvin(*asked)


@pytest.mark.parametrize(
    "cells",
    [
        ["1:30:00", "13:00:00"],
        ["01:30", "13:00"],
        ["1:30 AM", "1:00 p.m."],
        ["0 days 01:30:00", "0 days 13:00:00"],
        ["1h 30m", "13h"],
        ["90 min", "13 h"],
        ["PT1H30M", "PT13H"],
        [datetime.time(1, 30), datetime.time(13)],
        [datetime.timedelta(hours=1.5), datetime.timedelta(hours=13)],
    ],
)
def test_durations_and_times_of_day_are_seconds(cells):
    assert column(cells)[0] == [5400, 46_800]


def test_two_digit_years_run_from_1950_to_2049():
    dates = column(["31/12/49", "13/01/50", "14/01/31"], date_order="dmy")[0]
    assert [date.year for date in dates] == [2049, 1950, 2031]


@pytest.mark.parametrize("cell", ["(-5)", "-5-", "(5", "5)"])
def test_a_number_has_one_sign_at_most(cell):
    with pytest.raises(UserError, match="which is not a number"):
        column(["1", "(2)", "3-", "4", cell])


@pytest.mark.parametrize("gap", [np.nan, None, ""])
def test_a_column_left_empty_is_all_gaps_whatever_its_type(gap):
    model = quick_fit(mixed_table()).models["best"]
    frame = pd.DataFrame(dict.fromkeys(model.encoding.columns, [gap] * 2))
    assert model.predict(frame) == pytest.approx([mixed_table().y.mean()] * 2, rel=0.3)


def test_long_and_negative_durations():
    cells = ["2 days, 1:00:00", "49:00:00", "-0:30:00.5", "-1 days +23:00:00", "12:05 am", "1:02.5"]
    assert column(cells)[0] == [176_400, 176_400, -1800.5, -3600, 300, 62.5]
    assert column(cells, categorical=["x"])[0] == cells


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_files_own_times_are_seconds(tmp_path, name):
    rows = [[datetime.time(n, 30), datetime.timedelta(hours=12 * n), n] for n in (1, 3)]
    pd.DataFrame(rows, columns=["at", "took", "y"]).to_parquet(tmp_path / "t.parquet")
    book = openpyxl.Workbook()
    for row in [["at", "took", "y"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / name)[0].to_numpy().tolist() == [[5400, 43_200, 1], [12_600, 129_600, 3]]


def test_a_model_that_learned_times_as_levels_still_finds_them():
    ask = model_of(["09:00:00", "13:00:00"], [1, 5], categorical=["x"])
    times = pa.array([9 * 3600, 13 * 3600], pa.time32("s"))
    assert ask(table=pa.table({"x": times})) == pytest.approx([1, 5])


def test_a_clock_time_is_no_answer_to_a_model_of_hours():
    with pytest.raises(UserError, match="learned bare numbers up to 23"):
        model_of(np.arange(24), np.arange(24))("9:00")


def test_a_percentage_without_its_sign():
    shares = np.arange(1, 31)
    ask = model_of([f"{n}%" for n in shares], shares)
    assert ask("5%") + ask(0.05) + ask(0.5) + ask("5%", "0.05") == pytest.approx([5, 5, 50, 5, 5])
    with pytest.raises(UserError, match="bare number 5, but the model learned it in '%'"):
        ask(5)
    with pytest.raises(UserError, match=r"bare number 0\.5"):
        model_of([f"{n / 10}%" for n in shares], shares)(0.5)
    with pytest.raises(UserError, match="is in '%', but the model learned bare numbers"):
        model_of(shares, shares)("5%")
    assert model_of(shares / 100, shares)("5%") == pytest.approx([5])
    with pytest.raises(UserError, match="holds both '5%' and '7'"):
        read(pd.DataFrame({"x": ["5%", "7"] * 20, "z": 2.5 * np.arange(40), "y": range(40)}))


@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        (["007", "012", "150"], [7, 12, 150]),
        (["007", "012", "150"], ["7.0", "12.0", "150.0"]),
        ([7, 12, 150], ["007", "012", "150"]),
        (["1.0", "2.0", "other"], ["1", "2", "other"]),
        (np.float32([1.1, 2.2, 3.3]), [1.1, 2.2, 3.3]),
        ([1.1, 2.2, 3.3], np.float32([1.1, 2.2, 3.3])),
    ],
)
def test_a_level_that_is_a_number_is_matched_by_value(trained, asked):
    assert model_of(trained, [1, 5, 9], categorical=["x"])(*asked) == pytest.approx([1, 5, 9])


def test_a_rows_level_does_not_depend_on_its_neighbours():
    ask = model_of([10, 20, np.nan], [1, 5, 12], categorical=["x"])
    assert ask("NA", "20.0") == ask("NA", "20.0", "abroad")[:2] == pytest.approx([12, 5])
    ask = model_of([True, False], [1, 5], categorical=["x"])
    assert ask("yes", "No") == ask("yes", "No", "maybe")[:2] == pytest.approx([1, 5])


def test_levels_that_differ_only_in_zeros_stay_apart():
    ask = model_of(["1.1", "1.10", "next"], [1, 5, 12])
    assert ask("1.1", "1.10") == pytest.approx([1, 5])
    assert ask("1.100") == ask("unseen")
