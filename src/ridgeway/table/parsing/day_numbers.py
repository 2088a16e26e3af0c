"""Dates kept as numbers: 20240131, 202401, 20240131093000, Unix seconds, or serial days."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Vector
from ridgeway.table.arrow import MICROSECONDS_A_DAY, to_mask, to_numpy
from ridgeway.table.parsing.cells import Cells, first_cell
from ridgeway.table.parsing.dates import ORDERS, Instants, instants_of
from ridgeway.table.parsing.text_cells import TEXT
from ridgeway.table.parsing.type_counts import Cell, TypeCounts
from ridgeway.table.schema import DateForm

# A spreadsheet counts days from the end of 1899. These are 1927 and 2064.
FIRST_SERIAL, LAST_SERIAL, SERIAL_OF_1970 = 10_000, 60_000, 25_569
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
# 2001 to 2039.
_FIRST_SECOND, _LAST_SECOND = 1e9, 2.2e9


def dates_of_numbers(values: Vector, with_serials: bool) -> Instants:
    """Return the date that each number spells, or NaT. The forms' ranges do not overlap."""
    values = np.where(np.abs(values) < 1e14, values, np.nan)
    digits = np.select([values < 1e6, values < 1e8], [values * 1e8 + 1e6, values * 1e6], values)
    year = digits // 1e10
    month, day, hour, minute, second = (digits // 10.0**power % 100 for power in (8, 6, 4, 2, 0))
    is_spelt = (year >= _FIRST_YEAR) & (year <= _LAST_YEAR) & (values % 1 == 0)
    is_spelt &= (hour < 24) & (minute < 60) & (second < 60)
    dates = instants_of(
        year, month, day, np.where(is_spelt, 3600 * hour + 60 * minute + second, np.nan)
    )

    is_unix = (values >= _FIRST_SECOND) & (values < _LAST_SECOND)
    dates[is_unix] = (values[is_unix] * 1e6).astype(np.int64).view("datetime64[us]")
    is_serial = (values >= FIRST_SERIAL) & (values < LAST_SERIAL) & with_serials
    # A fraction of a day is rounded to the second, or 09:00 would come out as 08:59:59.99.
    ticks = np.round((values[is_serial] - SERIAL_OF_1970) * MICROSECONDS_A_DAY, -6)
    dates[is_serial] = ticks.astype(np.int64).view("datetime64[us]")
    return dates


def form_of(number: float) -> DateForm:
    """Return how a number that is a date spells it."""
    if number < LAST_SERIAL:
        return "serial"
    if _FIRST_SECOND <= number < _LAST_SECOND:
        return "seconds"
    return "yyyymm" if number < 1e6 else "yyyymmdd" if number < 1e8 else "yyyymmddhhmmss"


def with_day_numbers(cells: Cells, kind: pa.DataType, with_serials: bool) -> Cells:
    """Return a reader that also takes numbers for dates. `kind` is the cells' type in the file."""
    return cells if pa.types.is_temporal(kind) else _DayNumbers(cells, with_serials)


class _DayNumbers:
    """Cells in which a number may stand for a date, perhaps among dates that are written out."""

    def __init__(self, cells: Cells, with_serials: bool) -> None:
        self._cells, self.offsets, self.multipliers = cells, cells.offsets, cells.multipliers
        self._numbers = to_numpy(cells.read("."))
        self._is_number = ~np.isnan(self._numbers)
        self._dates = dates_of_numbers(self._numbers, with_serials)

    def type_counts(self) -> TypeCounts:
        found, is_date = self._cells.type_counts(), ~np.isnat(self._dates)
        if is_date.any():
            row = int(np.argmax(is_date))
            found.day_number = f"{self._numbers[row]:.15g}", str(self._dates[row])[:10]
        has_text = not found.reads_all(".")
        if not has_text:  # A column of floats counts its NaNs as present.
            found.present = int(self._is_number.sum())
            found.readable = {
                style: min(own, found.present) for style, own in found.readable.items()
            }
        for order in ORDERS if self._is_number.any() else ():
            found.readable[order] = found.reads(order) + int(is_date.sum())
            found.first_unreadable.pop(order, None)
            is_odd = self._is_number & ~is_date
            if is_odd.any():
                row = int(np.argmax(is_odd))
                found.first_unreadable[order] = Cell(row, f"{self._numbers[row]:.15g}")
            elif has_text and not found.reads_all(order):
                text = self._cells.read(TEXT)
                is_odd = to_mask(pc.and_(text.is_valid(), self.read(order).is_null()))
                if is_odd.any():
                    found.first_unreadable[order] = first_cell(is_odd, text)
        return found

    def read(self, style: str) -> pa.Array:
        if style not in ORDERS or not self._is_number.any():
            return self._cells.read(style)
        dates = pa.array(self._dates, mask=np.isnat(self._dates))
        return dates if self._is_number.all() else pc.coalesce(dates, self._cells.read(style))
