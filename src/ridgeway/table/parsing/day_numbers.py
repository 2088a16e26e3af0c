"""Dates kept as numbers: 20240131, 202401, 20240131093000, Unix seconds, or serial days."""

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.table.arrow import MICROSECONDS_A_DAY
from ridgeway.table.parsing.dates import Instants, instants_of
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
