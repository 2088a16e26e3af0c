"""Deciding each column's type from the type counts of all its cells."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Literal, TypeAlias, cast

from ridgeway.runtime.errors import quoted
from ridgeway.settings.data import Decimal, Reading
from ridgeway.table.inference.units import Units, suffix_of, units_of
from ridgeway.table.parsing.dates import ORDERS
from ridgeway.table.parsing.durations import SECONDS
from ridgeway.table.parsing.numbers import MARKS, other_mark
from ridgeway.table.parsing.text_cells import BOOLEAN, TEXT
from ridgeway.table.parsing.type_counts import FEW_VALUES, TypeCounts
from ridgeway.table.schema import Column, Fault, Habits

# What the caller needs a column to be. Levels are numeric codes if they can be, or else text.
Need: TypeAlias = Literal["number", "date", "levels", "text"]

FIX_CELL = "Correct the cell, or list its value under data.missing."
_OR_LEVELS = " If the values are levels, list the column under data.categorical."
_OR_NUMBERS = " If the values are amounts, list the column under data.numeric."


def infer_columns(
    type_counts: Mapping[str, TypeCounts],
    needs: Mapping[str, Need],
    given: Reading,
    habits: Habits,
) -> tuple[Column, ...]:
    """Return each column's type. `habits` settle what the file leaves in doubt."""
    marks = {
        mark
        for found in type_counts.values()
        for mark in MARKS
        if found.first_unreadable and found.reads_all(mark)
        if not found.reads_all(other_mark(mark))
    }
    # Where 1,234 could be either, the file's other columns show its decimal mark.
    usual = next(iter(marks)) if len(marks) == 1 else None if marks else habits.decimal
    habits = replace(habits, decimal=cast(Decimal | None, usual))
    return tuple(
        _infer(name, found, needs.get(name), given, habits) for name, found in type_counts.items()
    )


def _infer(
    name: str, found: TypeCounts, need: Need | None, given: Reading, habits: Habits
) -> Column:
    is_typed = not (found.first_unreadable or found.day_number or found.units)
    if is_typed and need in (None, "number") and found.reads_all("."):
        return Column(name, "number", ".")  # typed by the file itself, or empty
    if (ditto := found.first_ditto) and need in (None, "number", "date"):
        finding = f"{quoted(name)} holds the ditto mark {ditto.text}"
        remedy = "Write the value in its place." + _OR_LEVELS * (need is None)
        return Column(name, "text", TEXT, Fault(ditto.row, finding, remedy))
    is_code = found.has_codes and need not in ("number", "date")
    is_label = need == "levels" and (
        found.overlong or any(u == SECONDS or suffix_of(u) for u in found.units)
    )
    if need == "text" or is_code or (is_label and bool(found.first_unreadable or found.overlong)):
        return Column(name, "text", TEXT)
    if found.present and found.reads_all(BOOLEAN) and not found.reads_all(".") and need != "date":
        return Column(name, "boolean", BOOLEAN)

    marks = [given.decimal] if given.decimal else MARKS
    orders = [given.date_order] if given.date_order else ORDERS
    mark = max(marks, key=lambda style: (found.reads(style), style == habits.decimal))
    order = max(orders, key=lambda style: (found.reads(style), style == habits.date_order))
    # A few codes such as 99999999 do not stop 20240131 from being a date.
    is_date = need == "date" or (need is None and found.reads(order) > 0.9 * found.reads(mark))
    style, rivals = (order, orders) if is_date else (mark, marks)
    units = Units("") if is_date else units_of(found, name in habits.abbreviated)
    if units.odd_count or not found.reads_all(style):
        return _with_misfits(name, found, need, style, units)
    readers = [rival for rival in rivals if found.reads_all(rival)]
    if fault := _dispute(name, found, readers, habits.date_order if is_date else habits.decimal):
        return Column(name, "text", TEXT, None if need == "levels" else fault)
    return (
        _date_column(name, style, found)
        if is_date
        else _number_column(name, found, need, style, units)
    )


