import math

import numpy as np
import pandas as pd
import pytest

from ridgeway.runtime.errors import UserError
from ridgeway.steps.helpers.rows.placement import RowRole
from tests.support import numeric_table, split_of

FRAME = numeric_table(203)


def test_stable_test_rows_do_not_move_with_other_settings():
    plain = split_of(FRAME).roles == RowRole.TEST
    assert plain.sum() == math.ceil(203 * 0.3)
    other = split_of(FRAME, data={"features": ["x1"]}, outliers={"z": 1.5}, split={"folds": None})
    assert RowRole.OUTLIER in other.roles
    assert np.array_equal(other.roles == RowRole.TEST, plain)
    assert not np.array_equal(split_of(FRAME, split={"seed": 1}).roles == RowRole.TEST, plain)


def test_each_seed_deals_even_folds_of_its_own():
    split = split_of(FRAME, split={"fold_seeds": [0, 5]})
    first, second = split.folds[:, split.roles == RowRole.TRAIN]
    assert np.ptp(np.bincount(first)) <= 1 and first.max() == 4
    assert 0.1 < np.mean(first == second) < 0.35


@pytest.mark.parametrize("folds", [4, None])
@pytest.mark.parametrize("name", [lambda n: n // 7, lambda n: f"shop {n // 7}"])
def test_groups_stay_together_and_are_no_feature(folds, name):
    frame = FRAME.assign(g=[name(n) for n in range(203)])
    split = split_of(frame, data={"features": ["x0", "g"]}, split={"column": "G", "folds": folds})
    placed = frame.assign(role=split.roles, fold=split.folds[0], block=split.blocks).groupby("g")
    assert (placed[["role", "fold", "block"]].nunique() == 1).all(axis=None)
    assert split.row_counts.features == ("x0",) and "g" in split.row_counts.left_out_columns


def test_time_cuts_no_date_in_two_and_runs_forward():
    days = np.tile(pd.date_range("2024-01-01", periods=4)[::-1], 3)
    frame = numeric_table(12).assign(day=days)
    split = split_of(frame, split={"method": "time", "column": "day", "folds": 2})
    assert split.folds[0].tolist() == [-1, 2, 1, 0] * 3
    assert split.roles.tolist() == [RowRole.TEST, *[RowRole.TRAIN] * 3] * 3
    assert "day" in split.row_counts.features


@pytest.mark.parametrize(
    ("values", "marker"), [("TF", "F"), (["fit", "Test"], "test"), ([0, 1], 1)]
)
def test_a_column_marks_the_test_rows(values, marker):
    frame = FRAME.assign(part=[values[n % 4 == 0] for n in range(203)])
    settings = {"method": "column", "column": "part", "test_value": marker}
    split = split_of(frame, split=settings)
    assert np.flatnonzero(split.roles == RowRole.TEST).tolist() == list(range(0, 203, 4))
    assert "part" not in split.row_counts.features
    with pytest.raises(UserError, match=r"split\.test_value"):
        split_of(frame, split=settings | {"test_value": "other"})


def test_every_row_is_accounted_for():
    frame = FRAME.assign(w=1.0, t=np.arange(203.0))
    frame.loc[[1, 2], "y"], frame.loc[3, "w"], frame.loc[4, "w"], frame.loc[5, "t"] = (
        None,
        0,
        None,
        None,
    )
    row_counts = split_of(
        frame, data={"weight": "w"}, split={"method": "time", "column": "t"}
    ).row_counts
    rows = dict(row_counts.rows)
    assert rows.pop("read") == sum(rows.values()) == 203
    assert row_counts.examples == {
        "missing_target": ("row 2", "row 3"),
        "zero_weight": ("row 4",),
        "missing_weight": ("row 5",),
        "missing_time": ("row 6",),
    }


def outlier_rows(frame, **data):
    split = split_of(frame, data=data, outliers={"z": 3, "scope": "all"}, split={"folds": 2})
    return np.flatnonzero(split.roles == RowRole.OUTLIER).tolist()


def test_flags_have_no_outliers():
    flag = np.arange(100) < 9
    assert abs((1 - flag.mean()) / flag.std(ddof=1)) > 3
    assert outlier_rows(pd.DataFrame({"a": flag * 1, "b": flag, "y": np.arange(100) % 5})) == []


def test_only_columns_in_use_have_outliers():
    frame = pd.DataFrame({"x": [1] * 11 + [100], "unused": [100] + [1] * 11, "y": range(12)})
    assert outlier_rows(frame, features=["x"]) == [11]


def test_z_uses_the_sample_deviation():
    frame = pd.DataFrame({"x": [2, 3, 4] * 3 + [3, 14.0], "y": range(11)})
    assert (
        (14 - frame.x.mean()) / frame.x.std(ddof=1)
        < 3
        < (14 - frame.x.mean()) / frame.x.std(ddof=0)
    )
    assert outlier_rows(frame) == []


@pytest.mark.parametrize(
    ("frame", "sections", "message"),
    [
        (FRAME[:6], {}, r"split\.folds to 4 or fewer"),
        (FRAME.assign(g=FRAME.index % 3), {"split": {"column": "g"}}, "2 distinct 'g' values"),
        (FRAME.assign(w=-1.0), {"data": {"weight": "w"}}, "row 1: 'w' is -1"),
        (FRAME.assign(t="May"), {"split": {"method": "time", "column": "t"}}, "neither dates nor"),
        (FRAME, {"split": {"column": "x9"}}, "no column 'x9'"),
    ],
)
def test_impossible_splits_say_why(frame, sections, message):
    with pytest.raises(UserError, match=message):
        split_of(frame, **sections)
