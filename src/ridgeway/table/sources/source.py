"""What every kind of file offers to the reader."""

import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from ridgeway.settings.data import Decimal
from ridgeway.table.names import column_names
from ridgeway.table.schema import Fault

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")

# Loads some consecutive rows, untyped. A part of a folder can be sent to another machine.
Part: TypeAlias = Callable[[], pa.RecordBatch]


class Scratch:
    """A temporary folder that is deleted once nothing refers to it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="ridgeway-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Source(ABC):
    """A table's column names, and its rows in parts."""

    # The header's cells, untidied.
    header: tuple[str, ...]
    # The names as the file spells them, and as the caller does where it asked for them.
    own_names: tuple[str, ...]
    names: tuple[str, ...]
    # The decimal mark to assume if no cell shows it.
    usual_decimal: Decimal | None = "."
    # Whether people lay such files out by hand, with titles, totals and notes.
    has_non_data_rows = False
    is_folder = False
    # Columns that the table itself types as levels, as a pandas category does.
    declared_levels: Collection[str] = ()

    def __init__(self, label: str) -> None:
        self.label = label
        # What was inferred, in words.
        self.remarks: list[str] = []
        self.skipped: Counter[str] = Counter()
        # What is wrong with a column, where its cells do not show it.
        self.faults: dict[str, Fault] = {}
        self.scratch: list[Scratch] = []
        # Set by the reader on finding that the last row is the sum of the others.
        self.ends_with_sums = False
        # Set for prediction, where a row that only looks like a total must not be lost.
        self.keeps_rows = False

    def name_columns(self, header: Sequence[str], wanted: Collection[str]) -> None:
        """Take the columns' names from the header."""
        self.header = tuple(header)
        self.own_names = column_names(header, (), self.label)
        self.names = column_names(header, wanted, self.label)

    @abstractmethod
    def parts(self) -> Iterable[Part]:
        """Return the rows in parts, afresh at each call."""

    def place(self, row: int) -> str:
        """Return where the user will find this row, which counts from 0."""
        return f"{self.label}, row {row + 1}"


def held(batch: pa.RecordBatch) -> Part:
    """Return a part whose rows are in memory already."""
    return lambda: batch
