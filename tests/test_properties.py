"""Valid tables give the right answer however they are written. HYPOTHESIS_PROFILE=long runs more.

The last tests spoil a table, params or a model file, and ask for a message rather than a traceback.
"""

import json
import math
import re
from contextlib import contextmanager
from dataclasses import fields
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from ridgeway.api import UserError, fit, load_model, save_model
from ridgeway.export.spreadsheet import to_workbook
from ridgeway.export.sql import to_sql
from ridgeway.runtime.records import to_json
from ridgeway.settings.parse import load_yaml, parse_settings
from ridgeway.settings.sections import Settings
from tests.support import QUICK, leaves, mixed_table, numeric_table, quick_fit, read
from tests.table.spellings import TOWNS, spellings, true_table

# Shares of the profile's examples, for tests that fit models or read whole files.
few = settings(max_examples=settings().max_examples // 8)
some = settings(max_examples=settings().max_examples // 2)
sizes = st.integers(15, 60)
seeds = st.integers(0, 10**6)
degrees = st.sampled_from([[1], [2], [1, 2]])
MIXED = mixed_table(60)
STORED = json.loads(to_json(quick_fit(MIXED, transform={"degrees": [2]}).models["ridge"]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@some
@given(seeds, sizes, spellings)
def test_a_text_file_gives_back_its_values(folder, seed, rows, spelling):
    truth = true_table(seed, rows)
    lines, skipped = spelling.lines(truth, spelling.cells(truth))
    frame, schema, _ = read(spelling.write(lines, folder))
    pd.testing.assert_frame_equal(frame, truth, rtol=1e-14)
    assert (schema.skipped, schema.roles.left_out) == (skipped, {})


@some
@given(
    seeds, sizes, spellings, st.sampled_from([pd.DataFrame, pa.table, pl.from_pandas]), st.data()
)
def test_partitions_of_any_size_give_back_the_values(seed, rows, spelling, convert, data):
    truth = true_table(seed, rows)
    # The row that settles the doubts may come in any partition.
    order = np.roll(np.arange(rows), data.draw(st.integers(0, rows)))
    truth = truth.iloc[order].reset_index(drop=True)
    text = pd.DataFrame(spelling.cells(truth), columns=truth.columns)
    size = data.draw(st.integers(8, 30))
    with patch("ridgeway.table.sources.frame.rows_per_partition", lambda _: size):
        for table in (truth, text):
            pd.testing.assert_frame_equal(read(convert(table))[0], truth, rtol=1e-14)


@some
@given(
    seeds, sizes, spellings, st.sampled_from(["amount", "share", "took", "date", "y"]), st.data()
)
def test_one_bad_cell_is_named_with_its_line(folder, seed, rows, spelling, name, data):
    truth = true_table(seed, rows)
    cells = spelling.cells(truth)
    spoilt = cells[data.draw(st.integers(1, rows - 1))]
    spoilt[truth.columns.get_loc(name)] = "about 5"
    spelling.total_at = "" if name == "y" else spelling.total_at
    lines, _ = spelling.lines(truth, cells)
    with pytest.raises(
        UserError, match=f"line {lines.index(spoilt) + 1}: '{name}' holds 'about 5'"
    ):
        read(spelling.write(lines, folder), features=list(truth)[:-1])


def exact_target(frame):
    town = frame.town.map({name: 3.0 * place for place, name in enumerate(TOWNS)})
    days = (frame.date - pd.Timestamp("2000")).dt.days
    return (
        town + frame.amount / 1e5 + 20 * frame.share + frame.took / 1e4 + 7 * frame.ok + days / 1e3
    )


@few
@given(seeds, spellings, spellings)
def test_an_exact_equation_is_found_and_applied_in_any_spelling(folder, seed, trained, asked):
    truth, new = (true_table(seed + n, 120).fillna({"amount": 1.5}) for n in (0, 1))
    cells = [
        [*row[:-1], trained.number(y, 9)]
        for row, y in zip(trained.cells(truth), exact_target(truth), strict=True)
    ]
    result = quick_fit(trained.write([list(truth), *cells], folder), outliers={"z": None})
    model, expected = result.models["linear"], pytest.approx(exact_target(new).to_numpy(), abs=1e-5)
    assert model.predict(asked.write([list(new), *asked.cells(new)], folder)) == expected
    assert model.predict(new) == expected


def outcome(table, frame, degrees):
    """Return the validation errors, and each family's predictions for the training rows."""
    sections = {
        "ridge": {"alphas": [0.1, 10]},
        "lasso": {"l1_ratios": [1, 0.5]},
        "outliers": {"z": 3},
    }
    result = quick_fit(table, transform={"degrees": degrees}, **sections)
    errors = [row["validation_rmse"] for row in result.metrics["ridge_sweep"]]
    errors.append(result.metrics["lasso"]["elastic_net"]["validation"]["rmse"])
    train = frame[result.roles == "train"]
    return np.concatenate([errors, *(model.predict(train) for model in result.models.values())])


@few
@given(seeds, degrees, st.integers(1, 60))
def test_batch_size_plays_no_part(seed, degrees, size):
    frame = mixed_table(130, seed)
    expected = outcome(frame, frame, degrees)
    with patch("ridgeway.table.sources.frame.rows_per_partition", lambda _: 3 * size):
        assert outcome(frame, frame, degrees) == pytest.approx(expected, rel=1e-7)


@few
@given(seeds, degrees, st.sets(st.integers(0, 130), max_size=4))
def test_partitioning_plays_no_part(tmp_path_factory, seed, degrees, cuts):
    frame, parts = mixed_table(130, seed), tmp_path_factory.mktemp("parts")
    for index, rows in enumerate(np.split(np.arange(130), sorted(cuts))):
        frame.iloc[rows].to_parquet(parts / f"{index}.parquet", index=False)
    assert outcome(parts, frame, degrees) == pytest.approx(outcome(frame, frame, degrees), rel=1e-7)


@few
@given(seeds, degrees, st.permutations(list(MIXED)), st.integers(-9, 9), st.floats(-1e4, 1e4))
def test_column_order_and_units_play_no_part(seed, degrees, order, power, offset):
    frame = mixed_table(130, seed)
    other = frame.assign(area=(frame.area + offset) * 10.0**power)[list(order)]
    assert outcome(other, other, degrees) == pytest.approx(outcome(frame, frame, degrees), rel=1e-7)


@few
@given(seeds, degrees, st.sampled_from(["identity", "log"]))
def test_a_saved_model_predicts_as_the_fitted_one(folder, seed, degrees, target):
    result = quick_fit(mixed_table(60, seed), transform={"degrees": degrees, "target": target})
    save_model(result.models["best"], folder / "model.json")
    assert np.array_equal(
        load_model(folder / "model.json").predict(MIXED), result.models["best"].predict(MIXED)
    )


@few
@given(seeds, st.integers(1, 4), st.integers(1, 3), st.floats(0.1, 10), st.floats(-5, 5))
def test_the_equation_in_original_units_predicts_as_the_model(seed, columns, degree, scale, shift):
    frame = (numeric_table(80, columns, seed) + shift) * scale
    result = quick_fit(frame, transform={"degrees": [degree], "clip": 0})
    train = frame[result.roles == "train"]
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(train.drop(columns="y"))
    for model in result.models.values():
        equation = model.original_units
        assert equation.intercept + terms @ equation.coef == pytest.approx(
            model.predict(train), abs=1e-7
        )


@contextmanager
def or_a_message():
    """Accept a UserError that has a finding, then a remedy on a line of its own."""
    try:
        yield
    except UserError as error:
        assert re.fullmatch(r"(?s).{10,}\n.{10,}", str(error))


def assert_answer_or_message(table, folder, **sections):
    with or_a_message():
        result = fit(table, "y", **sections)
        assert all(isinstance(v, str) or math.isfinite(v) for v in leaves(result.metrics).values())
        result.write_report(folder / "report.html")
        assert repr(result)
        for model in result.models.values():
            try:
                save_model(model, folder / "model.json")
                loaded = load_model(folder / "model.json")
            except UserError as error:
                pytest.fail(f"a fitted model does not open: {error}")
        assert np.isfinite(loaded.predict(table)).all()


ODD = [
    "",
    " ",
    "NA",
    "inf",
    "1e99",
    "-1e-300",
    "1,5",
    "1.234",
    "$5",
    "5%",
    "007",
    "x",
    '"',
    "Total",
]
ODD += ["true", "2024-01-31", "01/02/2024", "9999-12-31 23:59", "(3)", "1e999", "٣", "a;b", "\t"]
ordinary = st.sampled_from(
    [
        st.integers(-3, 3),
        st.floats(-1e3, 1e3),
        st.floats(),
        st.sampled_from("abc"),
        st.booleans(),
        st.dates(),
        st.sampled_from(ODD),
        st.sampled_from([0, 0, 0, 1e99, -1e99, 1e-99]),
    ]
)


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 30))

    def column(cells):
        values = draw(st.lists(cells, min_size=rows, max_size=rows))
        if rows and draw(st.integers(0, 5)) == 5:
            values[draw(st.integers(0, rows - 1))] = draw(
                st.sampled_from(ODD) | st.text(max_size=4)
            )
        return values

    columns = {name: column(draw(ordinary)) for name in "abw"[: draw(st.integers(1, 3))]}
    return pd.DataFrame(columns | {"y": column(draw(st.just(st.floats(0.1, 50)) | ordinary))})


variations = st.fixed_dictionaries(
    {},
    optional={
        "data": st.sampled_from(
            [{"weight": "w"}, {"categorical": ["a"]}, {"features": ["a"], "unpenalized": ["a"]}]
        ),
        "outliers": st.sampled_from([{"z": 1}, {"z": 2, "scope": "all"}]),
        "split": st.sampled_from(
            [
                {"folds": 2, "fold_seeds": [0]},
                {"folds": None, "method": "shuffle"},
                {"folds": 2, "method": "time", "column": "a"},
                {"folds": None, "column": "a"},
                {"folds": 2, "method": "column", "column": "a", "test_value": 1},
            ]
        ),
        "transform": st.sampled_from(
            [{"degrees": [3], "clip": None}, {"degrees": [1, 2], "target": "log"}]
        ),
        "lasso": st.just({"alphas": "auto"}),
    },
)


@some
@given(tables(), variations, st.sampled_from([None, ",", ";"]))
def test_any_table_gives_an_answer_or_a_message(folder, table, sections, separator):
    if separator:
        table.to_csv(folder / "table.csv", sep=separator, index=False, errors="replace")
    assert_answer_or_message(
        folder / "table.csv" if separator else table, folder, **QUICK | sections
    )


@given(
    st.binary(max_size=60) | st.text(',;\t"\n\r xy1.é', max_size=60).map(str.encode), st.booleans()
)
def test_any_bytes_give_an_answer_or_a_message(folder, content, has_start):
    start = b"x,y\n" + b"".join(b"%d,%d\n" % (n * n, n % 5) for n in range(12))
    (folder / "table.csv").write_bytes(start * has_start + content)
    assert_answer_or_message(folder / "table.csv", folder, **QUICK)


scalars = st.sampled_from(
    [None, True, 0, 1, 2, 3, -1, 0.5, 1e-300, 1e99, 10**30, math.inf, math.nan, ""]
)
words = st.sampled_from(
    [
        *MIXED,
        "auto",
        "time",
        "column",
        "shuffle",
        "all",
        "log",
        "one_se",
        ",",
        "tab",
        "utf-16",
        "hex",
    ]
)
values = st.recursive(
    scalars | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["min", "max", "count"]), inner)
    ),
    max_leaves=4,
)
KEYS = [(section.name, key.name) for section in fields(Settings) for key in fields(section.type)]


