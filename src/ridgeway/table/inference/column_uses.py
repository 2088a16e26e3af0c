"""Telling IDs, codes and useless columns from ordinary inputs, over the whole table."""

from typing import NamedTuple

import pyarrow.compute as pc

from ridgeway.runtime import limits
from ridgeway.table.arrow import to_numpy
from ridgeway.table.inference.name_hints import hint_of, is_time_name
from ridgeway.table.inference.profile import Profile
from ridgeway.table.schema import Column

COUNTER = "a row counter"
AN_ID = "an ID"
# With this many rows each, IDs are stores rather than patients: new rows will bring the same ones.
_ROWS_OF_A_LEVEL = 50
# Fewer IDs than this cannot be split into groups, so they serve best as levels.
_FEWEST_GROUPS = 30
_FEWEST_IDS = 10
_LOWEST_POSTCODE = 100


class Use(NamedTuple):
    """What a column is good for. The default is an ordinary input."""

    # Why `features: auto` leaves it out.
    reason: str = ""
    is_id: bool = False
    # What its numbers stand for, if they are levels rather than amounts.
    codes: str = ""


def needs_distinct_values(column: Column) -> bool:
    """Tell whether `use_of` will ask the profile for this column's distinct values."""
    return column.kind == "text" or (column.kind == "number" and hint_of(column.name) != "")


def use_of(column: Column, profile: Profile, place: int) -> Use:
    """Judge the column at `place` by its name and its values. The target plays no part."""
    if column.fault:
        return Use(f"mixed: {column.fault.finding}" if column.fault.is_widespread else "")
    if not profile.present[place]:
        return Use("empty")
    if profile.is_constant(place):
        return Use("constant")
    if place in profile.distinct and (use := _use_by_repeats(column, profile, place)):
        return use
    counts_rows = profile.counts_up[place] and profile.low[place] in (0, 1) and profile.rows > 2
    is_counter = counts_rows and column.kind == "number" and not is_time_name(column.name)
    return Use(COUNTER if is_counter else "")


def _use_by_repeats(column: Column, profile: Profile, place: int) -> Use | None:
    hint, values, rows = hint_of(column.name), profile.distinct[place], profile.present[place]
    is_text, is_countless = column.kind == "text", len(values) > limits.DISTINCT_LEVELS
    repeats = 1 if is_countless else rows / len(values)
    if not is_text and (column.unit or (to_numpy(values) % 1).any()):
        return None
    if hint == "postcode" and (is_text or profile.high[place] >= _LOWEST_POSTCODE):
        return Use("too many postcodes" * is_countless, codes="postcodes")
    if is_text and repeats < 2 and rows >= 5 and len(values) > 3:
        is_prose = pc.mean(pc.count_substring(values, " ")).as_py() >= 2 and hint != "id"
        return Use("free text") if is_prose else Use("an ID or a name: most values differ", True)
    if hint == "id":
        if repeats >= _ROWS_OF_A_LEVEL:
            return Use(codes="IDs that recur")
        if len(values) < _FEWEST_GROUPS and repeats >= 5:
            return Use(is_id=len(values) >= _FEWEST_IDS, codes="IDs that recur")
        return Use(AN_ID, True)
    return Use(AN_ID, True) if hint == "row name" and repeats == 1 and rows > 1 else None
