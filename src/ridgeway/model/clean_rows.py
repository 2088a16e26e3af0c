"""A short cut from a few clean rows in memory to encoded rows.

The reader costs about a millisecond for each column of text, however few the rows. That is most of
the time of a prediction for one row. Cells that are numbers, plain dates or known levels need no
reading; anything else is left to the reader, so the result is always the same.
"""

import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, UNSEEN, Category, Encoding, Rows
from ridgeway.runtime import limits
from ridgeway.table.arrow import MICROSECONDS_A_DAY
from ridgeway.table.parsing.type_counts import EXACT_WHOLE
from ridgeway.table.schema import FALSE, TRUE, Habits
from ridgeway.table.sources.frame import is_pandas

_MOST_ROWS = 100
_NUMBERS = {float, int, bool}
_TRUTH = dict.fromkeys(TRUE, 1) | dict.fromkeys(FALSE, 0)
_EPOCH, _TICK = datetime.datetime(1970, 1, 1), datetime.timedelta(microseconds=1)


class _NeedsReading(Exception):
    pass


def clean_rows(encoding: Encoding, habits: Habits, table: Any) -> Rows | None:
    """Return the rows of a small frame or array, or None if they need the reader."""
    if encoding.units or habits.missing:
        return None
    try:
        cells = _cells_by_name(habits, table)
        for name in set(encoding.booleans).intersection(encoding.inputs):
            if all(type(cell) is str for cell in cells[name]):
                cells[name] = [_TRUTH[cell.lower()] for cell in cells[name]]
        dates = {name: list(map(_date, cells[name])) for name in encoding.dates}
        inputs = [
            list(map(_days, dates[own])) if own in dates else cells[own] for own in encoding.inputs
        ]
        if not all(type(cell) in _NUMBERS for column in inputs for cell in column):
            return None
        codes = [
            _calendar_codes(kind, dates[kind.column])
            if kind.part
            else _codes(kind, cells[kind.column])
            for kind in encoding.categories
        ]
        numbers = np.array(inputs, np.float64).reshape(-1, len(table))
    except (_NeedsReading, KeyError, OverflowError):
        return None
    if (np.abs(numbers) > limits.MAGNITUDE).any():
        return None
    coded_gaps = {
        place: np.isin(numbers[place], encoding.missing_codes[name])
        for place, name in enumerate(encoding.inputs)
        if name in encoding.missing_codes
    }
    for place, is_code in coded_gaps.items():
        numbers[place, is_code] = np.nan
    return Rows(numbers, np.array(codes, np.int32).reshape(-1, len(table)), coded_gaps)


def _cells_by_name(habits: Habits, table: Any) -> dict[str, list[Any]]:
    is_array = type(table) is np.ndarray and table.ndim == 2 and table.dtype.kind in "fiuO"
    if not (is_array or is_pandas(table)) or not 0 < len(table) <= _MOST_ROWS:
        raise _NeedsReading
    names = habits.order if is_array else table.columns.tolist()
    values = table if is_array else table.to_numpy(object)
    if len(set(names)) != values.shape[1]:
        raise _NeedsReading
    return dict(zip(names, values.T.tolist(), strict=True))


def _date(cell: object) -> datetime.datetime:
    # NaT is a datetime too, but unequal to itself.
    if not isinstance(cell, datetime.datetime) or cell != cell or cell.tzinfo:
        raise _NeedsReading
    return datetime.datetime.combine(cell.date(), cell.time())


def _days(date: datetime.datetime) -> float:
    return float((date - _EPOCH) // _TICK) / MICROSECONDS_A_DAY


def _calendar_codes(kind: Category, dates: list[datetime.datetime]) -> list[int]:
    parts = ({"weekday": own.weekday(), "month": own.month - 1, "hour": own.hour} for own in dates)
    return [_codes_of(kind).get(CALENDAR[kind.part][own[kind.part]], UNSEEN) for own in parts]


def _codes(kind: Category, cells: list[Any]) -> list[int]:
    """Return the levels' codes. An unknown one raises KeyError, for the reader to look into."""
    known = _codes_of(kind)
    is_gap = [cell is None or (type(cell) is float and cell != cell) for cell in cells]
    if not all(
        gap or type(cell) in (str, *_NUMBERS) for cell, gap in zip(cells, is_gap, strict=True)
    ):
        raise _NeedsReading
    return [
        known.get(MISSING_LEVEL, UNSEEN)
        if gap
        else known[cell.rstrip(" ") if type(cell) is str else cell]
        for cell, gap in zip(cells, is_gap, strict=True)
    ]


@lru_cache(maxsize=1024)
def _codes_of(kind: Category) -> dict[str | float, int]:
    codes: dict[str | float, int] = {}
    for code, level in enumerate(kind.levels):
        if not (kind.has_numeric_levels and level):
            codes[level] = code
        elif abs(float(level)) < EXACT_WHOLE:
            codes[float(level)] = code
    return codes
