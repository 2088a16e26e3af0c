"""One partition of one column: what type it may have, and its values in a chosen style."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Mask
from ridgeway.table.arrow import TIMESTAMP, to_mask, to_numpy
from ridgeway.table.parsing.dates import ORDERS
from ridgeway.table.parsing.durations import SECONDS
from ridgeway.table.parsing.numbers import MARKS, grouped_pattern, other_mark
from ridgeway.table.parsing.text_cells import (
    BOOLEAN,
    MISSING_MARKERS,
    SPREADSHEET_ERRORS,
    TextCells,
    missing_numbers,
)
from ridgeway.table.parsing.type_counts import EXACT_WHOLE, FEW_VALUES, Cell, TypeCounts
from ridgeway.table.schema import NEW_HABITS, Habits

_GLANCE = 64
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Cells(Protocol):
    """One partition of one column."""

    def type_counts(self) -> TypeCounts:
        """Return what the cells say about the column's type."""

    def read(self, style: str) -> pa.Array:
        """Return the values in this style, with null where a cell is missing or unreadable."""

    def offsets(self) -> pa.Array | None:
        """Return how far each date's clock is ahead of UTC, or None if none is."""

    def multipliers(self) -> pa.Array | None:
        """Return what each cell's K, M or B stands for, or None if none can have one."""


