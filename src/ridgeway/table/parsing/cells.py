"""One partition of one column: what type it may have, and its values in a chosen style."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Mask
from ridgeway.table.arrow import TIMESTAMP, to_mask, to_numpy
from ridgeway.table.parsing.dates import ORDERS
from ridgeway.table.parsing.numbers import MARKS, grouped_pattern, other_mark
from ridgeway.table.parsing.text_cells import (
    BOOLEAN,
    MISSING_MARKERS,
    SPREADSHEET_ERRORS,
    TextCells,
)
from ridgeway.table.parsing.type_counts import EXACT_WHOLE, FEW_VALUES, Cell, TypeCounts

_GLANCE = 64
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Cells(Protocol):
    def type_counts(self) -> TypeCounts: ...

    def read(self, style: str) -> pa.Array:
        """Return the values in this style, with null where a cell is missing or unreadable."""


def cells_of(column: pa.Array, missing: Sequence[str]) -> Cells:
    """Return the quickest reader that suits the column. `missing` holds the user's markers."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return _Typed(column, pa.float64(), MARKS, missing)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _Typed(column, TIMESTAMP, ORDERS, missing)
    if pa.types.is_boolean(kind):
        return _Typed(column, kind, (BOOLEAN,), missing)
    if pa.types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return cells_of(pc.divide(ticks, _TICKS_A_SECOND[kind.unit]), missing)
    if pa.types.is_dictionary(kind):
        return cells_of(column.dictionary_decode(), missing)
    text = as_text(column)
    return _Plain.attempt(text, missing) or TextCells(text, missing)


def typed_batch(
    raw: pa.RecordBatch, styles: Sequence[str], missing: Sequence[str]
) -> pa.RecordBatch:
    pairs = zip(raw.columns, styles, strict=True)
    return pa.record_batch(
        [cells_of(cells, missing).read(style) for cells, style in pairs], names=raw.schema.names
    )


def as_text(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs, bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])


class _Typed:
    """Cells that the file itself has typed."""

    def __init__(
        self, column: pa.Array, kind: pa.DataType, styles: Sequence[str], missing: Sequence[str]
    ) -> None:
        self._column, self._styles, self._missing = column, styles, missing
        self._values = column if column.type == kind else column.cast(kind, safe=False)
        if missing:
            marked = pc.is_in(self._values, TextCells(pa.array(missing), ()).read(styles[0]))
            self._values = pc.if_else(marked, None, self._values)

    def type_counts(self) -> TypeCounts:
        present = len(self._values) - self._values.null_count
        found = TypeCounts(present, dict.fromkeys(self._styles, present))
        if pa.types.is_integer(self._column.type):
            found.overlong = bool(np.any(np.abs(to_numpy(self._values)) >= EXACT_WHOLE))
        return found

    def read(self, style: str) -> pa.Array:
        if style in self._styles:
            return self._values
        text = pc.if_else(pc.is_null(self._values, nan_is_null=True), None, as_text(self._column))
        return TextCells(text, self._missing).read(style)


class _Plain:
    """Text that is all bare numbers with one decimal mark: the usual case, and a quick one."""

    def __init__(self, text: pa.Array, values: pa.Array, mark: str, whole: TextCells) -> None:
        self._text, self._values, self._mark, self._text_cells = text, values, mark, whole

    @classmethod
    def attempt(cls, given: pa.Array, missing: Sequence[str]) -> "_Plain | None":
        for mark, clean in ((".", False), (".", True), (",", True)):
            if missing and not clean:
                continue
            try:
                # A cast that fails is slow, so glance at a few cells first.
                cls._cast(given[:_GLANCE], mark, clean, missing)
                text, values = cls._cast(given, mark, clean, missing)
            except pa.ArrowInvalid:
                continue
            return cls(text, values, mark, TextCells(given, missing))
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
        first = _first(is_present, text)
        found.first_with_unit[""] = first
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
                found.first_unreadable[other] = _first(unreadable, cells)
                break
            found.first_dispute[".", ","] = _first(has_mark, cells)
        return found

    def read(self, style: str) -> pa.Array:
        return self._values if style == self._mark else self._text_cells.read(style)


def _first(is_chosen: Mask, text: pa.Array) -> Cell:
    row = int(np.argmax(is_chosen))
    return Cell(row, text[row].as_py())
