"""One partition of one column: the evidence that it gives, and its values in a chosen style."""

from collections.abc import Sequence
from itertools import combinations
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Mask
from ridgeway.table.arrow import TIMESTAMP, to_mask, to_numpy
from ridgeway.table.dates import ORDERS, parse_dates
from ridgeway.table.evidence import FEW_VALUES, Cell, Evidence
from ridgeway.table.names import fold
from ridgeway.table.numbers import MARKS, grouped_pattern, other_mark, parse_numbers
from ridgeway.table.schema import FALSE, TRUE

TEXT, BOOLEAN = "text", "boolean"

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)
# These mean "missing" among numbers, dates and booleans. Among text they are levels.
MISSING_MARKERS = (
    *("NA", "N/A", "n.a.", "<NA>", "NaN", "-nan", "NaT", "NULL", "None", "nil", "missing"),
    *("?", ".", "..", "...", "-", "--", "–", "—", "\\N"),
)
_CODE = r"^(0\d+|\d{17,})$"
_GLANCE = 64
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Cells(Protocol):
    def evidence(self) -> Evidence: ...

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
    return _Plain.attempt(text, missing) or _Written(text, missing)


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
            marked = pc.is_in(self._values, _Written(pa.array(missing), ()).read(styles[0]))
            self._values = pc.if_else(marked, None, self._values)

    def evidence(self) -> Evidence:
        present = len(self._values) - self._values.null_count
        overlong = pa.types.is_integer(self._column.type) and _is_overlong(to_numpy(self._values))
        return Evidence(present, dict.fromkeys(self._styles, present), overlong=overlong)

    def read(self, style: str) -> pa.Array:
        if style in self._styles:
            return self._values
        text = pc.if_else(pc.is_null(self._values, nan_is_null=True), None, as_text(self._column))
        return _Written(text, self._missing).read(style)


class _Plain:
    """Text that is all bare numbers with one decimal mark: the usual case, and a quick one."""

    def __init__(self, text: pa.Array, values: pa.Array, mark: str, whole: "_Written") -> None:
        self._text, self._values, self._mark, self._written = text, values, mark, whole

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
            return cls(text, values, mark, _Written(given, missing))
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

    def evidence(self) -> Evidence:
        values, text, other = to_numpy(self._values), self._text, other_mark(self._mark)
        is_present = ~np.isnan(values)
        present = int(is_present.sum())
        found = Evidence(present, dict.fromkeys(MARKS, present))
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
        found.fractional = bool(np.any(values != np.floor(values), where=is_present))
        if not found.fractional:
            found.has_codes = bool(pc.any(pc.match_substring_regex(text, _CODE)).as_py())
            found.overlong = _is_overlong(values)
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
        return self._values if style == self._mark else self._written.read(style)


class _Written:
    """Any text. Each distinct cell is parsed once."""

    def __init__(self, text: pa.Array, missing: Sequence[str]) -> None:
        self._text, self._missing = text, missing
        self._parsed: dict[str, np.ndarray] = {}

    def _parse(self) -> None:
        if self._parsed:
            return
        encoded = self._text.fill_null("").dictionary_encode()
        self._positions = to_numpy(encoded.indices)
        # After `a, "b"` the quotes are still there.
        unquoted = pc.replace_substring_regex(encoded.dictionary, r'^ +"(.*)" *$', r"\1")
        self._levels = pc.utf8_trim_whitespace(pc.utf8_normalize(unquoted, "NFC"))
        folded = pc.utf8_lower(pc.utf8_normalize(self._levels, "NFKC"))

        def is_among(words: Sequence[str]) -> Mask:
            return to_mask(pc.is_in(folded, pa.array([fold(word) for word in words])))

        self._is_blank = is_among(["", *SPREADSHEET_ERRORS, *self._missing])
        self._is_missing = self._is_blank | is_among(MISSING_MARKERS)
        folded = pc.if_else(self._is_missing, None, folded)
        truth = np.select([is_among(TRUE), is_among(FALSE)], [1.0, 0.0], np.nan)
        truth[self._is_missing] = np.nan
        # The patterns take milliseconds to compile, and most text has no digit.
        if to_mask(pc.match_substring_regex(folded, r"\d|^.?(inf|infinity|∞)$")).any():
            numbers, self._units = parse_numbers(folded)
            self._parsed = {**numbers, **parse_dates(folded), BOOLEAN: truth}
        else:
            no_dates = np.full(len(folded), "NaT", dtype="datetime64[us]")
            self._parsed = dict.fromkeys(MARKS, truth * np.nan) | dict.fromkeys(ORDERS, no_dates)
            self._parsed[BOOLEAN], self._units = truth, folded

    def evidence(self) -> Evidence:
        self._parse()
        counts = np.bincount(self._positions, minlength=len(self._levels))
        is_present = ~self._is_missing
        found = Evidence(int(counts[is_present].sum()))

        def first(is_chosen: Mask) -> Cell:
            # Distinct cells stand in the order of their first rows.
            level = int(np.argmax(is_chosen))
            return Cell(int(np.argmax(self._positions == level)), self._levels[level].as_py())

        reads = {style: ~np.isnan(values) for style, values in self._parsed.items()}
        for style, is_read in reads.items():
            found.readable[style] = int(counts[is_read].sum())
            if (is_present & ~is_read).any():
                found.first_unreadable[style] = first(is_present & ~is_read)
        for one, other in (*combinations(MARKS, 2), *combinations(ORDERS, 2)):
            differs = reads[one] & reads[other] & (self._parsed[one] != self._parsed[other])
            if differs.any():
                found.first_dispute[one, other] = first(differs)
        is_number = reads["."] | reads[","]
        numbers = np.fmax(self._parsed["."], self._parsed[","])
        is_amount = is_number & (numbers != 0)  # zero is the same in any unit
        for unit in pc.unique(self._units.filter(is_amount))[:FEW_VALUES].to_pylist():
            has_unit = is_amount & to_mask(pc.equal(self._units, unit))
            found.units[unit] = int(counts[has_unit].sum())
            found.first_with_unit[unit] = first(has_unit)
        numbers = numbers[is_number]
        found.some_values = set(self._levels.filter(is_present)[: FEW_VALUES + 1].to_pylist())
        found.has_codes = bool(to_mask(pc.match_substring_regex(self._levels, _CODE)).any())
        found.fractional = bool(np.any(numbers != np.floor(numbers)))
        found.overlong = _is_overlong(numbers)
        return found

    def read(self, style: str) -> pa.Array:
        self._parse()
        if style == TEXT:
            distinct = pc.if_else(self._is_blank, None, self._levels)
        else:
            distinct = pa.array(self._parsed[style], mask=np.isnan(self._parsed[style]))
        return (distinct.cast(pa.bool_()) if style == BOOLEAN else distinct).take(self._positions)


def _first(is_chosen: Mask, text: pa.Array) -> Cell:
    row = int(np.argmax(is_chosen))
    return Cell(row, text[row].as_py())


def _is_overlong(values: np.ndarray) -> bool:
    return bool(np.any(np.abs(values) >= 2**53))
