"""Reading a new table the way a model needs it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ridgeway.errors import UserError, quoted
from ridgeway.model.encode import encode
from ridgeway.model.encoding import Rows
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Vector
from ridgeway.settings.sections import Reading
from ridgeway.table.formats import TableLike, open_source
from ridgeway.table.infer import Need
from ridgeway.table.names import find
from ridgeway.table.scan import Sink, scan
from ridgeway.table.source import Source


def open_for(model: Model, table: TableLike, given: Reading) -> tuple[Source, Reading]:
    reading = replace(given, missing=(*given.missing, *model.reading.missing))
    source = open_source(table, reading, model.encoding.columns)
    source.keeps_rows = True
    return source, reading


def read_for(model: Model, source: Source, reading: Reading, sink: Sink) -> None:
    """Hand the rows to `sink`, with the model's columns typed as they were in training."""
    encoding = model.encoding
    needs: dict[str, Need] = {
        kind.column: "levels" if kind.has_numeric_levels else "text" for kind in encoding.categories
    }
    needs |= dict.fromkeys(encoding.inputs, "number")
    needs |= dict.fromkeys(encoding.dates, "date")
    for name in sorted(set(needs) - set(source.names)):
        find(name, source.names, source.label, "The model needs it: add it, even if left empty.")
    for column in scan(source, needs, reading, sink, required=needs, habits=model.reading).columns:
        learned = encoding.units.get(column.name)
        if learned and column.unit and column.unit != learned:
            raise UserError(
                f"{source.label}: {quoted(column.name)} is in {quoted(column.unit)}, but the model "
                f"learned it in {quoted(learned)}.\nConvert the column to that unit."
            )


def rows_for(model: Model, typed: pa.RecordBatch) -> Rows | None:
    """Return the encoded rows, or None if an input is unreadable, which the scan will report."""
    kinds = typed.select(model.encoding.inputs).schema.types
    return None if pa.string() in set(kinds) else encode(typed, model.encoding)


class _Collector:
    def __init__(self, work: Callable[[pa.RecordBatch], Vector]) -> None:
        self._work = work
        self.parts: list[Vector] = []

    def restart(self) -> None:
        self.parts = []

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        self.parts.append(self._work(typed))


def predict_table(model: Model, table: TableLike) -> Vector:
    def work(typed: pa.RecordBatch) -> Vector:
        rows = rows_for(model, typed)
        return np.empty(0) if rows is None else model.equation_values(rows)

    collector = _Collector(work)
    read_for(model, *open_for(model, table, Reading()), collector)
    return model.in_target_units(np.concatenate(collector.parts))
