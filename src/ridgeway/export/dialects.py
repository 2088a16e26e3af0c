"""Where databases differ. Arithmetic and CASE are the same in all, and are not here."""

import re
from functools import cache
from typing import NamedTuple

from ridgeway.runtime.errors import UserError, listed, quoted


class Dates(NamedTuple):
    """A database's date functions. sqlglot's translations of these lose the time of day."""

    # From a column, or from text such as 2024-01-31 09:00:00.
    timestamp: str
    from_seconds: str
    # From a timestamp: days since 1970, and the positions in `encoding.CALENDAR`.
    days: str
    weekday: str
    month: str = "EXTRACT(MONTH FROM {0}) - 1"
    hour: str = "EXTRACT(HOUR FROM {0})"


_DATES = {
    "sqlite": Dates(
        "{0}",
        "datetime({0}, 'unixepoch')",
        "(ROUND((julianday({0}) - 2440587.5) * 864e5) / 864e5)",
        "(CAST(strftime('%w', {0}) AS INTEGER) + 6) % 7",
        "CAST(strftime('%m', {0}) AS INTEGER) - 1",
        "CAST(strftime('%H', {0}) AS INTEGER)",
    ),
    "duckdb": Dates(
        "CAST({0} AS TIMESTAMP)",
        "MAKE_TIMESTAMP(CAST({0} AS BIGINT) * 1000000)",
        "(EPOCH_US({0}) / 864e8)",
        "ISODOW({0}) - 1",
    ),
    "postgres": Dates(
        "CAST({0} AS TIMESTAMP)",
        "(TO_TIMESTAMP({0}) AT TIME ZONE 'UTC')",
        "(DATE_PART('epoch', {0}) / 86400)",
        "EXTRACT(ISODOW FROM {0}) - 1",
    ),
    "mysql": Dates(
        "CAST({0} AS DATETIME(6))",
        "TIMESTAMPADD(SECOND, {0}, '1970-01-01 00:00:00')",
        "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', {0}) / 864e8)",
        "WEEKDAY({0})",
    ),
    "bigquery": Dates(
        "CAST({0} AS DATETIME)",
        "DATETIME(TIMESTAMP_SECONDS(CAST({0} AS INT64)))",
        "(UNIX_MICROS(TIMESTAMP({0})) / 864e8)",
        "MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7)",
    ),
    "snowflake": Dates(
        "CAST({0} AS TIMESTAMP_NTZ)",
        "DATEADD(SECOND, {0}, CAST('1970-01-01' AS TIMESTAMP_NTZ))",
        "(DATE_PART(EPOCH_MICROSECOND, {0}) / 864e8)",
        "DAYOFWEEKISO({0}) - 1",
    ),
}
DIALECTS = tuple(_DATES)

_IS_NAN = {
    "duckdb": "ISNAN({0})",
    "postgres": "{0} = 'NaN'",
    "bigquery": "IS_NAN({0})",
    "snowflake": "{0} = 'NaN'",
}
# A space, a tab, line ends, and the no-break and ideographic spaces.
_SPACES = (32, 9, 10, 13, 160, 12288)


class Standard:
    """Standard SQL, except that dates use SQLite's functions."""

    name = ""
    dates = _DATES["sqlite"]

    @property
    def has_sqlite_dates(self) -> bool:
        """Whether dates are text, to be read by SQLite's functions."""
        return self.dates is _DATES["sqlite"]

    def column(self, name: str) -> str:
        """Return a reference to a column."""
        return '"' + name.replace('"', '""') + '"'

    def string(self, text: str) -> str:
        """Return a literal, to be compared with the result of `level`."""
        return "'" + text.replace("'", "''") + "'"

    def translated(self, template: str, value: str) -> str:
        """Return a template in standard SQL, with `value` in place of each {0}."""
        return template.format(value)

    def number(self, column: str) -> str:
        """Return a column as a float. SQLite would compare a column of text as text."""
        return f"({column} + 0e0)"

    def gap_tests(self, column: str) -> list[str]:
        """Return the conditions under which a numeric column has no value."""
        return [f"{column} IS NULL"]

    def level(self, column: str, in_lower_case: bool) -> str:
        """Return a column as trimmed text, which is '' for a gap."""
        text = f"TRIM(COALESCE({column}, ''))"
        return f"LOWER({text})" if in_lower_case else text

    def word(self, column: str) -> str:
        """Return a boolean column of any type as text in lower case."""
        return f"LOWER(TRIM(CAST({column} AS VARCHAR(9))))"


class Dialect(Standard):
    """One database's SQL. sqlglot writes its names, literals, casts and text functions."""

    def __init__(self, name: str) -> None:
        if name not in DIALECTS:
            raise UserError(f"{quoted(name)} is not a dialect.\nUse one of {listed(DIALECTS)}.")
        self.name, self.dates = name, _DATES[name]

    def column(self, name: str) -> str:
        from sqlglot import exp

        # SQLite takes a name in double quotes that matches no column for a string.
        return exp.column(name, quoted=True).sql("mysql" if self.name == "sqlite" else self.name)

    def string(self, text: str) -> str:
        from sqlglot import exp

        if self.name == "mysql" and not re.fullmatch(r"[ -\[\]-~]*", text):
            # Bytes mean the same under every character set and every sql_mode.
            return exp.HexString(this=text.encode().hex()).sql(self.name)
        return exp.Literal.string(text).sql(self.name)

    def translated(self, template: str, value: str) -> str:
        return _transpiled(template, self.name).format(value)

    def number(self, column: str) -> str:
        if self.name in ("sqlite", "mysql"):
            return super().number(column)
        return self.translated("CAST({0} AS DOUBLE)", column)

    def gap_tests(self, column: str) -> list[str]:
        tests = super().gap_tests(column)
        if self.name == "sqlite":
            # Its .import keeps an empty cell or NA as text, which arithmetic would take for 0.
            tests.append(f"({column} >= '' AND {column} NOT GLOB '*[0-9]*')")
        if self.name in _IS_NAN:
            tests.append(_IS_NAN[self.name].format(self.number(column)))
        return tests

    def level(self, column: str, in_lower_case: bool) -> str:
        if self.name == "mysql":
            text = f"COALESCE(CONVERT({column} USING utf8mb4), '')"
            text = f"REGEXP_REPLACE({text}, '^[[:space:]]+|[[:space:]]+$', '')"
            # Its usual collations take a for A, and e for é.
            return f"CAST({f'LOWER({text})' if in_lower_case else text} AS BINARY)"
        spaces = " || ".join(f"CHR({code})" for code in _SPACES)
        text = f"TRIM(COALESCE(CAST({{0}} AS TEXT), ''), {spaces})"
        return self.translated(f"LOWER({text})" if in_lower_case else text, column)

    def word(self, column: str) -> str:
        return self.translated("LOWER(TRIM(CAST({0} AS TEXT)))", column)


@cache
def _transpiled(template: str, dialect: str) -> str:
    """Only these few fragments pass through sqlglot's parser: a whole model would take seconds."""
    import sqlglot

    (text,) = sqlglot.transpile(template.format("operand"), read="duckdb", write=dialect)
    return text.replace("operand", "{0}")
