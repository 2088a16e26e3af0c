"""The pass that types a table. A column's type holds for the whole file, not for a sample."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple, Protocol

import pyarrow as pa

from ridgeway.runtime import limits
from ridgeway.runtime.cluster import runner_for
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.inference.column_types import FIX_CELL, Need, infer_columns
from ridgeway.table.inference.profile import Profile, profile_of
from ridgeway.table.parsing.cells import cells_of, typed_batch
from ridgeway.table.parsing.type_counts import TypeCounts
from ridgeway.table.schema import Column, Fault
from ridgeway.table.sources.source import Part, Source, held

# Enough rows to tell IDs and free text from levels.
HEAD_ROWS = 2_000


class Sink(Protocol):
    """Takes the rows as they are typed."""

    def restart(self) -> None:
        """Forget any rows so far. Called before each pass."""

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None: ...


class Scan(NamedTuple):
    columns: tuple[Column, ...]
    profile: Profile
    # The first rows, typed on demand: only `features: auto` looks at them.
    head: Callable[[], pa.RecordBatch]
    # The styles that the cells proved, for settling doubts in a later file.
    habits: Reading


class _Examined(NamedTuple):
    type_counts: list[TypeCounts]
    profile: Profile
    rows: tuple[pa.RecordBatch, pa.RecordBatch] | None


def scan(
    source: Source,
    needs: Mapping[str, Need],
    reading: Reading,
    sink: Sink | None,
    *,
    required: Collection[str] = (),
    habits: Reading | None = None,
    on_first_guess: Callable[[Sequence[Column]], None] = lambda _: None,
) -> Scan:
    """Type every column and hand the rows to `sink`. A fault in a `required` column stops it.

    The first partition's types are tried on all the rows. Only if the whole file then says
    otherwise is it read again.
    """
    habits = habits or Reading()
    expected = {habits.decimal, source.usual_decimal} - {None}
    habits = replace(habits, decimal=expected.pop() if len(expected) == 1 else None)

    def infer(type_counts: Sequence[TypeCounts]) -> tuple[Column, ...]:
        return infer_columns(
            dict(zip(source.names, type_counts, strict=True)), needs, reading, habits
        )

    parts = source.parts()
    rest = iter(parts)
    leading: list[pa.RecordBatch] = []
    while sum(map(len, leading)) < HEAD_ROWS and (part := next(rest, None)):
        leading.append(part())
    if not leading:
        raise UserError(f"{source.label} has column names but no rows.\nExport it again.")
    if not source.is_folder:
        parts = chain(map(held, leading), rest)
    glance = leading[0][:HEAD_ROWS].columns
    columns = infer([cells_of(column, reading.missing).type_counts() for column in glance])
    on_first_guess(columns)
    while True:
        styles = [column.style for column in columns]
        work = partial(_examine, styles, reading.missing, sink is not None)
        if sink:
            sink.restart()
        type_counts: list[TypeCounts] = []
        profile = None
        run = runner_for(source.is_folder and sink is None)
        for examined in run(work, parts, "Reading partitions"):
            if profile is None:
                type_counts, profile = examined.type_counts, examined.profile
            else:
                for known, later in zip(type_counts, examined.type_counts, strict=True):
                    known.absorb(later, profile.rows)
                profile.absorb(examined.profile)
            if sink and examined.rows:
                sink.write(*examined.rows)
        assert profile is not None
        columns = _with_size_faults(infer(type_counts), profile)
        raise_faults([column for column in columns if column.name in required], source)
        may_end_with_sums = source.has_non_data_rows and not (
            source.keeps_rows or source.ends_with_sums
        )
        if may_end_with_sums and profile.ends_with_sums():
            source.ends_with_sums = True
        elif styles == [column.style for column in columns]:
            head = cache(partial(_typed_head, leading, styles, reading.missing, profile.rows))
            return Scan(columns, profile, head, _habits(columns, type_counts, reading))
        parts = source.parts()


def raise_faults(columns: Sequence[Column], source: Source) -> None:
    faults = [column.fault for column in columns if column.fault]
    if faults:
        fault = min(faults, key=lambda fault: fault.row)
        place = source.place(fault.row) if fault.row >= 0 else source.label
        raise UserError(f"{place}: {fault.finding}.\n{fault.remedy}")


def _examine(styles: Sequence[str], missing: Sequence[str], keep: bool, part: Part) -> _Examined:
    raw = part()
    cells = [cells_of(column, missing) for column in raw.columns]
    columns = [column.read(style) for column, style in zip(cells, styles, strict=True)]
    typed = pa.record_batch(columns, names=raw.schema.names)
    type_counts = [column.type_counts() for column in cells]
    return _Examined(type_counts, profile_of(typed), (raw, typed) if keep else None)


def _typed_head(
    leading: Sequence[pa.RecordBatch], styles: Sequence[str], missing: Sequence[str], rows: int
) -> pa.RecordBatch:
    heads = [typed_batch(raw[:HEAD_ROWS], styles, missing) for raw in leading]
    return pa.concat_batches(heads)[: min(HEAD_ROWS, rows)]


def _with_size_faults(columns: tuple[Column, ...], profile: Profile) -> tuple[Column, ...]:
    checked = list(columns)
    for place, cell in profile.first_too_large.items():
        name = quoted(columns[place].name)
        finding = f"{name} holds {cell.text}; the limit is ±{limits.MAGNITUDE:g}"
        checked[place] = replace(columns[place], fault=Fault(cell.row, finding, FIX_CELL))
    return tuple(checked)


def _habits(
    columns: Sequence[Column], type_counts: Sequence[TypeCounts], reading: Reading
) -> Reading:
    proved = {
        column.style
        for column, found in zip(columns, type_counts, strict=True)
        if found.first_dispute or column.style in (",", "mdy")
    }
    return Reading(
        decimal="," if "," in proved else None,
        date_order="dmy" if "dmy" in proved else "mdy" if "mdy" in proved else reading.date_order,
        missing=reading.missing,
    )
