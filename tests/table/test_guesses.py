"""IDs, postcodes and dates that look like numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridgeway.runtime.errors import UserError
from ridgeway.steps.ingest import ingest_into_memory
from ridgeway.table.schema import Habits
from tests.support import quick_fit, read, settings_of

DAYS = pd.date_range("2024-01-31", periods=60)
SERIALS = (DAYS - pd.Timestamp("1899-12-30")).days


def table(**columns):
    frame = pd.DataFrame(columns)
    random = np.random.default_rng(0)
    return frame.assign(x=random.normal(size=len(frame)), y=random.normal(size=len(frame)))


def roles_of(name, values, **data):
    return read(table(**{name: values}), **data)[1].roles


@pytest.mark.parametrize(
    "name", ["patient_id", "PatientID", "userid", "Customer No.", "subject", "E-mail"]
)
@pytest.mark.parametrize("spell", [int, "P{}".format])
def test_a_named_id_is_found_whether_or_not_features_are_listed(name, spell):
    values = [spell(100 + n // 8) for n in range(480)]
    roles = roles_of(name, values)
    assert (roles.ids, roles.features) == ((name,), ("x",))
    assert roles_of(name, values, features=["x"]).ids == (name,)
    assert name in roles_of(name, values, features=["x", name]).features
    assert roles_of(name, values, numeric=[name] if spell is int else []).ids == (
        () if spell is int else (name,)
    )


@pytest.mark.parametrize("name", ["paid", "humid", "room_number", "customers", "zip_population"])
def test_an_amount_is_not_taken_for_a_code(name):
    roles = roles_of(name, np.arange(480) // 8 + 10_000)
    assert (roles.ids, roles.categorical, roles.features) == ((), (), (name, "x"))


def test_ids_and_levels_are_judged_over_the_whole_table(monkeypatch):
    monkeypatch.setattr("ridgeway.table.sources.frame.rows_per_partition", lambda _: 2500)
    rows = np.arange(20_000)
    roles = read(
        table(
            town=[f"T{n % 5000}" for n in rows],
            name=["unknown" if n < 3000 else f"N{n}" for n in rows],
            store_id=rows % 400,
            visit_id=np.where(rows < 3000, 1, rows),
            step=rows % 2500,
            line=rows + 1,
        )
    )[1].roles
    assert roles.ids == ("name", "visit_id")
    assert roles.features == ("town", "store_id", "step", "x")
    assert roles.categorical == ("store_id",)
    assert (roles.most_levels(False), roles.most_levels(True)) == (5000, 100)


def test_a_given_limit_on_levels_holds_for_any_model():
    roles = roles_of("a", [1, 5, 2], max_levels=300)
    assert roles.most_levels(False) == roles.most_levels(True) == 300


@pytest.mark.parametrize("name", ["zip", "ZIP Code", "postcode", "home_postal_code", "郵便番号"])
@pytest.mark.parametrize("listed", [False, True])
def test_postcodes_are_levels_unless_declared_numeric(name, listed):
    frame = table(**{name: 10_001 + 37 * (np.arange(200) % 40)})
    data = {"features": [name]} if listed else {}
    _, schema, remarks = read(frame, **data)
    assert (schema.roles.categorical, schema.roles.ids) == ((name,), ())
    assert len(schema.guesses) == remarks.count("data.numeric") == 1
    plain = read(frame, numeric=[name], **data)[1]
    assert (plain.roles.categorical, plain.guesses) == ((), ())


def test_numeric_overrides_padding_and_conflicts_with_categorical():
    frame = table(a=["007", "012", "150"])
    assert read(frame, numeric=["a"])[0].a.tolist() == [7, 12, 150]
    with pytest.raises(UserError, match=r"both data\.numeric and data\.categorical"):
        read(frame, numeric=["a"], categorical=["a"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("date", DAYS.strftime("%Y%m%d").astype(int)),
        ("DateKey", DAYS.strftime("%Y%m%d")),
        ("created_at", DAYS.strftime("%Y%m%d%H%M%S").astype(int)),
        ("Sale date", SERIALS),
        ("orderdate", SERIALS.astype(str)),
        ("timestamp", (SERIALS - 25_569) * 86_400),
        ("date", [str(SERIALS[0]), *DAYS[1:].strftime("%d/%m/%Y")]),
    ],
)
def test_numbers_under_a_dates_name_are_dates(name, values):
    frame, schema, _ = read(table(**{name: values}))
    assert frame[name].tolist() == DAYS.tolist()
    assert "is 2024-01-31" in schema.guesses[0] and "data.numeric" in schema.guesses[0]


@pytest.mark.parametrize("name", ["salary", "steps_per_day", "sales to date", "time", "candidate"])
def test_amounts_in_the_range_of_serial_days_stay_numbers(name):
    assert read(table(**{name: SERIALS}))[1].kinds[name] == "number"


def test_a_date_in_numbers_has_an_override_and_places_its_faults():
    assert read(table(date=SERIALS), numeric=["date"])[0].date.tolist() == SERIALS.tolist()
    assert read(table(date=np.arange(60) % 31 + 1))[1].kinds["date"] == "number"
    frame = table(date=[*DAYS[:-1].strftime("%Y%m%d").astype(int), 99999999])
    with pytest.raises(UserError, match="index 59: 'date' holds '99999999'"):
        read(frame)
    assert read(frame, missing=[99999999])[0].date.isna().sum() == 1


def test_a_model_of_dates_takes_them_as_numbers():
    frame = table(sold=DAYS).assign(y=np.arange(60.0))
    model = quick_fit(frame).models["best"]
    for numbers in (SERIALS, DAYS.strftime("%Y%m%d").astype(int)):
        assert np.array_equal(model.predict(frame.assign(sold=numbers)), model.predict(frame))


ZONED = ["2024-03-01 09:00-07:00", "2024-03-01 11:00+01:30", "2024-03-01 10:00"]


@pytest.mark.parametrize("as_folder", [False, True])
def test_offsets_leave_the_clock_as_written_and_order_by_the_instant(tmp_path, as_folder):
    table(at=ZONED).to_parquet(tmp_path / "0.parquet")
    typed, _ = ingest_into_memory(tmp_path if as_folder else table(at=ZONED), settings_of())
    names = ["at", typed.schema.ordering_column("at")]
    times = [[f"{time:%H:%M}" for time in own.to_pylist()] for own in typed.partitions[0](names)]
    assert times == [["09:00", "11:00", "10:00"], ["16:00", "09:30", "10:00"]]
    assert typed.schema.ordering_column("x") == "x"


def test_a_model_without_the_newer_habits_keeps_its_reading():
    times = pd.date_range("2024-01-01", periods=600, freq="h")
    frame = table(at=times).assign(y=lambda own: 5.0 * (times.hour == 9) + own.x)
    model = quick_fit(frame, data={"missing": [-9]}).models["best"]
    old = replace(model, reading=Habits(missing=("-9",)))

    def ask(model, at, x):
        return model.predict(pd.DataFrame({"at": [at], "x": [x]}))[0]

    assert ask(model, "2024-01-09 09:00+02:00", "-9.0") == ask(model, "2024-01-09 09:00", "")
    assert ask(old, "2024-01-09 11:00+02:00", "0") == ask(model, "2024-01-09 09:00", "0")
    assert ask(old, "2024-01-09 09:00", "-9.0") < ask(old, "2024-01-09 09:00", "-9") - 1


def test_the_headers_own_spelling_is_kept():
    frame = table(**{"floor  area ": [3, 1, 2], "Age": [4, 4, 1]})
    habits = read(frame, features=["floor area", "age", "x"])[1].habits
    assert habits.spellings == {"floor area": "floor  area ", "age": "Age"}


@pytest.mark.parametrize("spelling", ["{0}Q{1}", "{0}-Q{1}", "{0} q{1}", "Q{1} {0}", "Q{1}/{0}"])
def test_quarters_are_dates_unless_listed_as_levels(spelling):
    starts = pd.date_range("1990-01-01", periods=40, freq="QS")
    quarters = [spelling.format(day.year, day.quarter) for day in starts]
    frame = pd.DataFrame({"period": quarters, "y": np.arange(40.0) ** 2})
    assert read(frame)[0].period.tolist() == list(starts)
    assert read(frame, categorical=["period"])[0].period.tolist() == quarters
