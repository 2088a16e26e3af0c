import numpy as np
import pandas as pd
import pytest

from ridgeway.runtime.errors import UserError
from ridgeway.steps.helpers.row_records import RowRole
from ridgeway.steps.helpers.rows import extremes
from ridgeway.steps.helpers.rows.extremes import tails_of
from ridgeway.steps.split import split_for_final_fit
from tests.support import run_to_split, split_of

ROWS = 300
BASE = pd.DataFrame({"x": np.random.default_rng(0).uniform(10, 30, ROWS).round(1)})
BASE["y"] = 3 * BASE.x + np.random.default_rng(1).normal(size=ROWS)
ROLES = split_of(BASE).roles
TRAINING, TEST = np.flatnonzero(ROLES == RowRole.TRAIN), np.flatnonzero(ROLES == RowRole.TEST)


def edited(name, rows, values, frame=BASE):
    frame = frame.copy()
    frame.loc[rows, name] = values
    return frame


def texts(split):
    return {finding.kind: finding.text for finding in split.row_counts.findings}


def outlier_rows(split):
    return np.flatnonzero(split.roles == RowRole.OUTLIER).tolist()


@pytest.mark.parametrize(
    ("ordinary", "odd", "codes"),
    [
        (BASE.x, [-999] * 6, (-999,)),
        (BASE.x, [-99, -99, -999, -999, 9999, 9999], (-999, -99, 9999)),
        (BASE.index % 10 + 1, [77, 77, 88, 88, 99, 99], (77, 88, 99)),
        (BASE.x, [-777, -777, -888, -888, 9998, 9998], (-888, -777, 9998)),
        (BASE.x * 2, [77, 77, 98, 98], ()),
        (BASE.x, [999.9] * 2, (999.9,)),
        (BASE.x, [-200] * 150, (-200,)),
        (BASE.x, [-999, -999, 50_000], (-999,)),
        (BASE.x + 100, [-1] * 3, (-1,)),
        (BASE.x, [-1] * 3, ()),
        (BASE.x, [-200, -200, -300, -300], ()),
        (BASE.x + 100, [0] * 20, ()),
        (BASE.x * 3, [99] * 5, ()),
        (BASE.index % 8 + 1, [24] * 60, ()),
        (np.ones(ROWS), [-1] * 100, ()),
        (BASE.index % 2, [-1] * 70, ()),
        (BASE.index % 3 * 10 + 9, [99] * 30, ()),
    ],
)
def test_a_code_repeats_and_lies_far_from_the_other_values(ordinary, odd, codes):
    frame = edited("x", TRAINING[: len(odd)], odd, BASE.assign(x=np.array(ordinary, dtype=float)))
    assert split_of(frame).row_counts.outlier_rule.codes.get("x", ()) == codes


@pytest.mark.parametrize("z", ["auto", 3, None])
def test_a_code_is_named_and_costs_no_row(z):
    split = split_of(edited("x", [*TRAINING[:4], TEST[0]], -999), outliers={"z": z})
    assert outlier_rows(split) == [] and set(texts(split)) == {"missing_code"}
    assert "-999 in 'x' (4 training rows)" in texts(split)["missing_code"]


def test_test_rows_teach_no_code_and_hide_none():
    assert split_of(edited("x", TEST[:9], -999)).row_counts.outlier_rule.codes == {}
    frame = edited("x", TRAINING[:3], -999, edited("x", TEST, np.linspace(-990, 0, len(TEST))))
    assert split_of(frame).row_counts.outlier_rule.codes == {"x": (-999,)}


def test_a_code_in_the_target_is_refused_with_two_remedies_that_work():
    frame = edited("y", TRAINING[:5], -999)
    with pytest.raises(UserError, match=r"(?s)-999 in 5 rows.*data\.missing.*data\.numeric"):
        split_of(frame)
    assert split_of(frame, data={"missing": [-999]}).row_counts.rows["missing_target"] == 5
    assert split_of(frame, data={"numeric": ["y"]}).row_counts.rows["train"] == len(TRAINING)


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("value", [41_250, -41_250])
def test_a_typo_is_named_and_dropped_unless_its_row_is_a_test_row(name, value):
    split = split_of(edited(name, [TRAINING[7], TEST[7]], value))
    assert outlier_rows(split) == [TRAINING[7]] and split.roles[TEST[7]] == RowRole.TEST
    assert f"row {TRAINING[7] + 1} ('{name}' is {value})" in texts(split)["wild_cell"]
    assert f"row {TEST[7] + 1} ('{name}' is {value})" in texts(split)["wild_test_cell"]


