"""Reading a new table the way a model needs it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import pyarrow as pa

from ridgeway.model.encode import encode
from ridgeway.model.encoding import Encoding, Rows
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.inference.column_types import Need
from ridgeway.table.inference.scan import Sink, scan
from ridgeway.table.names import find
from ridgeway.table.schema import Habits
from ridgeway.table.sources.formats import TableLike, open_source
from ridgeway.table.sources.source import Source

R = TypeVar("R")


def open_for(
    encoding: Encoding, habits: Habits, table: TableLike, given: Reading
) -> tuple[Source, Reading]:
    reading = replace(given, missing=(*given.missing, *habits.missing))
    source = open_source(table, reading, encoding.columns)
    source.keeps_rows = True
    return source, reading


def read_for(
    encoding: Encoding, habits: Habits, source: Source, reading: Reading, sink: Sink
) -> None:
    """Hand the rows to `sink`, with the model's columns typed as they were in training."""
    needs: dict[str, Need] = {
        kind.column: "levels" if kind.has_numeric_levels else "text" for kind in encoding.categories
    }
    needs |= dict.fromkeys(encoding.inputs, "number")
    needs |= dict.fromkeys(encoding.dates, "date")
    for name in sorted(set(needs) - set(source.names)):
        find(name, source.names, source.label, "The model needs it: add it, even if left empty.")
    for column in scan(source, needs, reading, sink, required=needs, habits=habits).columns:
        learned = encoding.units.get(column.name)
        if learned and column.unit and column.unit != learned:
            raise UserError(
                f"{source.label}: {quoted(column.name)} is in {quoted(column.unit)}, but the model "
                f"learned it in {quoted(learned)}.\nConvert the column to that unit."
            )


def rows_for(encoding: Encoding, typed: pa.RecordBatch) -> Rows | None:
    """Return the encoded rows, or None if an input is unreadable, which the scan will report."""
    kinds = typed.select(encoding.inputs).schema.types
    return None if pa.string() in set(kinds) else encode(typed, encoding)


class _Collector(Generic[R]):
    def __init__(self, encoding: Encoding, work: Callable[[Rows], R]) -> None:
        self._encoding, self._work = encoding, work
        self.parts: list[R] = []

    def restart(self) -> None:
        self.parts = []

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        if (rows := rows_for(self._encoding, typed)) is not None:
            self.parts.append(self._work(rows))


def map_rows(
    encoding: Encoding, habits: Habits, table: TableLike, work: Callable[[Rows], R]
) -> list[R]:
    """Return `work(rows)` for each partition of a new table, read as the training table was."""
    collector = _Collector(encoding, work)
    read_for(encoding, habits, *open_for(encoding, habits, table, Reading()), collector)
    return collector.parts