def _with_misfits(
    name: str, found: TypeCounts, need: Need | None, style: str, units: Units
) -> Column:
    """Return a column that `style` reads only in part: as levels, or with a fault."""
    noun = "date" if style in ORDERS else "number"
    misfits = found.present - found.reads(style) + units.odd_count
    first = min(filter(None, (found.first_unreadable.get(style), units.first_odd)), default=None)
    if need != "levels" and first and found.reads_all(style) and found.units.keys() == {"", "%"}:
        bare, percent = found.first_with_unit[""], found.first_with_unit["%"]
        finding = f"{quoted(name)} holds both {quoted(percent.text)} and {quoted(bare.text)}"
        return Column(name, "text", TEXT, Fault(first.row, finding, "Write % after all or none."))
    if need == "levels" or (need is None and 2 * misfits >= found.present):
        return Column(name, "text", TEXT)
    if first is None:
        remedy = f"Store it as {noun}s, in every file."
        return Column(name, "text", TEXT, Fault(-1, f"{quoted(name)} is not all {noun}s", remedy))
    is_stray = misfits <= max(3, found.present // 20) and 2 * misfits < found.present
    has_few_values = len(found.some_values) <= FEW_VALUES and not found.day_number
    has_words = len(found.units) > 1 and units.usual.isalpha()
    if need is None and has_few_values and (has_words or not is_stray):
        guess = (
            f"{quoted(name)} mixes {noun}s with text such as {quoted(first.text)}, so it is read "
            "as levels. If that text means a gap, list it under data.missing."
        )
        is_all_words = units.usual.isalpha() and "" not in found.units  # 1Story, 2Story, Split
        return Column(name, "text", TEXT, guess="" if is_all_words else guess)
    finding = f"{quoted(name)} holds {quoted(first.text)}, which is not a {noun}"
    if 2 * misfits < found.present:
        finding += " like the rest"
    if misfits > 1:
        finding += f" ({misfits:,} such cells)"
    remedy = FIX_CELL + ("" if need else _OR_NUMBERS if found.day_number else _OR_LEVELS)
    return Column(name, "text", TEXT, Fault(first.row, finding, remedy, not is_stray))


def _number_column(
    name: str, found: TypeCounts, need: Need | None, mark: str, units: Units
) -> Column:
    guess, or_levels = "", _OR_LEVELS * (need is None)
    suffixed = [cell for unit, cell in found.first_with_unit.items() if suffix_of(unit)]
    if units.is_abbreviated and suffixed:
        repeats = len(found.some_values) <= min(FEW_VALUES, found.present / 2)
        if need is None and repeats and not units.usual:  # such as the flats 1K and 2B
            guess = (
                f"{quoted(name)} has few values, such as {quoted(suffixed[0].text)}, so it is read "
                f"as levels.{_OR_NUMBERS}"
            )
            return Column(name, "text", TEXT, guess=guess)
        guess = f"In {quoted(name)}, K, M and B are thousands, millions and billions.{or_levels}"
    elif suffixed:
        guess = (
            f"Every number in {quoted(name)} ends as {quoted(suffixed[0].text)} does, so that is "
            "read as a unit and multiplies nothing. If it should, write the numbers in full."
        )
    elif units.usual == SECONDS and found.first_unreadable:
        guess = f"{quoted(name)} is read as seconds, with hours first: 1:30 is 5,400.{or_levels}"
    return Column(name, "number", mark, None, guess, units.usual, units.is_abbreviated)


def _date_column(name: str, order: str, found: TypeCounts) -> Column:
    guess = ""
    if found.day_number:
        number, date = found.day_number
        guess = f"{quoted(name)} is read as dates: {number} is {date}.{_OR_NUMBERS}"
    # Tidy names have no tab, so this one is free.
    return Column(name, "date", order, guess=guess, instant=f"{name}\tUTC" * found.has_offsets)


def _dispute(name: str, found: TypeCounts, styles: list[str], usual: str | None) -> Fault | None:
    """Return a fault if these styles all read the column, differently, and none is the usual."""
    cells = [found.first_dispute.get((one, other)) for one, other in combinations(styles, 2)]
    cell = min(filter(None, cells), default=None)
    if cell is None or usual in styles:
        return None
    held = f"{quoted(name)} holds {quoted(cell.text)}"
    if styles[0] in MARKS:
        finding = f"{held}, and nothing shows whether that is a fraction or thousands"
        return Fault(cell.row, finding, "Set data.decimal to '.' or ','.")
    finding = f"{held}, and no date in it shows which part is the day"
    return Fault(cell.row, finding, f"Set data.date_order to {' or '.join(styles)}.")