@pytest.mark.parametrize("sections", [{"outliers": {"z": None}}, {"data": {"numeric": ["x"]}}])
def test_a_wild_cell_can_be_kept(sections):
    split = split_of(edited("x", TRAINING[:1], 41_250), **sections)
    assert outlier_rows(split) == [] and texts(split) == {}


def test_a_short_table_may_have_three_typos():
    split = split_of(edited("y", TRAINING[:3], np.array([41_250.0, 52_000.0, 67_300.0])))
    assert outlier_rows(split) == list(TRAINING[:3])


def test_far_values_that_are_many_or_a_rare_flag_are_not_wild():
    assert outlier_rows(split_of(edited("x", TRAINING[:5], np.arange(5) + 4_000.0))) == []
    assert outlier_rows(split_of(edited("z", TRAINING[:1], 1.0, BASE.assign(z=0.0)))) == []


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, size: random.pareto(1, size),
        lambda random, size: random.lognormal(0, 2.5, size),
        lambda random, size: random.standard_cauchy(size),
        lambda random, size: random.lognormal(0, 2, size) * (random.random(size) < 0.05),
    ],
)
def test_a_heavy_tail_loses_no_row(draw):
    columns = draw(np.random.default_rng(0), (300, 500))
    limits = np.array([extremes.wild_limits(extremes.tails_of(own, 42), 1) for own in columns])
    assert ((columns < limits[:, :1]) | (columns > limits[:, 1:])).any(axis=1).mean() <= 0.01


def test_tails_do_not_depend_on_the_partitions():
    cells = np.random.default_rng(0).integers(0, 400, 1_000).astype(float)
    parts = [extremes.tails_of(own, 20) for own in (cells[:300], cells[300:])]
    tails = extremes.joined(*parts, 20)
    expected = pd.Series(cells).value_counts().sort_index().iloc[[*range(20), *range(-20, 0)]]
    assert dict(zip(tails.values, tails.counts, strict=True)) == expected.to_dict()


def test_the_final_fit_trains_on_all_usable_rows_under_a_rule_from_them_all():
    frame = edited("y", [TRAINING[0], TEST[0], TEST[1]], [50_000, 60_000, np.nan])
    run = run_to_split(edited("x", TEST[2:6], -999, frame))
    final = split_for_final_fit(run.table, run.split, run.settings.outliers)
    assert outlier_rows(final) == sorted([TRAINING[0], TEST[0]])
    assert final.row_counts.rows["train"] == ROWS - 3 == (final.roles == RowRole.TRAIN).sum()
    assert final.row_counts.outlier_rule.codes == {"x": (-999,)}
    assert run.row_counts.outlier_rule.codes == {} and run.split.roles[TEST[0]] == RowRole.TEST


@pytest.mark.parametrize("digits", [0, 2, 9])
def test_the_tails_of_a_long_column_are_its_outer_distinct_values(digits):
    cells = np.random.default_rng(0).standard_t(3, 20_000).round(digits)
    cells[::7], cells[1::50] = np.nan, -999
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    outer = np.arange(len(values)) if len(values) <= 120 else np.r_[:60, -60:0]
    tails = tails_of(cells, 60)
    assert np.array_equal(tails.values, values[outer]) and np.array_equal(
        tails.counts, counts[outer]
    )
    assert tails.cells == counts.sum()


def test_a_glance_never_clears_a_column_that_has_something_odd():
    random, cleared, odd = np.random.default_rng(0), 0, 0
    for _ in range(400):
        cells = random.standard_t(random.uniform(2, 30), 600).round(random.integers(0, 4)) + 9
        for value in random.choice([-999, -1, 99, 9999, 3e3, -4e6, np.nan], random.integers(0, 3)):
            cells[random.choice(600, random.choice([1, 2, 3, 200]))] = value
        tails, ends = tails_of(cells, 100), np.array([[np.nanmin(cells), np.nanmax(cells)]])
        is_odd = extremes.missing_codes(tails, 3).any()
        is_odd |= extremes.is_outside(cells, *extremes.wild_limits(tails, 3)).any()
        is_suspect = extremes.may_have_a_gulf(cells[None, :150], ends, 3)[0]
        assert is_suspect or not is_odd
        cleared, odd = cleared + (not is_suspect), odd + is_odd
    assert cleared > 40 and odd > 40
