"""What is known about a table once it has been read."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from ridgeway.runtime.records import record
from ridgeway.settings.data import Reading

Kind: TypeAlias = Literal["number", "boolean", "date", "text"]

TRUE, FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")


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
    name: str
    kind: Kind
    # How its cells are read: a decimal mark, an order of date parts, 'boolean' or 'text'.
    style: str
    fault: Fault | None = None
    remark: str = ""
    # What is written beside its numbers, such as 'kg' or '%'.
    unit: str = ""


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


@record
class Schema:
    rows: int
    columns: tuple[Column, ...]
    roles: ColumnRoles
    # Lines of the file that are not rows of the table, counted by their kind.
    skipped: dict[str, int]
    # What a later file from the same source may be assumed to share with this one.
    habits: Reading
    # The folder of Parquet files that holds the rows, if they are read in place.
    folder: str | None = None

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns}

    def numeric_inputs(self, features: Iterable[str]) -> list[str]:
        """Return the features that are scaled and expanded. The others are levels."""
        kinds, categorical = self.kinds, set(self.roles.categorical)
        return [name for name in features if kinds[name] != "text" and name not in categorical]
