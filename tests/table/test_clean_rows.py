"""The short cut for a few rows in memory gives what the reader gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ridgeway.model.apply import map_rows
from ridgeway.model.clean_rows import clean_rows
from ridgeway.runtime.errors import UserError
from tests.support import mixed_table, quick_fit

FRAME = mixed_table(600)
FRAME["sold"] += pd.to_timedelta(np.arange(600) * 3_601_001, "ms")
FRAME.loc[::13, "area"] = -999
MODEL = quick_fit(FRAME, data={"categorical": ["zone"]}).models["best"]
MODEL = replace(MODEL, encoding=replace(MODEL.encoding, missing_codes={"area": (-999.0,)}))
FEW = FRAME[:40]


def test_clean_rows_are_encoded_as_the_reader_encodes_them():
    assert len(MODEL.encoding.categories) == 5
    (read,) = map_rows(MODEL.encoding, MODEL.reading, FRAME, lambda rows: rows.take(np.arange(40)))
    in_words = FEW.assign(garden=FEW.garden.map({True: "Yes", False: "N"}))
    for table in (FEW, in_words, FEW[FEW.columns[::-1]], FEW.drop(columns="y").to_numpy()):
        rows = clean_rows(MODEL.encoding, MODEL.reading, table)
        np.testing.assert_array_equal(rows.numbers, read.numbers)
        np.testing.assert_array_equal(rows.codes, read.codes)


@pytest.mark.parametrize(
    "change",
    [
        {"town": " bay"},
        {"town": "Elsewhere"},
        {"zone": "020"},
        {"area": "1,200"},
        {"age": pd.NA},
        {"sold": pd.NaT},
        {"sold": 45000},
        {"sold": pd.Timestamp("2022-01-01 09:00", tz="Asia/Tokyo")},
    ],
)
def test_other_cells_are_left_to_the_reader(change):
    expected = MODEL.predict(FRAME.assign(**change))[:40]
    assert MODEL.predict(FEW.assign(**change)) == pytest.approx(expected, rel=1e-12)


def test_a_fault_is_still_a_message():
    for table in (FEW.assign(area=np.inf), FEW.drop(columns="age"), FEW[:0]):
        with pytest.raises(UserError):
            MODEL.predict(table)
