"""Cells of any text: numbers, dates and booleans in all their spellings, and levels."""

from contextlib import suppress
from enum import IntEnum
from functools import cache, lru_cache
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.table.arrow import to_mask, to_numpy
from ridgeway.table.names import fold
from ridgeway.table.parsing.dates import ORDERS, parse_dates
from ridgeway.table.parsing.durations import SECONDS, parse_durations
from ridgeway.table.parsing.numbers import ABBREVIATION, MARKS, MULTIPLIERS, parse_numbers
from ridgeway.table.parsing.type_counts import FEW_VALUES, Cell, TypeCounts
from ridgeway.table.schema import FALSE, TRUE, Habits

TEXT, BOOLEAN = "text", "boolean"

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)
# These mean "missing" among numbers, dates and booleans. Among text they are levels.
MISSING_MARKERS = (
    *("NA", "N/A", "n.a.", "<NA>", "NaN", "-nan", "NaT", "NULL", "None", "nil", "missing"),
    *("?", ".", "..", "...", "-", "--", "–", "—", "\\N"),
)
_DITTOS = ('"', "''", "〃", "″", "”", "„", '-"-', "ditto", "同上")


@lru_cache(maxsize=16)
def missing_numbers(missing: tuple[str, ...]) -> Vector:
    """Return the numbers among the user's markers. A comma in one is a decimal mark."""
    values = []
    for marker in missing:
        with suppress(ValueError):
            values.append(float(fold(marker).replace(",", ".").replace("−", "-")))
    return np.array(values)


class _Word(IntEnum):
    FALSE, TRUE, BLANK, MARKER, DITTO, OTHER = range(6)


@lru_cache(maxsize=16)
def _words(missing: tuple[str, ...]) -> tuple[pa.Array, Indices]:
    """Return the words with a meaning of their own, and those meanings, then that of any other."""
    groups = {
        _Word.FALSE: FALSE,
        _Word.TRUE: TRUE,
        _Word.DITTO: _DITTOS,
        _Word.MARKER: MISSING_MARKERS,
        _Word.BLANK: ("", *SPREADSHEET_ERRORS, *missing),
    }
    meanings = {fold(word): meaning for meaning, words in groups.items() for word in words}
    return pa.array(list(meanings)), np.array([*meanings.values(), _Word.OTHER])


def _tidied(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the cells as levels, and in the trimmed, lower-case NFKC form that parsers take."""
    # After `a, "b"` the quotes are still there.
    unquoted = pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
    if pc.all(pc.string_is_ascii(unquoted)).as_py():
        levels = pc.utf8_trim_whitespace(unquoted)
        return levels, pc.ascii_lower(levels)
    levels = pc.utf8_trim_whitespace(pc.utf8_normalize(unquoted, "NFC"))
    return levels, pc.utf8_lower(pc.utf8_normalize(levels, "NFKC"))


class TextCells:
    """Any text. Each distinct cell is parsed once."""

    def __init__(self, text: pa.Array, habits: Habits) -> None:
        self._text, self._habits = text, habits
        self._parsed: dict[str, np.ndarray] = {}

    def _parse(self) -> None:
        if self._parsed:
            return
        encoded = pc.dictionary_encode(self._text, "encode")
        self._positions = to_numpy(encoded.indices)
        self._levels, folded = _tidied(encoded.dictionary.fill_null(""))
        words, meanings = _words(self._habits.missing)
        meaning = meanings[to_numpy(pc.index_in(folded, words).fill_null(-1))]
        if self._habits.missing_by_value and len(codes := missing_numbers(self._habits.missing)):
            values = parse_numbers(folded)[0]
            is_code = np.isin(np.where(np.isnan(values["."]), values[","], values["."]), codes)
            meaning[is_code] = _Word.BLANK
        self._is_blank, self._is_ditto = meaning == _Word.BLANK, meaning == _Word.DITTO
        self._is_missing = self._is_blank | (meaning == _Word.MARKER)
        folded = pc.if_else(self._is_missing, None, folded)
        numbers, self._units = parse_numbers(folded)
        self._add_durations(folded, numbers)
        dates, self._offsets = parse_dates(folded)
        truth = np.where(meaning <= _Word.TRUE, meaning, np.nan)
        self._parsed = {**numbers, **dates, BOOLEAN: truth}

    def _add_durations(self, folded: pa.Array, numbers: dict[str, Vector]) -> None:
        """Read 3:09:00 as seconds. Beside 2h so is 45m, which alone is 45 with a unit."""
        seconds = parse_durations(folded)
        is_duration = ~np.isnan(seconds)
        needs_clock = (is_duration & np.isnan(numbers["."])).any()
        if needs_clock or len(pc.unique(self._units.filter(is_duration))) > 1:
            self._units = pc.if_else(is_duration, SECONDS, self._units)
            for values in numbers.values():
                values[is_duration] = seconds[is_duration]

    def type_counts(self) -> TypeCounts:
        """Return what the cells say about the column's type."""
        self._parse()
        counts = np.bincount(self._positions, minlength=len(self._levels))
        is_present = ~self._is_missing
        found = TypeCounts(int(counts[is_present].sum()))

        @cache
        def cell_of(level: int) -> Cell:
            return Cell(int(np.argmax(self._positions == level)), self._levels[level].as_py())

        def first(is_chosen: Mask) -> Cell:
            # Distinct cells stand in the order of their first rows.
            return cell_of(int(np.argmax(is_chosen)))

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
            found.sizes[unit] = np.abs(numbers[has_unit]).min(), np.abs(numbers[has_unit]).max()
        found.first_ditto = first(self._is_ditto) if self._is_ditto.any() else None
        found.some_values = set(self._levels.filter(is_present)[: FEW_VALUES + 1].to_pylist())
        found.has_offsets = bool(self._offsets.any())
        found.note_digits(self._levels.filter(is_number), numbers[is_number])
        return found

    def multipliers(self) -> pa.Array | None:
        """Return 1,000 for each cell such as 6.1K, and so on, and 1 for the others."""
        self._parse()
        suffixes = pc.extract_regex(self._units, f"^{ABBREVIATION}$").flatten()[0]
        places = pc.index_in(suffixes, pa.array(list(MULTIPLIERS)))
        return pa.array(list(MULTIPLIERS.values())).take(places).fill_null(1).take(self._positions)

    def offsets(self) -> pa.Array | None:
        """Return how far each date's clock is ahead of UTC, or None if none is."""
        self._parse()
        if not self._offsets.any():
            return None
        return pa.array(self._offsets.astype(np.int64)[self._positions], pa.duration("s"))

    def read(self, style: str) -> pa.Array:
        """Return the values in this style, with null where a cell is missing or unreadable."""
        self._parse()
        if style == TEXT:
            distinct = pc.if_else(self._is_blank, None, self._levels)
        else:
            distinct = pa.array(self._parsed[style], mask=np.isnan(self._parsed[style]))
        return (distinct.cast(pa.bool_()) if style == BOOLEAN else distinct).take(self._positions)
