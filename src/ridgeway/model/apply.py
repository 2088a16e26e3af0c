"""Reading a new table the way a model needs it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa

from ridgeway.model.clean_rows import clean_rows
from ridgeway.model.encode import encode
from ridgeway.model.encoding import UNSEEN, Encoding, Rows
from ridgeway.runtime.errors import UserError, counted, quoted_list
from ridgeway.settings.data import Reading
from ridgeway.table.inference.column_types import Need
from ridgeway.table.inference.scan import Sink, scan
from ridgeway.table.inference.units import check_unit
from ridgeway.table.names import find
from ridgeway.table.parsing.codes import as_known_levels
from ridgeway.table.schema import Habits
from ridgeway.table.sources.formats import TableLike, open_source
from ridgeway.table.sources.frame import FrameSource
from ridgeway.table.sources.source import Source

R = TypeVar("R")


def open_for(
    encoding: Encoding, habits: Habits, table: TableLike, given: Reading, others: Sequence[str] = ()
) -> tuple[Source, Reading]:
    """Open a new table. Also returns how to read it: as `given`, and as in training.

    Columns named in `others` are found however they are spelled, as the model's own are.
    """
    reading = replace(given, missing=(*given.missing, *habits.missing))
    if isinstance(table, np.ndarray) and table.ndim == 2:
        source: Source = FrameSource(table, (), _array_names(encoding, habits, table.shape[1]))
    else:
        source = open_source(table, reading, [*encoding.columns, *others])
    source.keeps_rows = True
    return source, reading


def read_for(
    encoding: Encoding,
    habits: Habits,
    source: Source,
    reading: Reading,
    sink: Sink,
    numeric: Sequence[str] = (),
) -> None:
    """Hand the rows to `sink`, with the model's columns typed as in training, and `numeric` too."""
    needs: dict[str, Need] = {
        kind.column: "levels" if kind.has_numeric_levels else "text" for kind in encoding.categories
    }
    needs |= dict.fromkeys([*numeric, *encoding.inputs], "number")
    needs |= dict.fromkeys(encoding.dates, "date")
    for name in sorted(set(needs) - set(source.names)):
        find(name, source.names, source.label, "The model needs it: add it, even if left empty.")
    scanned = scan(source, needs, reading, sink, required=needs, habits=habits)
    sizes = np.fmax(-scanned.profile.low, scanned.profile.high).tolist()
    learned = dict(
        zip(encoding.inputs, np.fmax(-encoding.low, encoding.high).tolist(), strict=True)
    )
    for column, size in zip(scanned.columns, sizes, strict=True):
        if column.name in learned:
            unit = encoding.units.get(column.name, "")
            check_unit(column, size, unit, learned[column.name], source.label)


def rows_for(encoding: Encoding, typed: pa.RecordBatch) -> Rows | None:
    """Return the encoded rows, or None if an input is unreadable, which the scan will report."""
    if pa.string() in set(typed.select(encoding.inputs).schema.types):
        return None
    rows = encode(typed, encoding)
    unseen = (rows.codes == UNSEEN).any(axis=1)
    respelt = typed
    for kind in compress(encoding.categories, unseen):
        if not kind.part and (
            known := as_known_levels(typed[kind.column], kind.levels, kind.has_numeric_levels)
        ):
            place = typed.schema.get_field_index(kind.column)
            respelt = respelt.set_column(place, kind.column, known)
    return rows if respelt is typed else encode(respelt, encoding)


def _array_names(encoding: Encoding, habits: Habits, width: int) -> Sequence[str]:
    """Return names for an array's columns, which follow the training table's."""
    # Without `order`, as in format 1, only a model without levels shows that order.
    features = habits.order or (
        encoding.inputs if len(encoding.inputs) == len(encoding.columns) else ()
    )
    for names in (features, [name for name in features if name in encoding.columns]):
        if len(names) == width:
            return names
    if set(encoding.columns) <= set(numbered := list(map(str, range(width)))):
        return numbered
    raise UserError(
        f"The array has {counted(width, 'column')}, and the model reads {len(encoding.columns)}: "
        f"{quoted_list(features or encoding.columns)}.\n"
        f"Give {'those, in that order, or ' * bool(features)}a frame with named columns."
    )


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
    if (rows := clean_rows(encoding, habits, table)) is not None:
        return [work(rows)]
    collector = _Collector(encoding, work)
    read_for(encoding, habits, *open_for(encoding, habits, table, Reading()), collector)
    return collector.parts
