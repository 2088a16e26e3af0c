"""Real databases must compute what `predict` does."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sqlglot

from ridgeway.api import fit, load_model, save_model
from ridgeway.cli import main
from ridgeway.export.dialects import DIALECTS
from ridgeway.export.sql import to_sql
from tests.export.databases import QueryError, in_duckdb, in_sqlite, mariadb, postgres
from tests.model.built import AREA, CASES, NEW, TOWN, TRAINING, built, dates_as_numbers
from tests.support import ROOT, numeric_table, quick_fit

# A typed database holds one spelling of a boolean, or text.
TYPED = NEW.assign(garden=NEW.garden.map(str, na_action="ignore"))
ATTACKS = ["x'); DROP TABLE t; --", "ends\\", "\\'; --", '`b`"', "$$ {0} %s :v /*", "a\nb", "CASE"]


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres", "mysql"])
def database(request):
    """Yield a dialect, and a function that runs an expression over a frame."""
    start = {
        "sqlite": lambda: nullcontext(in_sqlite),
        "duckdb": lambda: nullcontext(in_duckdb),
        "postgres": postgres,
        "mysql": mariadb,
    }
    with start[request.param]() as run:
        yield request.param, run


def assert_agrees(database, model, frame):
    dialect, run = database
    expected = model.predict(frame)
    assert np.ptp(expected) > 0
    assert run(frame, to_sql(model, dialect)) == pytest.approx(expected, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize("case", CASES)
def test_each_database_equals_predict(database, case):
    padded = TYPED[:3].assign(**{TOWN: ["\tBay", "cove\u00a0", "#N/A"]})
    assert_agrees(database, built(case), pd.concat([TYPED, padded]))


@pytest.mark.parametrize("case", CASES)
def test_without_a_dialect_sqlite_equals_predict(case):
    assert_agrees((None, in_sqlite), built(case), NEW)


@pytest.mark.parametrize("scale", ["identity", "sqrt", "log"])
def test_limits_together_in_each_dialect_and_in_standard_sql(database, scale):
    frame = numeric_table().assign(k=np.resize(["a", "b"], 200), x2=np.arange(200) * 7 % 190)
    model = quick_fit(frame, transform={"degrees": [2]}).models["ridge"]
    limits = replace(model.limits, bounds=(-1.0, 9.0), floor=2.0, time=(2, 150.0))
    for follows in (False, True):
        own = replace(limits, floor_follows_trend=follows)
        held = replace(model, limits=own, target_scale=scale, smearing=1.1)
        if database[0] != "mysql":  # It reads standard SQL's quoted names as strings.
            assert_agrees((None, database[1]), held, frame)
        assert_agrees(database, held, frame)


def test_an_interaction_keeps_its_faintest_terms():
    model = built("plain")
    faint = 10.0 ** -(np.arange(len(model.coef)) % 4 * 2)
    assert_agrees(("sqlite", in_sqlite), replace(model, coef=model.coef * faint), NEW)


def test_a_fitted_model_with_the_defaults(database):
    model = load_model(ROOT / "tests/model/format_2/interactions.json")
    assert model.effect_terms.curves and model.effect_terms.interactions
    assert_agrees(database, model, TYPED)


def test_native_types_and_lost_padding(database):
    frame = TRAINING[:60].assign(zone=20, tag=7, sold=pd.Timestamp("2022-03-04 05:06:07.5"))
    assert_agrees(database, built("plain"), frame)
    padded = numeric_table().assign(k=np.resize(["007", "08", "x"], 200))
    padded["y"] += padded.index % 3
    assert_agrees(database, quick_fit(padded).models["ridge"], padded[:9].assign(k=[7, 8, 9] * 3))


def test_a_missing_column_is_an_error(database):
    dialect, run = database
    for column in (AREA, TOWN, "sold", "garden", "zone"):
        with pytest.raises(QueryError, match=r"(?i)column"):
            run(TYPED[:2].drop(columns=column), to_sql(built("plain"), dialect))


def attacked():
    frame = numeric_table(280, len(ATTACKS) - 1)
    frame.columns = [*ATTACKS[1:], "y"]
    frame[ATTACKS[0]] = np.resize([*ATTACKS, "École", "ecole", "東京"], 280)
    frame["y"] += frame.index % 10
    return frame, quick_fit(frame, data={"categorical": ATTACKS[:1]}).models["ridge"]


def test_hostile_names_and_levels_stay_text(database):
    frame, model = attacked()
    frame.loc[:2, ATTACKS[0]] = ["ÉCOLE", "école", "ECOLE"]
    assert_agrees(database, model, frame[:20])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_expression_over_the_users_columns(dialect):
    for model in (attacked()[1], built("cubic" if dialect in DIALECTS[:4] else "log")):
        (query,) = sqlglot.parse(f"SELECT {to_sql(model, dialect)} FROM t", dialect)
        assert len(query.expressions) == 1
        names = {own.name for own in query.find_all(sqlglot.exp.Column) if own.this.quoted}
        assert names == {model.reading.spellings.get(own, own) for own in model.encoding.columns}


def test_the_tables_own_header_and_markers(database):
    name = "floor  area" if database[0] == "mysql" else "floor  area "  # MySQL's cannot end so.
    frame = numeric_table().rename(columns={"x0": name}).assign(k=np.resize(["a", "b", "?"], 200))
    frame.loc[::9, "x1"] = -1.5
    frame["y"] += 3 * (frame.k == "?")
    model = quick_fit(frame, data={"missing": [-1.5, "?"]}).models["ridge"]
    assert "floor area" in model.encoding.inputs
    assert_agrees(database, model, frame[:20])
    assert_agrees((None, in_sqlite), model, frame[:20])


@pytest.mark.parametrize("form", ["serial", "seconds", "yyyymm", "yyyymmdd", "yyyymmddhhmmss"])
def test_dates_kept_as_numbers(database, form):
    frame, model = dates_as_numbers(form)
    assert_agrees(database, model, frame[:30])


def test_sqlite_takes_the_clock_as_written_and_gives_null_for_an_unreadable_date():
    model, frame = built("plain"), TRAINING[1:4]
    dates = ["2022-03-04 23:30:00+09:00", "2022-03-04T01:00:00-05:00", "2022-03-04 07:00:00Z"]
    assert_agrees(("sqlite", in_sqlite), model, frame.assign(sold=dates))
    assert in_sqlite(frame.assign(sold="31/01/2022"), to_sql(model)) == [None] * 3


def test_sqlite_with_columns_of_text_as_its_import_makes_them():
    frame = TYPED.astype(str).fillna("").replace({AREA: {"": "NA"}})
    assert_agrees(("sqlite", in_sqlite), built("log"), frame)


@pytest.mark.parametrize(("columns", "degree"), [(60, 2), (2, 10)])
def test_large_polynomials_fit_in_sqlite(tmp_path, capsys, columns, degree):
    frame = numeric_table(40, columns)
    model = quick_fit(frame, transform={"degrees": [degree]}, ridge={"alphas": [1]}).models["ridge"]
    save_model(model, tmp_path / "m.json")
    main(["export", "--to", "sql", "--dialect", "sqlite", "--model", str(tmp_path / "m.json")])
    assert in_sqlite(frame, capsys.readouterr().out) == pytest.approx(model.predict(frame))


@pytest.mark.parametrize("names", [("place", "cell"), ("first", "on0")])
def test_duckdbs_lambdas_do_not_hide_a_column(names):
    frame = numeric_table().rename(columns=dict(zip(("x0", "x1"), names, strict=True)))
    frame["y"] += 5 * frame[names[0]] * frame[names[1]]
    model = fit(frame, "y", effects={"interactions": [list(names)]}).models["ridge"]
    assert "lambda" in to_sql(model, "duckdb")
    assert_agrees(("duckdb", in_duckdb), model, frame[:20])