@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=2))
def test_any_params_give_an_answer_or_a_message(folder, changes):
    sections = {name: dict(section) for name, section in QUICK.items()}
    for (section, key), value in changes.items():
        sections.setdefault(section, {})[key] = value
    MIXED.to_csv(folder / "mixed.csv", index=False)
    loaded = load_yaml(yaml.safe_dump(sections).encode(), "params.yaml")
    assert_answer_or_message(folder / "mixed.csv", folder, **loaded)


@given(st.text("dat:[]{}-&*!?|>'\"\n #<x1", max_size=30))
def test_any_yaml_gives_settings_or_a_message(text):
    with or_a_message():
        loaded = load_yaml(f"data: {{path: t, target: y}}\nsplit: {text}".encode(), "params.yaml")
        assert parse_settings(loaded, "params.yaml").data.target


@given(st.data())
def test_any_model_file_predicts_or_gives_a_message(folder, data):
    parent = stored = json.loads(json.dumps(STORED))
    while True:
        key = data.draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
        if not (
            parent[key] and isinstance(parent[key], dict | list) and data.draw(st.integers(0, 4))
        ):
            break
        parent = parent[key]
    parent[key] = data.draw(values)
    (folder / "changed.json").write_text(json.dumps(stored))
    with or_a_message():
        model = load_model(folder / "changed.json")
        assert to_sql(model) and to_workbook(model, 1)
        assert np.isfinite(model.predict(MIXED)).all()
