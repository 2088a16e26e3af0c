"""Dates in the usual spellings: 2024-01-31, 31/01/2024, Jan 31, 2024, 2024年1月31日, with times."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ridgeway.numerics.arrays import Mask, Vector
from ridgeway.table.arrow import TIMESTAMP, to_mask, to_numpy

ORDERS = ("dmy", "mdy", "ymd")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
Instants = NDArray[np.datetime64]

_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(MONTHS, start=1) for length in (3, 4, 9)
}
_MAY_BE_DATE = r"\d\D+\d|\d{4}\D+[a-z]{3}|[a-z]{3}\D+\d{4}"
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<gap>[-/.年]|[.,]? )"
    r"(?P<second>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"(?:(?:[-/.月]|[.,]? )(?P<third>\d{1,4}))?[月日]?"
    r"(?:[t ,]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<side>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)


def parse_dates(folded: pa.Array) -> tuple[dict[str, Instants], Vector]:
    """Return each cell's date and clock time under each order of day, month and year, or NaT.

    Also returns each cell's offset from UTC, in seconds. A spelling that leaves no doubt gives the
    same date under every order. `folded` is trimmed, lower-case NFKC text.
    """
    # The full pattern is slow, and most text plainly has no date.
    if not pc.any(pc.match_substring_regex(folded, _MAY_BE_DATE)).as_py():
        no_dates = np.full(len(folded), "NaT", "datetime64[us]")
        return dict.fromkeys(ORDERS, no_dates), np.zeros(len(folded))
    try:
        return dict.fromkeys(ORDERS, to_numpy(folded.cast(TIMESTAMP))), np.zeros(len(folded))
    except pa.ArrowInvalid:
        spaced = pc.replace_substring_regex(folded, r"^(\d\d?)([a-z]{3})(\d+)", r"\1 \2 \3")
    matched = pc.extract_regex(_quarters_as_months(spaced), _PARTS)
    part = dict(zip((field.name for field in matched.type), matched.flatten(), strict=True))
    first, second, third = (_number(part[name]) for name in ("first", "second", "third"))
    first_month, second_month = _month(part["first"]), _month(part["second"])
    first_size, second_size, third_size = (
        to_numpy(pc.utf8_length(part[name]).fill_null(0)) for name in ("first", "second", "third")
    )
    dotted = to_mask(pc.equal(part["gap"], "."))
    last_year = np.select([third_size == 4, third_size == 2], [third, _century(third)], np.nan)
    # 1.2.10 is a version, and 2024.5 a number.
    last_year[dotted & (third_size == 2) & (first_size + second_size < 4)] = np.nan
    day_or_first = np.where((third_size == 0) & ~dotted, 1.0, third)
    spellings: list[tuple[Mask, tuple[Vector, Vector, Vector]]] = [
        ((first_size == 4) & (first > 0), (first, np.fmax(second, second_month), day_or_first)),
        (
            (first_month > 0) & (second_size == 4) & (third_size == 0),
            (second, first_month, np.ones(len(first))),
        ),
        ((second_size == 4) & (third_size == 0) & ~dotted, (second, first, np.ones(len(first)))),
        (first_month > 0, (last_year, first_month, second)),
        (second_month > 0, (last_year, second_month, first)),
    ]
    short_year = np.where((first_size == 2) & (third_size == 2) & ~dotted, _century(first), np.nan)
    in_doubt = {
        "dmy": (last_year, second, first),
        "mdy": (last_year, first, second),
        "ymd": (short_year, second, third),
    }
    clock, offsets = _seconds(part)
    conditions = [condition for condition, _ in spellings]
    instants = {}
    for order, otherwise in in_doubt.items():
        year, month, day = (
            np.select(conditions, [fields[index] for _, fields in spellings], otherwise[index])
            for index in range(3)
        )
        instants[order] = instants_of(year, month, day, clock)
    return instants, offsets


def _quarters_as_months(text: pa.Array) -> pa.Array:
    """Return the text with 1990q2 and q2 1990 as 1990-04."""
    if pc.any(pc.match_substring(text, "q")).as_py():
        for quarter in range(4):
            pattern = rf"^(\d{{4}})[-/ ]?q{quarter + 1}$|^q{quarter + 1}[-/ ](\d{{4}})$"
            text = pc.replace_substring_regex(text, pattern, rf"\1\2-{3 * quarter + 1:02}")
    return text


def _number(text: pa.Array) -> Vector:
    is_number = pc.match_substring_regex(text, r"^\d")
    return to_numpy(pc.if_else(is_number, text, None).cast(pa.float64()))


def _month(text: pa.Array) -> Vector:
    position = pc.index_in(text, pa.array(list(_MONTH_NUMBERS)))
    return to_numpy(pa.array(list(_MONTH_NUMBERS.values()), pa.float64()).take(position))


def _century(year: Vector) -> Vector:
    return year + np.where(year < 50, 2000, 1900)


def _seconds(part: dict[str, pa.Array]) -> tuple[Vector, Vector]:
    """Return the time of day, or NaN if there is no such time, and its offset from UTC."""
    hour, minute, second, hours, minutes = (
        np.nan_to_num(_number(part[name]))
        for name in ("hour", "minute", "seconds", "hours", "minutes")
    )
    possible = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(to_mask(pc.not_equal(part["half"], "")), hour % 12, hour)
    hour += 12 * to_mask(pc.equal(part["half"], "pm"))
    offset = np.where(to_mask(pc.equal(part["side"], "-")), -60, 60) * (60 * hours + minutes)
    return np.where(possible, 3600 * hour + 60 * minute + second, np.nan), offset


def instants_of(year: Vector, month: Vector, day: Vector, seconds: Vector) -> Instants:
    """Return the dates with these parts, or NaT where the calendar has no such day."""
    possible = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & ~np.isnan(seconds)

    def whole(values: Vector) -> NDArray[np.int64]:
        return np.where(possible, values, 0).round().astype(np.int64)

    months = whole(12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + whole(day - 1)
    instants: Instants = days.astype("datetime64[us]") + whole(seconds * 1e6)
    instants[~possible | (days.astype("datetime64[M]") != months)] = np.datetime64("NaT")
    return instants