def cells_of(column: pa.Array, habits: Habits = NEW_HABITS) -> Cells:
    """Return the quickest reader that suits the column."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return _Typed(column, pa.float64(), MARKS, habits)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _Typed(column, TIMESTAMP, ORDERS, habits)
    if pa.types.is_boolean(kind):
        return _Typed(column, kind, (BOOLEAN,), habits)
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        ticks = column.view(pa.int32() if kind.bit_width == 32 else pa.int64())
        seconds = pc.divide(ticks.cast(pa.float64(), safe=False), _TICKS_A_SECOND[kind.unit])
        return _Times(seconds, column if pa.types.is_time(kind) else seconds, habits)
    if pa.types.is_dictionary(kind):
        values = column.dictionary
        # Arrow cannot take from the string views that polars uses.
        values = as_text(values) if pa.types.is_string_view(values.type) else values
        return cells_of(values.take(column.indices), habits)
    text = as_text(column)
    return _Plain.attempt(text, habits) or TextCells(text, habits)


def as_text(column: pa.Array) -> pa.Array:
    """Return cells of any type as text."""
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs, bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])


class _Typed:
    """Cells that the file itself has typed."""

    def __init__(
        self, column: pa.Array, kind: pa.DataType, styles: Sequence[str], habits: Habits
    ) -> None:
        self._column, self._styles, self._habits = column, styles, habits
        self._is_zoned = bool(getattr(column.type, "tz", None))
        values = pc.local_timestamp(column) if self._is_zoned else column
        if pa.types.is_decimal(column.type):  # the direct cast can be off in the last digit
            values = values.cast(pa.string())
        self._values = values if values.type == kind else values.cast(kind, safe=False)
        if habits.missing:
            codes = TextCells(pa.array(habits.missing), replace(habits, missing=())).read(styles[0])
            if habits.missing_by_value and styles == MARKS:
                codes = pa.concat_arrays([codes, pa.array(missing_numbers(habits.missing))])
                if pa.types.is_floating(column.type):  # -99.9 is another number in 32 bits
                    codes = codes.cast(column.type).cast(kind)
            self._values = pc.if_else(pc.is_in(self._values, codes), None, self._values)

    def multipliers(self) -> None:
        return None

    def offsets(self) -> pa.Array | None:
        if not self._is_zoned:
            return None
        return pc.subtract(self._values, self._column.cast(TIMESTAMP, safe=False))

    def type_counts(self) -> TypeCounts:
        present = len(self._values) - self._values.null_count
        found = TypeCounts(present, dict.fromkeys(self._styles, present))
        found.has_offsets = self._is_zoned and self._column.type.tz != "UTC"
        if pa.types.is_integer(self._column.type):
            found.overlong = bool(np.any(np.abs(to_numpy(self._values)) >= EXACT_WHOLE))
        return found

    def read(self, style: str) -> pa.Array:
        if style in self._styles:
            return self._values
        text = pc.if_else(pc.is_null(self._values, nan_is_null=True), None, as_text(self._column))
        return TextCells(text, self._habits).read(style)


class _Times(_Typed):
    """Durations or times of day, in seconds. As text they are what `shown` has."""

    def __init__(self, seconds: pa.Array, shown: pa.Array, habits: Habits) -> None:
        super().__init__(seconds, pa.float64(), MARKS, habits)
        self._column = shown

    def type_counts(self) -> TypeCounts:
        found = super().type_counts()
        found.units[SECONDS], found.first_with_unit[SECONDS] = found.present, Cell(0, "a time")
        return found


class _Plain:
    """Text that is all bare numbers with one decimal mark: the usual case, and a quick one."""

    def __init__(self, text: pa.Array, values: pa.Array, mark: str, whole: TextCells) -> None:
        self._text, self._values, self._mark, self._text_cells = text, values, mark, whole

    @classmethod
    def attempt(cls, given: pa.Array, habits: Habits) -> "_Plain | None":
        missing = habits.missing
        for mark, clean in ((".", False), (".", True), (",", True)):
            if missing and not clean:
                continue
            try:
                # A cast that fails is slow, so glance at a few cells first.
                cls._cast(given[:_GLANCE], mark, clean, missing)
                text, values = cls._cast(given, mark, clean, missing)
            except pa.ArrowInvalid:
                continue
            if habits.missing_by_value and missing:
                is_code = pc.is_in(values, pa.array(missing_numbers(missing)))
                text, values = pc.if_else(is_code, None, text), pc.if_else(is_code, None, values)
            return cls(text, values, mark, TextCells(given, habits))
        return None

    @staticmethod
    def _cast(
        text: pa.Array, mark: str, clean: bool, missing: Sequence[str]
    ) -> tuple[pa.Array, pa.Array]:
        if clean:
            text = pc.ascii_trim_whitespace(text)
            markers = pa.array(["", *MISSING_MARKERS, *SPREADSHEET_ERRORS, *missing])
            text = pc.if_else(pc.is_in(text, markers), None, text)
        if mark == ".":
            return text, text.cast(pa.float64())
        swapped = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
        return text, swapped.cast(pa.float64())

    def type_counts(self) -> TypeCounts:
        values, text, other = to_numpy(self._values), self._text, other_mark(self._mark)
        is_present = ~np.isnan(values)
        present = int(is_present.sum())
        found = TypeCounts(present, dict.fromkeys(MARKS, present))
        if not present:
            return found
        found.units[""] = present
        first = first_cell(is_present, text)
        found.first_with_unit[""] = first
        found.sizes[""] = 0, max(np.fmax.reduce(values), -np.fmin.reduce(values))
        found.first_unreadable = dict.fromkeys((BOOLEAN, *ORDERS), first)
        glance = set(text[: 4 * _GLANCE].to_pylist()) - {None}
        if len(glance) <= FEW_VALUES:
            glance = set(pc.unique(text).drop_null()[: FEW_VALUES + 1].to_pylist())
        found.some_values = glance
        found.note_digits(text, values[is_present])
        for cells in (text[:_GLANCE], text):
            has_mark = to_mask(pc.match_substring(cells, self._mark))
            if not has_mark.any():
                continue
            as_thousands = pc.match_substring_regex(cells, f"^[-+]?{grouped_pattern(other)}$")
            unreadable = has_mark & ~to_mask(as_thousands)
            if unreadable.any():
                found.readable[other] = 0
                found.first_unreadable[other] = first_cell(unreadable, cells)
                break
            found.first_dispute[".", ","] = first_cell(has_mark, cells)
        return found

    def read(self, style: str) -> pa.Array:
        return self._values if style == self._mark else self._text_cells.read(style)

    def multipliers(self) -> None:
        return None

    def offsets(self) -> None:
        return None


def first_cell(is_chosen: Mask, text: pa.Array) -> Cell:
    """Return the first of the chosen cells."""
    row = int(np.argmax(is_chosen))
    return Cell(row, text[row].as_py())
