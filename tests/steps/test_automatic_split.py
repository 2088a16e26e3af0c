import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ridgeway.api import fit
from ridgeway.steps.helpers.row_records import RowRole
from ridgeway.steps.helpers.rows import row_keys
from ridgeway.steps.helpers.rows.groups import groups_of
from ridgeway.table.partitions import InMemory, Table
from tests.support import numeric_table, run_to_split, split_of

START = pd.Timestamp("2023-01-01")


def patients(count=60, visits=8):
    """Each patient's measurements repeat, and the target is noise that belongs to the patient."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(count, 7)), columns=[*"abcdef", "y"])
    frame = frame.assign(patient_id=101 + frame.index).loc[frame.index.repeat(visits)]
    return frame.assign(y=frame.y + random.normal(0, 0.05, len(frame))).reset_index(drop=True)


def dated(frame, days):
    return frame.assign(day=START + pd.to_timedelta(np.asarray(days), "D"))


def chosen(frame, **sections):
    counts = split_of(frame, **sections).row_counts
    return counts.method, counts.column


def kinds_of(counts):
    return {finding.kind: finding.text for finding in counts.findings}


def test_noise_by_patient_scores_as_noise():
    def r2(**split):
        result = fit(patients(), "y", split=split, transform={"degrees": [3]})
        return result.metrics["best"]["test"]["r2"]

    assert r2(method="stable") > 0.9
    assert r2() < 0.1


@pytest.mark.parametrize("name", [lambda n: n, lambda n: f"P-{n}"])
def test_a_repeating_id_stays_together_wherever_its_rows_are(name):
    frame = patients().sample(frac=1, random_state=0)
    split = split_of(frame.assign(patient_id=frame.patient_id.map(name)))
    placed = frame.assign(role=split.roles, fold=split.folds[0]).groupby("patient_id")
    assert (placed[["role", "fold"]].nunique() == 1).all(axis=None)
    counts = split.row_counts
    assert (counts.method, counts.column, counts.groups) == ("stable", "patient_id", 60)
    assert "a new 'patient_id'" in counts.question and "repeated_id" not in kinds_of(counts)


def test_patients_seen_over_a_few_weeks_are_still_groups():
    frame = patients()
    frame = dated(frame, frame.index // 8 * 10 + frame.index % 8 * 4).sort_values("day")
    assert chosen(frame) == ("stable", "patient_id")


@pytest.mark.parametrize("order", ["day", "patient_id", "y"])
def test_ids_followed_throughout_are_split_by_time_and_said_to_be_known(order):
    frame = patients()
    frame = dated(frame, frame.index % 8 * 30).sort_values(order, kind="stable")
    counts = split_of(frame).row_counts
    assert (counts.method, counts.time_column, counts.groups) == ("time", "day", None)
    assert "known IDs" in kinds_of(counts)["repeated_id"]


@pytest.mark.parametrize("spell", [int, "S{}".format])
def test_a_forecast_for_known_stores_has_each_ones_own_level(spell):
    rows, random = np.arange(960), np.random.default_rng(0)
    stores = [spell(1000 + row // 24) for row in rows]
    sales = random.normal(100, 30, 40)[rows // 24] + random.normal(size=960)
    frame = dated(pd.DataFrame({"store_id": stores, "y": sales}), rows % 24 * 7)
    result = fit(frame.sample(frac=1, random_state=0), "y")
    assert "on later rows" in repr(result) and "recur throughout the period" in repr(result)
    assert result.metrics["best"]["test"]["rmse"] < 1.3
    assert split_of(frame, data={"features": ["day"]}).row_counts.features == ("day",)


@pytest.mark.parametrize(
    ("first_fit", "sizes"),
    [(0.5, [210] + [42] * 5), (0.75, [315] + [21] * 5), (None, [70] * 6), (0.999, [415] + [1] * 5)],
)
def test_the_first_forward_fit_gets_its_share_and_leaves_no_fold_empty(first_fit, sizes):
    frame = dated(pd.DataFrame({"y": np.sin(np.arange(600))}), np.arange(600))
    split = split_of(frame, split={"first_fit": first_fit})
    assert split.folds[0, :420].tolist() == np.repeat(range(6), sizes).tolist()


def test_a_yearly_wave_is_judged_by_fits_that_have_seen_a_year():
    weeks = np.arange(180)
    truth = 200 + weeks / 2 + 30 * np.sin(2 * np.pi * weeks / 52.18 + 1)
    frame = dated(pd.DataFrame({"y": np.random.default_rng(0).normal(truth, 5)}), weeks * 7)
    result = fit(frame[:160], "y")
    assert result.metrics["best"]["validation"]["rmse"] < 10
    assert np.mean((result.models["final"].predict(frame[160:]) - truth[160:]) ** 2) < 7**2


def test_copies_of_a_row_stay_together_so_noise_is_not_learned():
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 4)), columns=[*"abcy"])
    once = once.assign(kind=["p", "q", None] * 50, a=once.a.where(once.a < 1))
    result = fit(pd.concat([once] * 4, ignore_index=True), "y")
    roles = result.roles.reshape(4, 150)
    assert (roles == roles[0]).all() and (roles[0] == "test").sum() == 45
    assert result.metrics["best"]["test"]["r2"] < 0.05
    assert "has no copy of" in repr(result)
    assert "duplicate_rows" not in {own.kind for own in result.findings}


@pytest.mark.parametrize("noise", [0, 1])
def test_rows_that_are_alike_by_design_are_not_copies(noise):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 8, (600, 2)), columns=["a", "b"])
    frame["y"] = 10 * frame.a + frame.b + noise * random.integers(0, 3, 600)
    assert chosen(frame) == ("stable", None)


def test_a_named_method_is_kept_and_told_of_a_repeating_id():
    counts = split_of(patients(), split={"method": "shuffle"}).row_counts
    assert counts.method == "shuffle"
    assert "100% of the test rows' 'patient_id'" in kinds_of(counts)["repeated_id"]


def test_the_coarser_of_nested_ids_is_kept_whole():
    frame = patients(120, 4)
    assert chosen(frame.assign(family_id=frame.patient_id // 3)) == ("stable", "family_id")


ROWS = np.arange(240)
ORDERS = {
    "up": (ROWS, "time"),
    "down": (-ROWS, "time"),
    "several rows a day": (ROWS // 12, "time"),
    "most rows on the first days": (np.where(ROWS < 200, ROWS // 50, ROWS // 4), "time"),
    "a few entered late": (np.where(ROWS % 50 == 49, ROWS - 30, ROWS), "time"),
    "one series after another": (ROWS % 5, "time"),
    "series too short to follow": (ROWS % 4 * 20 + ROWS // 4 % 11, "stable"),
    "no order": (np.random.default_rng(0).permutation(240), "stable"),
    "too few dates": (ROWS // 80, "stable"),
    "often blank": (np.where(ROWS % 3, ROWS, np.nan), "stable"),
}


@pytest.mark.parametrize("case", ORDERS)
def test_rows_in_order_of_a_date_are_tested_on_the_latest(case):
    days, method = ORDERS[case]
    split = split_of(dated(numeric_table(240), days))
    assert split.row_counts.method == method
    if method == "time":
        assert days[split.roles == RowRole.TEST].min() > days[split.roles == RowRole.TRAIN].max()
        assert "later rows" in split.row_counts.question


def test_interleaved_series_are_each_in_order():
    days = ROWS // 2 + 500 * (ROWS % 2)
    frame = dated(numeric_table(240), days)
    assert chosen(frame) == ("stable", None)
    assert chosen(frame.assign(shop=np.where(ROWS % 2, "east", "west"))) == ("time", "day")


def test_times_with_offsets_are_ordered_by_their_instant(tmp_path):
    instants = pd.date_range("2024-01-01", periods=100, freq="h", tz="UTC")
    zones = ["Asia/Tokyo", "America/Lima"]
    written = [own.tz_convert(zones[n % 2]).isoformat() for n, own in enumerate(instants)]
    numeric_table(100).assign(at=written).to_csv(tmp_path / "t.csv", index=False)
    assert np.flatnonzero(split_of(tmp_path / "t.csv").roles == RowRole.TEST).min() == 70


@pytest.mark.parametrize("key", [lambda n: 7 * n + 1000, lambda n: f"{n % 31}-{n // 31}x"])
def test_with_a_unique_id_sorting_and_inserting_move_next_to_no_row(key):
    frame = numeric_table(301).assign(order_id=[key(n) for n in range(301)])

    def roles(rows):
        split = split_of(rows.assign(id=np.arange(len(rows))))
        assert (split.row_counts.column, split.row_counts.groups) == ("order_id", None)
        return pd.Series(split.roles, rows.index)

    before, after = roles(frame.drop(index=3)), roles(frame.sample(frac=1, random_state=0))
    assert (before != after[before.index]).sum() <= 1


def test_one_duplicate_key_does_not_outrank_time():
    frame = dated(numeric_table(240), ROWS).assign(order_id=np.maximum(ROWS, 1) * 3)
    assert chosen(frame) == ("time", "day")


def test_a_named_column_is_used_as_it_is():
    frame = dated(numeric_table(240), ROWS).assign(g=ROWS % 40)
    assert chosen(frame, split={"column": "g"}) == ("stable", "g")


def test_a_text_marker_is_read_as_typed():
    frame = numeric_table(90).assign(version=["1.1", "1.10", "beta"] * 30)
    split = split_of(frame, split={"method": "column", "column": "version", "test_value": "1.10"})
    assert np.flatnonzero(split.roles == RowRole.TEST).tolist() == list(range(1, 90, 3))


def test_groups_are_counted_over_all_partitions():
    table = run_to_split(numeric_table(20)).table
    ids = np.tile(np.arange(100_000.0), 2)
    batches = [pd.DataFrame({"id": part}) for part in np.array_split(ids, 7)]
    parts = [InMemory(pa.RecordBatch.from_pandas(batch)) for batch in batches]
    groups = groups_of(Table(table.schema, parts), "id")
    assert groups.count == pytest.approx(100_000, rel=0.02) and set(groups.rows) == {2}


@pytest.mark.parametrize("split", [{}, {"column": "g"}, {"method": "time", "column": "g"}])
def test_a_long_table_is_cut_by_a_sample_of_its_keys(monkeypatch, split):
    frame = numeric_table(20_000, 1).assign(g=np.arange(20_000) % 4_000)
    exact = split_of(frame, split=split)
    monkeypatch.setattr(row_keys, "MOST_HELD", 5_000)
    sampled = split_of(frame, split=split)
    assert np.mean(sampled.roles != exact.roles) < 0.02
    assert np.mean(sampled.folds != exact.folds) < 0.06
    assert sampled.roles.nbytes + sampled.folds.nbytes + sampled.blocks.nbytes == 3 * 20_000
    if split:
        assert frame.assign(role=sampled.roles).groupby("g").role.nunique().max() == 1
