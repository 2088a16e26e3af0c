"""A model's columns as SQL reads them: numbers with their gaps, and choices among levels."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ridgeway.export.dialects import Standard
from ridgeway.export.spellings import gap_numbers, level_spellings, lower
from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, Category
from ridgeway.model.fitted import Model
from ridgeway.table.parsing.day_numbers import SERIAL_OF_1970
from ridgeway.table.schema import FALSE, TRUE

# DuckDB works a CASE's operand out again for every WHEN, so past this many it searches a list.
_FEW_BRANCHES = 4


class Input(NamedTuple):
    """A numeric input's value, and the condition under which it takes `fill` instead."""

    value: str
    is_gap: str
    fill: float


def literal(value: float) -> str:
    """Return a number with an exponent, so that it is not read as a short decimal."""
    text = repr(float(value) + 0.0)
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def case(branches: Sequence[tuple[str, str]], otherwise: str | None, operand: str = "") -> str:
    """Return a CASE of (when, then) pairs. With no `otherwise` it is NULL if none holds."""
    if not branches:
        return otherwise or "NULL"
    words = ["CASE", operand, *(f"WHEN {when} THEN {then}" for when, then in branches)]
    return " ".join(filter(None, [*words, otherwise and f"ELSE {otherwise}", "END"]))


class Columns:
    """Reads each of a model's columns in one dialect."""

    def __init__(self, model: Model, dialect: Standard) -> None:
        self._model, self._dialect, self._encoding = model, dialect, model.encoding
        self._text_keys = cache(self._find_text_keys)
        self._inputs: dict[int, Input] = {}

    def input(self, index: int) -> Input:
        """Return how to read the input at this position."""
        if index not in self._inputs:
            name = self._encoding.inputs[index]
            self._inputs[index] = Input(*self._number(name), float(self._encoding.fill[index]))
        return self._inputs[index]

    def by_level(self, index: int, results: Sequence[str]) -> str:
        """Return the result for each row's level. The last one is for any other value."""
        category = self._encoding.categories[index]
        codes = {level: code for code, level in enumerate(category.levels)}
        if category.part:
            place = getattr(self._dialect.dates, category.part)
            value = f"({place.format(self._timestamp(category.column))})"
            names = enumerate(CALENDAR[category.part])
            # No ELSE, so that a date which SQLite cannot read gives NULL rather than a guess.
            known = self._choice(
                value, {str(at): results[codes.get(own, -1)] for at, own in names}, None
            )
        elif category.has_numeric_levels:
            keys = {literal(float(level)): results[code] for level, code in codes.items() if level}
            known = self._choice(self._number(category.column)[0], keys, results[-1])
        else:
            value = self._dialect.level(self._column(category.column), category.ignores_case)
            keys = {key: results[code] for key, code in self._text_keys(category).items()}
            return self._choice(value, keys, results[-1])
        blank = results[codes.get(MISSING_LEVEL, -1)]
        return case([(self._number(category.column)[1], blank)], known)

    def _choice(self, value: str, results: dict[str, str], other: str | None) -> str:
        pairs = [(key, result) for key, result in results.items() if result != other]
        if self._dialect.name == "duckdb" and len(pairs) > _FEW_BRANCHES:
            whens, thens = (", ".join(own) for own in zip(*pairs, strict=True))
            return f"COALESCE([{thens}][LIST_POSITION([{whens}], {value})], {other or 'NULL'})"
        return case(pairs, other, value)

    def _find_text_keys(self, category: Category) -> dict[str, int]:
        codes = level_spellings(self._model, category)
        if category.ignores_case:
            # SQLite's LOWER leaves É as it is, so the usual ways to write a word are listed.
            for code, level in enumerate(category.levels):
                for own in (level, level.upper(), level.title(), level.capitalize()):
                    if lower(own) == lower(level):
                        codes[own.encode().lower().decode()] = code
        # No database takes a NUL in a query.
        return {self._dialect.string(key): code for key, code in codes.items() if "\0" not in key}

    def _column(self, name: str) -> str:
        return self._dialect.column(self._model.reading.spellings.get(name, name))

    def _number(self, name: str) -> tuple[str, str]:
        """Return a column as a number, and the condition under which it has none."""
        column, dialect = self._column(name), self._dialect
        if name in self._encoding.booleans:
            word, true, false = dialect.word(column), (*TRUE, "1.0"), (*FALSE, "0.0")
            value = case([(f"{word} IN {true}", "1"), (f"{word} IN {false}", "0")], None)
            return value, f"{value} IS NULL"
        value, gaps = dialect.number(column), dialect.gap_tests(column)
        if codes := gap_numbers(self._model, name):
            gaps.append(f"{value} IN ({', '.join(map(literal, codes))})")
        if name in self._encoding.dates:
            value = dialect.dates.days.format(self._timestamp(name))
            # Only in SQLite can a column of dates also hold text or a code.
            if name not in self._model.reading.number_dates and not dialect.has_sqlite_dates:
                gaps = gaps[:1]
        return value, " OR ".join(gaps)

    def _timestamp(self, name: str) -> str:
        column, dialect = self._column(name), self._dialect
        is_sqlite = dialect.has_sqlite_dates
        if form := self._model.reading.number_dates.get(name):
            made = self._from_number(column, form)
            return case([(f"{column} LIKE '%-%'", column)], made) if is_sqlite else made
        if is_sqlite and self._model.reading.local_clock:  # SQLite would apply the offset.
            return f"SUBSTR({column}, 1, LENGTH({column}) - 6 * ({column} GLOB '*[+-]??:??'))"
        return dialect.dates.timestamp.format(column)

    def _from_number(self, column: str, form: str) -> str:
        dialect = self._dialect
        if form == "seconds":
            return dialect.dates.from_seconds.format(dialect.number(column))
        if form == "serial":
            days = f"{dialect.number(column)} - {SERIAL_OF_1970}"
            return dialect.dates.from_seconds.format(f"ROUND(({days}) * 86400)")
        digits = "SUBSTR(CAST(CAST({{0}} AS BIGINT) AS TEXT), {}, {})"
        fields = [digits.format(1, 4), *(digits.format(at, 2) for at in range(5, len(form), 2))]
        fields += ["'01'"] * (len(fields) == 2)
        text = "".join(
            f"{own} || '{mark}' || " for own, mark in zip(fields[:-1], "-- ::", strict=False)
        )
        return dialect.dates.timestamp.format(dialect.translated(text + fields[-1], column))
