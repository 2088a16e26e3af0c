"""Deciding each column's type from the type counts of all its cells."""

import unicodedata
from collections.abc import Mapping
from itertools import combinations
from typing import Literal, TypeAlias

from ridgeway.runtime.errors import quoted
from ridgeway.settings.data import Reading
from ridgeway.table.parsing.dates import ORDERS
from ridgeway.table.parsing.numbers import MARKS, other_mark
from ridgeway.table.parsing.text_cells import BOOLEAN, TEXT
from ridgeway.table.parsing.type_counts import FEW_VALUES, Cell, TypeCounts
from ridgeway.table.schema import Column, Fault

# What the caller needs a column to be. Levels are numeric codes if they can be, or else text.
Need: TypeAlias = Literal["number", "date", "levels", "text"]

FIX_CELL = "Correct the cell, or list its value under data.missing."
_OR_LEVELS = " If the values are levels, list the column under data.categorical."
_OR_NUMBERS = " If the values are amounts, list the column under data.numeric."


def infer_columns(
    type_counts: Mapping[str, TypeCounts],
    needs: Mapping[str, Need],
    given: Reading,
    habits: Reading,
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
    return tuple(
        _infer(name, found, needs.get(name), given, usual, habits.date_order)
        for name, found in type_counts.items()
    )


def _infer(
    name: str,
    found: TypeCounts,
    need: Need | None,
    given: Reading,
    usual_mark: str | None,
    usual_order: str | None,
) -> Column:
    is_plain = not found.first_unreadable and not found.day_number and found.reads_all(".")
    if need is None and is_plain:
        return Column(name, "number", ".")  # typed by the file itself, or empty
    is_code = found.has_codes and need not in ("number", "date")
    if need == "text" or is_code or (need == "levels" and found.overlong):
        return Column(name, "text", TEXT)
    if found.present and found.reads_all(BOOLEAN) and not found.reads_all(".") and need != "date":
        return Column(name, "boolean", BOOLEAN)

    marks = [given.decimal] if given.decimal else MARKS
    orders = [given.date_order] if given.date_order else ORDERS
    mark = max(marks, key=lambda style: (found.reads(style), style == usual_mark))
    order = max(orders, key=lambda style: (found.reads(style), style == usual_order))
    # A few codes such as 99999999 do not stop 20240131 from being a date.
    is_date = need == "date" or (need is None and found.reads(order) > 0.9 * found.reads(mark))
    style, rivals, usual = (order, orders, usual_order) if is_date else (mark, marks, usual_mark)
    misfits, first = found.present - found.reads(style), found.first_unreadable.get(style)
    unit = ""
    if not is_date and len(found.units) > 1:
        unit, odd_count, odd_cell = _odd_units(found)
        misfits, first = misfits + odd_count, min(filter(None, (first, odd_cell)), default=None)

    if not misfits:
        fault = _dispute(name, found, [rival for rival in rivals if found.reads_all(rival)], usual)
        if fault is None and is_date:
            return _date_column(name, style, found)
        if fault is None:
            return Column(name, "number", style, unit=max(found.units, key=len, default=""))
        return Column(name, "text", TEXT, None if need == "levels" else fault)

    noun = "date" if is_date else "number"
    has_few_values = len(found.some_values) <= FEW_VALUES
    is_stray = misfits <= max(3, found.present // 20) and 2 * misfits < found.present
    if need == "levels" or (need is None and 2 * misfits >= found.present):
        return Column(name, "text", TEXT)
    if first is None:
        remedy = f"Store it as {noun}s, in every file."
        return Column(name, "text", TEXT, Fault(-1, f"{quoted(name)} is not all {noun}s", remedy))
    if (
        need is None
        and has_few_values
        and not found.day_number
        and (unit.isalpha() or not is_stray)
    ):
        guess = (
            f"{quoted(name)} mixes {noun}s with text such as {quoted(first.text)}, so it is read "
            "as levels. If that text means a gap, list it under data.missing."
        )
        is_wordy = unit.isalpha() and "" not in found.units  # such as 1Story and 2Story
        return Column(name, "text", TEXT, guess="" if is_wordy else guess)
    finding = f"{quoted(name)} holds {quoted(first.text)}, which is not a {noun}"
    if 2 * misfits < found.present:
        finding += " like the rest"
    if misfits > 1:
        finding += f" ({misfits:,} such cells)"
    remedy = FIX_CELL + ("" if need else _OR_NUMBERS if found.day_number else _OR_LEVELS)
    return Column(name, "text", TEXT, Fault(first.row, finding, remedy, not is_stray))


def _date_column(name: str, order: str, found: TypeCounts) -> Column:
    guess = ""
    if found.day_number:
        number, date = found.day_number
        guess = f"{quoted(name)} is read as dates: {number} is {date}.{_OR_NUMBERS}"
    # Tidy names have no tab, so this one is free.
    return Column(name, "date", order, guess=guess, instant=f"{name}\tUTC" * found.has_offsets)


def _odd_units(found: TypeCounts) -> tuple[str, int, Cell | None]:
    """Return the column's usual unit, how many cells have another, and the first of those."""
    usual = max(found.units, key=found.units.__getitem__)
    odd = [unit for unit in found.units if unit != usual]
    only = usual + odd[0]
    if len(odd) == 1 and "" in found.units and any(unicodedata.category(c) == "Sc" for c in only):
        return usual, 0, None  # $5 beside a bare 7
    first = min(found.first_with_unit[unit] for unit in odd)
    return usual, sum(found.units[unit] for unit in odd), first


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
