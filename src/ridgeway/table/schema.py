"""What is known about a table once it has been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from ridgeway.runtime.records import record
from ridgeway.settings.data import Reading

Kind: TypeAlias = Literal["number", "boolean", "date", "text"]
DateForm: TypeAlias = Literal["serial", "seconds", "yyyymm", "yyyymmdd", "yyyymmddhhmmss"]

TRUE, FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")

# What `max_levels: auto` means for polynomials, whose indicators are dense, and at the least.
FEW_LEVELS = 100


@dataclass(frozen=True)
class Habits(Reading):
    """How a table was read, so that a later one from the same source is read alike.

    A model file stores this. The defaults are the reading of format 1, which lacks the fields.
    """

    # Whether 09:00+02:00 is 09:00, as written, rather than 07:00 UTC.
    local_clock: bool = False
    # Whether `missing: [-999]` also matches -999.0.
    missing_by_value: bool = False
    # Columns in which K, M and B stand for thousands, millions and billions.
    abbreviated: tuple[str, ...] = ()
    # The header's own spelling of each feature, where that differs from the name in use.
    spellings: dict[str, str] = field(default_factory=dict)
    # The features in the table's order, which an array without names is taken to follow.
    order: tuple[str, ...] = ()
    # For each column whose dates are numbers, such as 20240131, the form. Exports need it.
    number_dates: dict[str, DateForm] = field(default_factory=dict)


NEW_HABITS = Habits(local_clock=True, missing_by_value=True)


@record
class Fault:
    """Why a column cannot be used as it stands. It stops a run only if the column is needed."""

    row: int
    finding: str
    remedy: str
    # So much of the column is affected that it was hardly meant as an input.
    is_widespread: bool = False


@record
class Column:
    """One column's type, and how its cells are read."""

    name: str
    kind: Kind
    # How its cells are read: a decimal mark, an order of date parts, 'boolean' or 'text'.
    style: str
    fault: Fault | None = None
    # What was guessed about its type, in words, with the key that overrides it.
    guess: str = ""
    # What is written beside its numbers, such as 'kg' or '%'.
    unit: str = ""
    # Whether K, M and B after its numbers stand for thousands, millions and billions.
    is_abbreviated: bool = False
    # Dates hold the clock as written. If they have offsets, this stored column has them in UTC.
    instant: str = ""


@record
class ColumnRoles:
    """What each column is for."""

    target: str
    weight: str | None
    features: tuple[str, ...]
    categorical: tuple[str, ...]
    unpenalized: tuple[str, ...]
    max_levels: int
    # Every other column, with the reason.
    left_out: dict[str, str]
    # Columns that name a row or a group of rows, whether or not they are features.
    ids: tuple[str, ...] = ()
    # Columns that the user declared to be plain numbers, so that nothing is guessed in them.
    numeric: tuple[str, ...] = ()
    # Whether `max_levels` was worked out from the number of rows rather than given.
    has_auto_levels: bool = False

    def most_levels(self, is_polynomial: bool) -> int:
        """Return how many levels a column may keep."""
        return FEW_LEVELS if is_polynomial and self.has_auto_levels else self.max_levels


@record
class Schema:
    """A table's columns, their types and their roles."""

    rows: int
    columns: tuple[Column, ...]
    roles: ColumnRoles
    # Lines of the file that are not rows of the table, counted by their kind.
    skipped: dict[str, int]
    # What a later file from the same source may be assumed to share with this one.
    habits: Habits
    # The folder of Parquet files that holds the rows, if they are read in place.
    folder: str | None = None
    # What was guessed about the columns in use. Each sentence names the key that overrides it.
    guesses: tuple[str, ...] = ()
    # The least and the most in each column of numbers, over all rows.
    ends: dict[str, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Each column's type, by name."""
        return {column.name: column.kind for column in self.columns}

    @property
    def stored_names(self) -> list[str]:
        """Every name that a partition can be asked for: the columns, then their instants."""
        instants = [column.instant for column in self.columns if column.instant]
        return [*(column.name for column in self.columns), *instants]

    def ordering_column(self, name: str) -> str:
        """Return the stored column that puts rows in the order of `name`: its instants, if any."""
        return next((own.instant for own in self.columns if own.name == name), "") or name

    def numeric_inputs(self, features: Iterable[str]) -> list[str]:
        """Return the features that are scaled and expanded. The others are levels."""
        kinds, categorical = self.kinds, set(self.roles.categorical)
        return [name for name in features if kinds[name] != "text" and name not in categorical]
