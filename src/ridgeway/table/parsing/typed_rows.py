"""A partition's cells, read in the styles that were chosen for their columns."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.table.parsing.cells import Cells, cells_of
from ridgeway.table.parsing.day_numbers import with_day_numbers
from ridgeway.table.schema import Column, Habits


def typed_rows(cells: Sequence[Cells], columns: Sequence[Column], habits: Habits) -> pa.RecordBatch:
    """Return the typed columns, and after them the instants of those that have `instant` set."""
    typed, instants = {}, {}
    for own, column in zip(cells, columns, strict=True):
        typed[column.name] = values = own.read(column.style)
        if column.is_abbreviated and (multipliers := own.multipliers()) is not None:
            # In floats, 8.28 million is 8279999.999999999.
            scaled = pc.round(pc.multiply(values, multipliers), 4)
            typed[column.name] = pc.if_else(pc.equal(multipliers, 1), values, scaled)
        if column.kind == "date" and (column.instant or not habits.local_clock):
            offsets = own.offsets()
            in_utc = values if offsets is None else pc.subtract(values, offsets)
            if column.instant:
                instants[column.instant] = in_utc
            else:
                typed[column.name] = in_utc
    return pa.record_batch([*typed.values(), *instants.values()], names=[*typed, *instants])


def typed_batch(raw: pa.RecordBatch, columns: Sequence[Column], habits: Habits) -> pa.RecordBatch:
    """Return `typed_rows` for untyped rows whose columns have been judged already."""
    cells = [cells_of(own, habits) for own in raw.columns]
    cells = [
        with_day_numbers(own, kind, True) if column.kind == "date" else own
        for own, kind, column in zip(cells, raw.schema.types, columns, strict=True)
    ]
    return typed_rows(cells, columns, habits)
